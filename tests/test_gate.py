"""The gate fails on every real slowdown, and passes what only looks like one."""

import itertools

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests import writers
from tests.support import BLOCK, CASES, Database

SETUP, SOLVE = ("setup", "init", 500, 1), ("solve", "gemm", 950, 10)
BALLAST = ("other", "big", 1e6, 1)  # hides any change from the total
PAIRS = {
    "beside tiny launches": (
        [("r", "gemm", 5000, 1), ("r", "tiny", 2, 5000), BALLAST],
        [("r", "gemm", 9900, 1), ("r", "tiny", 2, 5000), BALLAST],
        {"slower_kernel"},
    ),
    "more tiny launches": ([("r", "tiny", 0.9, 100), BALLAST], [("r", "tiny", 0.9, 10000), BALLAST], {"slower_kernel"}),
    "within each floor": ([("r", "tiny", 1, 100)], [("r", "tiny", 1.5, 100)], {"slower_total"}),
    "renamed and slower": ([("a", "k", 10, 1), BALLAST], [("b", "k", 730, 1), BALLAST], {"slower_kernel"}),
    "moved and slower": (
        [("a", "k", 100, 1), ("a", "x", 9, 1), ("b", "y", 9, 1), BALLAST],
        [("a", "x", 9, 1), ("b", "y", 9, 1), ("b", "k", 200, 1), BALLAST],
        {"slower_kernel"},
    ),
    "new child": ([SOLVE, BALLAST], [SOLVE, ("solve/new", "extra", 9000, 1), BALLAST], {"slower_region"}),
    "replaced by worse": ([SOLVE, BALLAST], [("solve", "gemm2", 1900, 10), BALLAST], {"slower_region"}),
    "died after set-up": ([SETUP, SOLVE], [SETUP], {"vanished"}),
    "died, set-up renamed": ([SETUP, SOLVE], [("setup", "init2", 500, 1)], {"vanished"}),
    "died without regions": ([("", *SETUP[1:]), ("", *SOLVE[1:])], [("", *SETUP[1:])], {"vanished"}),
    "many small regions gone": ([SOLVE, *((f"part {n}", f"k{n}", 100, 1) for n in range(20))], [SOLVE], {"vanished"}),
    "fewer and slower steps": (
        [("step", "k", 100, 1), ("", "", 0, 0)] * 10,
        [("step", "k", 130, 1), ("", "", 0, 0)] * 5,
        {"slower_kernel"},
    ),
    "noise": ([SETUP, SOLVE, ("r", "tiny", 2, 9)], [("setup", "init", 510, 1), SOLVE, ("r", "tiny", 2.6, 9)], set()),
    "rename": ([SETUP, SOLVE], [SETUP, ("iterate", *SOLVE[1:])], set()),
    "parent renamed": (
        [("s/l0", "k", 100, 1), ("s/l1", "k", 900, 1)],
        [("t/l0", "k", 100, 1), ("t/l1", "k", 900, 1)],
        set(),
    ),
    "regions merged": ([("a", "k", 100, 5), ("b", "k", 100, 5)], [("a", "k", 100, 10)], set()),
    "fusion": ([SOLVE, ("r", "a", 900, 1), ("r", "b", 900, 1)], [SOLVE, ("r", "ab", 1000, 1)], set()),
    "fusion of regions": ([SOLVE, ("p", "a", 900, 1), ("q", "b", 900, 1)], [SOLVE, ("p", "ab", 1200, 1)], set()),
    "batching": ([("r", "k", 5, 500)], [("r", "k", 100, 1)], set()),
    "small region gone": ([SOLVE, ("debug", "check", 50, 1)], [SOLVE], set()),
}


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    for name, sides in PAIRS.items():
        for side, work in zip("ab", sides, strict=False):
            writers.program(folder / f"{name} {side}.json", work)
    loaded = Database(folder / "pairs.duckdb")
    loaded.load(folder, *BLOCK.glob("*e.json.gz"), BLOCK / "eager.json.gz", BLOCK / "compile-seq4096.json.gz")
    return loaded


def reasons(db, a, b):
    rows = db.rows(f"SELECT verdict, reason FROM compare_verdict('{a}', '{b}')")
    found = {reason for _, reason in rows if reason}
    assert {verdict for verdict, _ in rows} == {"fail" if found else "pass"}
    return found


@pytest.mark.parametrize("name", PAIRS)
def test_the_verdict(pairs, name):
    assert reasons(pairs, f"{name} a", f"{name} b") == PAIRS[name][2]


@pytest.mark.parametrize("name", ["beside tiny launches", "more tiny launches"])
def test_a_regions_launch_count_hides_nothing(pairs, name):
    assert pairs.one(f"SELECT change FROM compare('{name} a', '{name} b') WHERE region = 'r'") == "slower"


def test_a_vanished_region_can_be_accepted(pairs):
    sides = ("died after set-up a", "died after set-up b", "--check")
    assert "9.5 ms in solve" in pairs.cli("compare", *sides, status=1).stderr
    assert "vanished (accepted)" in pairs.cli("compare", *sides, "--accept", "vanished").stdout


def test_a_renamed_region_is_one_row(pairs):
    query = "SELECT region, a_region, change, time_ratio FROM compare('renamed and slower a', 'renamed and slower b')"
    assert sorted(pairs.rows(query)) == [("b", "a", "slower", 73), ("other", None, "same", 1)]


def test_a_compiled_block(pairs):
    assert {"slower_total", "slower_kernel"} <= reasons(pairs, "compile", "compile-seq4096")
    assert reasons(pairs, "eager", "compile") == set()
    shared = pairs.column(
        " INTERSECT ".join(
            f"SELECT kernel FROM kernels WHERE run = '{run}' AND kernel LIKE 'nvjet%'" for run in ("eager", "compile")
        )
    )
    changes = pairs.rows("SELECT kernel, change FROM compare('eager', 'compile', by_kernel := true)")
    assert len(shared) > 3 and {change for kernel, change in changes if kernel in shared} == {"same"}
    assert pairs.cli("compare", "eager", "compile").stdout.splitlines()[2].startswith("GPU time")


def test_ranks(db, tmp_path):
    def job(name, times, world_size):
        for rank, time in enumerate(times):
            writers.program(
                tmp_path / f"{name}/t.rank{rank}.json", [("r", "k", time, 1)], rank=rank, world_size=world_size
            )

    job("four", [100] * 4, 4)
    job("lost", [130] * 3, 4)
    job("three", [130] * 3, 3)
    job("uneven", [70, 70, 70, 190], 4)
    db.load(tmp_path)
    assert {"incomplete", "other_ranks"} <= reasons(db, "four", "lost")
    assert reasons(db, "four", "three") == {"other_ranks", "slower_total", "slower_kernel"}
    assert reasons(db, "four", "uneven") == {"slower_total"}


def test_caliper_2_15_is_compared_on_the_gpu(db):
    db.load(CASES / "caliper-2.15.cali", CASES / "caliper-2.15-slower.cali")
    assert db.lookup("SELECT clock, time_ratio FROM compare('caliper-2.15', 'caliper-2.15-slower')") == {"calltree": 10}
    assert reasons(db, "caliper-2.15", "caliper-2.15-slower") == {"slower_total", "slower_kernel"}


def test_cpu_time_does_not_stand_in_for_kernels(samples):
    assert reasons(samples, "runtime-profile", "naive") == {"unrelated"}


def test_the_spread_of_several_runs_decides(db, tmp_path):
    times = {
        "calm": [1000, 1001, 999],
        "wild": [800, 1000, 1200],
        "b": [1080, 1081, 1079],
        "outlier": [1000, 1000, 9000],
    }
    for side, values in times.items():
        for number, time in enumerate(values):
            writers.caliper(tmp_path / f"{side}{number}.json", [(["r"], "k", time / 1e6)], repeat=number)
    db.load(tmp_path)
    assert reasons(db, "calm*", "b*") and not reasons(db, "wild*", "b*") and reasons(db, "calm*", "outlier*")


PATHS = st.sampled_from(["", "a", "a/x", "a/y", "b", "b/x", "c"])
WORK = st.tuples(PATHS, st.sampled_from(["k", "l", "m", "ncclAllReduce"]), st.floats(0.1, 500), st.integers(1, 40))
EDITS = {
    "slow": lambda piece, other: [(*piece[:2], piece[2] * (1 + other[3] / 10), piece[3])],
    "add": lambda piece, other: [piece, other],
    "repeat": lambda piece, other: [(*piece[:3], piece[3] * other[3])],
    "rename": lambda piece, other: [(piece[0] + "2", piece[1] + "2", *piece[2:])],
    "move": lambda piece, other: [(other[0], *piece[1:])],
    "speed up": lambda piece, other: [(*piece[:2], piece[2] / other[3], piece[3])],
}
_numbers = itertools.count()


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(WORK, st.lists(st.tuples(st.sampled_from(list(EDITS)), WORK), max_size=2)), min_size=1, max_size=5
    )
)
def test_a_total_a_tenth_slower_always_fails(db, tmp_path, edited):
    a, b = [piece for piece, _ in edited], []
    for piece, edits in edited:
        pieces = [piece]
        for edit, other in edits:
            pieces[:1] = EDITS[edit](pieces[0], other)
        b += pieces
    before, after = (sum(time * launches for *_, time, launches in work) for work in (a, b))
    assume(after >= 1.1 * before and sum(launches for *_, launches in b) < 3000)
    number = next(_numbers)
    runs = db.load(*(writers.program(tmp_path / f"{side}{number}.json", work) for side, work in (("a", a), ("b", b))))
    assert "slower_total" in reasons(db, *runs)
