"""The NVTX-path join, against the sample program's own record and rule by rule."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import writers
from tests.support import JOINS, Database

PLACES = "SELECT grid_size, path, match FROM launches JOIN launch_nodes USING (run, launch_id) WHERE run = '{}'"


def answer_key():
    lines = (line.split("\t") for line in (JOINS / "answer-key.tsv").read_text(encoding="utf-8").splitlines())
    return {int(grid): path for grid, _, *path in lines}


@pytest.mark.parametrize("run", ["joins", "joins-csv"])
def test_against_caliper(samples, run):
    placed = samples.rows(PLACES.format(run))
    assert {grid: path for grid, path, _ in placed} == answer_key()
    assert {grid: match for grid, _, match in placed if match != "exact"} == {
        1001: "unmatched",
        1044: "partial",
        1048: "unmatched",
    }


def test_against_a_timeline(samples):
    placed = samples.rows(PLACES.format("joins-timeline"))
    assert {grid: path for grid, path, _ in placed} == answer_key() | {1044: ["main", "library", "raw nvtx"]}
    assert {match for _, _, match in placed} == {"exact"}


@pytest.mark.parametrize("run", ["joins", "joins-csv", "joins-timeline"])
def test_each_launch_finds_the_node_of_its_own_kernel(samples, run):
    query = f"""SELECT grid_size, name FROM launches JOIN launch_nodes USING (run, launch_id)
        JOIN calltree USING (run, node_id, path)
        WHERE run = '{run}'"""
    names = samples.lookup(query)
    assert [names[grid] for grid in (1007, 1012, 1018, 1020, 1022, 1024, 1026)] == [
        "calc10(float*)",
        "fill(double*)",
        "void sweep<true, 128ul, (Edge)1, (char)97>(float*)",
        "void forall<lambdas(float*)::{lambda(int)#2}>(lambdas(float*)::{lambda(int)#2})",
        "(anonymous namespace)::hidden(float*)",
        "right::step(float*)",
        "plain_c",
    ]


@pytest.mark.parametrize("run", ["train-timeline", "train-trace"])
def test_autograd_launches_go_under_backward(samples, run):
    assert samples.one(f"SELECT count(node_id) FROM launch_nodes WHERE run = '{run}'") == 228
    query = f"SELECT match, count(*) FROM launch_nodes WHERE run = '{run}' AND region = 'step/backward' GROUP BY 1"
    assert samples.lookup(query) == {"exact": 2, "inferred": 136}


def test_rajaperf_matches_exactly(public):
    query = "SELECT run, match, count(*) FROM launch_nodes WHERE run SIMILAR TO '(base|raja)-.M' GROUP BY ALL"
    assert public.lookup(query) == {("base-1M", "exact"): 603, ("base-2M", "exact"): 603, ("raja-8M", "exact"): 609}
    assert "ENERGY#3" in public.column("SELECT kernel FROM kernels WHERE run = 'raja-8M'")


def test_short_names_tell_kernels_apart(samples):
    assert not samples.rows("SELECT run, kernel FROM kernels GROUP BY ALL HAVING count(DISTINCT signature) > 1")
    names = set(samples.column("SELECT kernel FROM kernels WHERE run = 'joins'"))
    assert {"axpy", "fill(float*)", "scale<double>", "lambdas#2", "left::step"} <= names


CASES = {  # the launch's path and kernel, the tree's kernels, and the outcome
    "extra range in the report": ("a/x/b k", ["a/b k", "a k"], "a/b partial"),
    "extra range in the tree": ("a k", ["a/x k", "a/x/y k"], "a/x partial"),
    "two fit equally": ("a k", ["a/x k", "a/y k"], "a unmatched"),
    "order matters": ("a/b k", ["b/a k"], "a/b unmatched"),
    "the root is no subsequence": ("a k", [" k"], "a unmatched"),
    "no path, no timeline": (" k", ["a k"], " unmatched"),
    "a prefix is another kernel": ("a k1", ["a k10"], "a unmatched"),
    "dropped bytes": ("Wärme k", ["Wrme k"], "Wärme exact"),
    "spelling": ("a k<(bool)1>(const_T1_*)", ["a k<true>(true_const*)"], "a exact"),
    "another namespace": ("a left::k()", ["a right::k()"], "a unmatched"),
    "another overload": ("a k(const_float_*)", ["a k(float*)"], "a unmatched"),
}


@pytest.mark.parametrize(("launch", "tree", "expected"), CASES.values(), ids=CASES)
def test_rules(db, tmp_path, launch, tree, expected):
    def split(text):
        region, _, name = text.partition(" ")
        return list(filter(None, region.split("/"))), name.replace("_", " ")

    report = writers.report(tmp_path / "r.ncu-rep", [(*split(launch), writers.counters())])
    db.load(report, writers.caliper(tmp_path / "r.json", [(*split(node), 1e-6) for node in tree]))
    assert db.rows("SELECT path, match FROM launch_nodes") == [split(expected)]


def test_dropped_bytes_must_be_unambiguous(db, tmp_path):
    report = writers.report(tmp_path / "r.ncu-rep", [([name], "k", writers.counters()) for name in ("Wärme", "Wörme")])
    db.load(report, writers.caliper(tmp_path / "r.json", [(["Wrme"], "k", 1e-6)]))
    assert db.column("SELECT match FROM launch_nodes") == ["unmatched"] * 2


def test_a_launch_without_a_path_needs_a_single_inferred_place(db, tmp_path):
    ranges = [("first", 1, 0, 100), ("second", 1, 100, 200)]
    kernels = [("once", 2, 10, 20, 21), ("twice", 2, 30, 40, 41), ("twice", 2, 130, 140, 141)]
    kernels += [("outside", 2, 50, 60, 61), ("outside", 2, 300, 310, 311)]
    report = writers.report(tmp_path / "r.ncu-rep", [([], name, writers.counters()) for name, *_ in kernels])
    db.load(report, writers.trace(tmp_path / "r.json", ranges, kernels))
    assert db.rows("SELECT region, match FROM launch_nodes ORDER BY launch_id") == [
        ("first", "inferred"),
        *[("", "unmatched")] * 2,
        *[("", "exact")] * 2,
    ]


def test_a_tree_without_kernels_holds_launches_by_their_paths(db):
    from tests.support import DEMO, FORMS

    db.load(FORMS / "runtime-profile.cali", DEMO / "naive.ncu-repz", run="r")
    assert db.rows("SELECT match, count(node_id) FROM launch_nodes GROUP BY 1") == [("nvtx", 39)]
    assert db.rows("SELECT launches, cpu_time_s > 0, gpu_time_s FROM regions WHERE region LIKE '%stream'") == [
        (3, True, None)
    ]


places = st.tuples(st.lists(st.sampled_from(["a", "b", "c/d"]), max_size=3), st.sampled_from(["k", "k(int)", "m"]))


@settings(max_examples=8)
@given(
    st.lists(st.tuples(places, st.integers(1, 10**6)), min_size=1, max_size=12),
    st.lists(places, min_size=1, max_size=6),
)
def test_invariants(tmp_path_factory, launches, nodes):
    folder = tmp_path_factory.mktemp("invariants")
    report = writers.report(
        folder / "r.ncu-rep", [(*place, writers.counters(threads=32.0 * n)) for place, n in launches]
    )
    tree = writers.caliper(folder / "t.json", [(*place, 1e-6) for place in nodes])
    db = Database(folder / "db.duckdb")
    query = "SELECT * EXCLUDE (run) FROM instruction_roofline WHERE run = '{}' ORDER BY path, signature"
    db.load(tree, report, run="together")
    before = db.rows(query.format("together"))
    db.load(report, run="report first")
    db.load(tree, run="report first")
    assert db.rows(query.format("together")) == db.rows(query.format("report first")) == before

    assert db.rows("SELECT count(*), count(DISTINCT launch_id) FROM launch_nodes") == [(2 * len(launches),) * 2]
    for total in (
        "sum(warp_instructions) FROM instruction_roofline WHERE TRUE",
        "sum(value) / 32 FROM kernel_metrics WHERE metric LIKE '%thread%'",
        "warp_instructions FROM region_instruction_roofline WHERE depth = 0",
    ):
        assert db.one(f"SELECT {total} AND run = 'together'") == sum(n for _, n in launches)
