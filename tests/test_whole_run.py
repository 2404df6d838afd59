"""The budget, gaps, collectives and operators of a timeline, and the findings about its regions and ranks."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import perfdb
from perfdb.commands.demo import TIMELINE
from tests.support import BLOCK, SAMPLES, Database
from tests.writers import trace

# Each phase's planted cause, and its time in µs before and after the repair.
PHASES = {
    "patches": ("launch_bound", 10_065, 35),
    "converge": ("blocking_sync", 13_897, 7_750),
    "upload": ("pageable_copy", 30_951, 5_289),
    "pipeline": ("serial_copy", 11_602, 6_004),
    "workspace": ("allocation", 8_059, 4_616),
    "assemble/host mesh": ("host_work", 30_497, 6_717),
}


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    database = Database(tmp_path_factory.mktemp("runs") / "runs.duckdb")
    database.load(TIMELINE, run="slow")
    database.load(SAMPLES / "phases/fixed.sqlite")
    database.load(SAMPLES / "ddp", run="ddp")
    database.load(BLOCK / "eager.json.gz")
    return database


def test_each_phase_gets_its_cause_and_saving(loaded):
    expected = {(region, cause): 1000 * (slow - fixed) for region, (cause, slow, fixed) in PHASES.items()}
    assert loaded.lookup("SELECT region, finding, saving_ns FROM findings WHERE run = 'slow'") == pytest.approx(
        expected, rel=0.25
    )
    assert not loaded.rows("FROM findings WHERE run = 'fixed'")


def test_diagnose_needs_only_a_timeline(loaded):
    done = loaded.cli("diagnose", "--run", "slow")
    assert "idle 34%" in done.stdout.splitlines()[0] and "1. upload\n   pageable_copy" in done.stdout
    assert "perfdb profile --ncu-args" in done.stderr


def test_the_late_rank_and_its_region(loaded):
    assert loaded.rows("SELECT finding, late_rank, region FROM findings WHERE run = 'ddp' AND rank = 1") == [
        ("straggler", 2, "data")
    ]


def test_no_time_is_claimed_twice(loaded):
    claimed = loaded.lookup("SELECT run, sum(saving_ns) FROM findings GROUP BY run")
    waiting = loaded.lookup("""SELECT run, max(ns) FROM (SELECT run, rank, sum(duration_ns) AS ns FROM time_budget
        WHERE category != 'compute' GROUP BY ALL) GROUP BY run""")
    assert all(claimed[run] <= waiting[run] for run in claimed)


def test_regions_and_gaps_add_up_to_the_budget(loaded):
    query = "SELECT run, rank, category, sum(duration_ns) FROM {} WHERE duration_ns > 0 GROUP BY ALL"
    budget = loaded.lookup(query.format("time_budget"))
    assert loaded.lookup(query.format("region_budget")) == budget
    assert loaded.lookup(query.format("(SELECT *, 'idle' AS category FROM gpu_gaps)")).items() <= budget.items()


def test_ranks_side_by_side(loaded):
    tree = perfdb.tree("ddp", rank=["0", "2"], metric="cpu_time_inclusive_s", region="data", db=loaded.path)
    first, late = tree[tree.region == "data"].iloc[0, -2:]
    assert late / first == pytest.approx(32 / 2, rel=0.1)
    stats = perfdb.stats("cpu_time_inclusive_s", run="ddp", rank="all", region="data", db=loaded.path)
    assert list(stats["rank"]) == [0, 1, 2, 3] and stats["mean"].idxmax() == 2
    changes = perfdb.compare("ddp", "ddp", rank=["0", "2"], time="cpu", db=loaded.path).set_index("region")
    assert changes.change["data"] == "slower"
    assert "its ranks are 0, 1, 2, 3" in loaded.cli("tree", "--run", "ddp", "--rank", "7", status=1).stderr


def test_operators(loaded):
    query = "SELECT sum(flops) FROM operators WHERE run = 'eager' AND path[1] = 'forward' AND operator LIKE '%mm'"
    assert loaded.one(query) == 824_633_720_832
    assert "modelled from their shapes" in perfdb.roofline("eager", db=loaded.path).to_json()
    assert "aten::mm" in loaded.cli("tree", "--run", "eager", "--operators").stdout
    assert "idle_pct" in loaded.cli("tree", "--run", "eager", "--metric", "idle_pct").stdout


def edited(path, edit):
    content = json.loads(path.read_text())
    edit(content["traceEvents"])
    path.write_text(json.dumps(content))
    return path


@pytest.mark.parametrize(
    ("operator", "shapes", "constants", "products"),
    [
        ("cudnn_convolution", [[8, 3, 32, 32], [16, 3, 3, 3]], ["", "", "[1, 1]", "[2, 2]", "[1, 1]", "1"], 1),
        (
            "convolution_backward",
            [[8, 16, 16, 16], [8, 3, 32, 32], [16, 3, 3, 3]],
            ["", "", "", "[0]", "[2, 2]", "[1, 1]", "[1, 1]", "False", "[0, 0]", "1", "[True, True, False]"],
            2,
        ),
    ],
)
def test_convolutions(db, tmp_path, operator, shapes, constants, products):
    def add_operator(events):
        events[-1]["args"]["External id"] = 5
        inputs = {"External id": 5, "Input Dims": shapes, "Input type": ["float"] * 3, "Concrete Inputs": constants}
        events.append(
            {
                "ph": "X",
                "cat": "cpu_op",
                "name": f"aten::{operator}",
                "pid": 1,
                "tid": 1,
                "ts": 0,
                "dur": 9,
                "args": inputs,
            }
        )

    db.load(edited(trace(tmp_path / "t.json", kernels=[("k", 1, 1, 5, 50)]), add_operator))
    assert db.one("SELECT flops FROM operators") == products * 2 * (8 * 16 * 16 * 16) * (3 * 3 * 3)


def test_collectives_across_ranks(db, tmp_path):
    def describe(events):
        events[-1]["args"] |= {
            "Collective name": "allreduce",
            "In msg nelems": 250_000,
            "dtype": "Float",
            "Group size": 2,
        }

    for rank, start in enumerate((100, 400)):
        kernels = [("work", 1, 0, 1, start), ("ncclDevKernel_AllReduce(int)", 1, 2, start, 500)]
        edited(trace(tmp_path / f"job.rank{rank}.json", kernels=kernels, rank=rank), describe)
    db.load(*tmp_path.glob("*.json"))
    assert db.rows("SELECT wait_ns, skew_ns, bus_gb_per_s FROM collectives ORDER BY rank") == [
        (300_000, 300_000, 10),
        (0, 300_000, 10),
    ]
    assert db.one("SELECT late_rank FROM findings WHERE finding = 'straggler'") == 1


def test_a_kernel_is_worth_little_while_the_gpu_waits_for_the_host(samples):
    query = "SELECT finding, kernel FROM findings WHERE run = 'train-trace' AND rank = 1"
    assert samples.rows(query)[0] in [("launch_bound", None), ("host_work", None)]


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["compute", "communication", "copy"]), st.integers(1, 60), st.integers(1, 25)),
        min_size=1,
        max_size=12,
    )
)
def test_the_budget_is_a_count_of_microseconds(tmp_path_factory, work):
    def categorise(events):
        for stream, (event, (category, _, _)) in enumerate(zip(events[1::2], work, strict=True)):
            event["args"] = event["args"] | {"stream": stream}
            event |= {"copy": {"cat": "gpu_memset", "name": "Memset"}, "communication": {"name": "ncclKernel"}}.get(
                category, {}
            )

    folder = tmp_path_factory.mktemp("budget")
    database = Database(folder / "db.duckdb")
    database.load(
        edited(trace(folder / "t.json", kernels=[("k", 1, 0, at, at + length) for _, at, length in work]), categorise)
    )
    expected = dict.fromkeys(["compute", "communication", "copy", "idle"], 0)
    for moment in range(min(at for _, at, _ in work), max(at + length for _, at, length in work)):
        running = {category for category, at, length in work if at <= moment < at + length} | {"idle"}
        expected[next(category for category in expected if category in running)] += 1000
    assert database.lookup("SELECT category, duration_ns FROM time_budget") == expected


@pytest.mark.parametrize(
    ("name", "rank", "microseconds", "overlap_pct"),
    [
        ("large/train-100-steps*", 0, (219_161.7, 0, 6_304.6, 637_021.3), []),
        ("public/torch/vllm-graph-replay*", 0, (10_674.5, 0, 43.2, 25.5), []),
        ("public/torch/two-rank", 1, (271_973, 303_523, 4_554, 651_136), [14.95, 19.93]),
    ],
)
def test_the_budget_is_holistic_trace_analysis_own(corpus, db, name, rank, microseconds, overlap_pct):
    db.load(*corpus.glob(name))
    expected = dict(zip(["compute", "communication", "copy", "idle"], microseconds, strict=True))
    assert db.lookup(f"SELECT category, duration_ns / 1e3 FROM time_budget WHERE rank = {rank}") == pytest.approx(
        expected, abs=0.06
    )
    assert db.column("SELECT round(overlap_pct, 2) FROM communication_overlap ORDER BY rank") == overlap_pct
    if "vllm" in name:
        assert db.one("SELECT min(idle_pct) FROM gpu_idle") < 10
        assert db.one("SELECT avg((mean_api_ns > mean_kernel_ns)::INTEGER) FROM launch_latency") < 0.5


def job(db, folder, work_us):
    """Each rank works for its µs of a step in the region `work`, and then all join a collective of 100 µs."""
    for rank in range(len(work_us[0])):
        ranges, kernels, now = [], [], 0
        for step in work_us:
            done, end = now + step[rank], now + max(step) + 100
            ranges.append(("work", 1, now, now + 3))
            kernels += [("k(int)", 1, now + 1, now + 2, done), ("ncclDevKernel_AllReduce(int)", 1, now + 4, done, end)]
            now = end
        trace(folder / f"job.rank{rank}.json", ranges, kernels, rank=rank, world_size=len(work_us[0]))
    db.load(*folder.glob("job.*.json"))
    return db.lookup("SELECT finding, saving_ns / 1000 FROM findings")


def test_ranks_that_take_turns_to_be_late_are_not_told_to_send_less(db, tmp_path):
    found = job(db, tmp_path, [[3000 if rank == step else 1000 for rank in range(4)] for step in range(4)])
    assert found == pytest.approx({"imbalance": 3 * 2000, "exposed_communication": 4 * 100})


def test_two_late_ranks(db, tmp_path):
    assert job(db, tmp_path, [[1000, 1000, 3000, 3000]] * 4)["straggler"] == pytest.approx(4 * 2000)


@pytest.mark.parametrize("names", ["Step {0} to {0}1", "{1}"])
def test_waits_in_many_regions_add_up_whatever_a_stray_gpu_does(db, tmp_path, names):
    def move_the_first(events):
        events[201]["args"] = events[201]["args"] | {"device": 1}

    ranges = [(names.format(n, chr(0x4E00 + n)), 1, 1000 * n, 1000 * n + 990) for n in range(200)]
    kernels = [("k(int)", 1, 1000 * n + 800, 1000 * n + 801, 1000 * n + 1000) for n in range(200)]
    db.load(edited(trace(tmp_path / "t.json", ranges, kernels), move_the_first))
    assert db.one("SELECT sum(saving_ns) FROM findings WHERE finding = 'host_work'") == pytest.approx(
        198 * 800e3, rel=0.01
    )


def test_a_few_numbered_phases_stay_apart(db, tmp_path):
    ranges = [(f"phase {n}", 1, 10_000 * n, 10_000 * (n + 1)) for n in range(4)]
    busy = {n: 200 if 20 <= n < 29 else 1000 for n in range(40)}
    kernels = [("k(int)", 1, 1000 * n, 1000 * n + 1, 1000 * n + 1 + busy[n]) for n in range(40)]
    db.load(trace(tmp_path / "t.json", ranges, kernels))
    assert db.rows("SELECT region, finding FROM findings") == [("phase 2", "host_work")]
