"""Small inputs that fail as real files do. Each expected value is arithmetic on the file's few numbers."""

import json

import pytest

import perfdb
from tests.support import BLOCK, CASES, SAMPLES
from tests.writers import trace

GPU_US = "SELECT region, round(1e6 * gpu_time_inclusive_s) FROM regions"
KERNEL_S = "SELECT kernel, calltree_gpu_time_s FROM kernels"
CPU_S = "SELECT region, cpu_time_s FROM regions"
ROOF = "SELECT bound_by, round(pct_of_roof) FROM flop_roofline"


@pytest.mark.parametrize(
    ("case", "query", "expected"),
    [
        ("caliper-2.15.cali", KERNEL_S, {"axpy": 0.004, "dot": 0.002}),
        ("rocm-activity.cali", KERNEL_S, {"axpy": 2, "dot": 3}),
        ("sample-profile.cali", CPU_S, {"main": 0.095, "main/solve": 0.3}),
        ("samples-no-regions.cali", CPU_S, {"main/solve": 3, "main/io": 1}),
        ("backward-eager.json", GPU_US, {"step": 300}),
        ("backward-compiled.json", GPU_US, {"step": 300}),
        ("range-spans-steps.json", GPU_US, {"epoch": 300}),
        ("range-spans-steps.json", "SELECT region, launches FROM regions", {"epoch": 3}),
        ("range-spans-steps.json", "SELECT region, cpu_time_inclusive_s FROM regions", {"": 0.003}),
        ("merged-ranks.json", GPU_US, {"load": 100, "solve": 700}),
        ("torch-1.9-regions.json", "SELECT region, launches FROM regions", {"ProfilerStep#1": 1}),
        ("stack-backslash.json", GPU_US, {"step": 200}),
        ("zero-timestamp.json", "SELECT duration_ns, count(*) FROM timeline_kernels GROUP BY 1", {100_000: 1, None: 1}),
        ("negative-duration.json", GPU_US, {"step": 100}),
        ("negative-duration.json", "SELECT region, idle_pct FROM gpu_idle", {"step": 90}),
        ("impossible-duration.json", GPU_US, {"step": 510}),
        ("start-end-only.sqlite", "SELECT region, launches > 0 FROM regions", {"step": True}),
        ("blackwell-fp32.csv", "SELECT roof, value FROM ceilings", {"fp32": 170 * 128 * 2 * 2}),
        ("blackwell-fp32.csv", ROOF, {"compute": 90}),
        ("orin-l2-bound.csv", "SELECT bound_by, round(pct_of_roof) FROM instruction_roofline", {"l2": 90}),
        ("b200-fp8.csv", "SELECT precision, flops FROM flop_roofline", {"tensor_fp8": 3e12}),
        ("rtx4090-fp32-accumulate.csv", ROOF, {"compute": 95}),
        ("ncu-gui-export.csv", "SELECT duration_ns, count(*) FROM launches GROUP BY 1", {250_500: 1}),
        (
            "german-whole.csv",
            "SELECT metric, value FROM launch_metrics",
            {"gpu__time_duration.sum": 12_288, "dram__bytes.sum": 4096},
        ),
    ],
)
def test_the_right_value(db, case, query, expected):
    db.load(CASES / case)
    found = db.lookup(query)
    assert {key: found.get(key) for key in expected} == pytest.approx(expected)
    assert not db.rows("FROM ceilings WHERE roof LIKE '%realtime%'")


@pytest.mark.parametrize(
    ("case", "issue", "said"),
    [
        ("zero-timestamp.json", "unknown_time", ": 1"),
        ("negative-duration.json", "unknown_time", ": 1"),
        ("impossible-duration.json", "unknown_time", ": 1"),
        ("rocm-correlation-zero.json", "no_launch_call", "300 µs"),
    ],
)
def test_what_is_unknown_is_counted(db, case, issue, said):
    db.load(CASES / case)
    assert said in db.lookup("SELECT issue, message FROM load_issues")[issue]


def test_a_lost_time_is_no_gain(db):
    db.load(CASES / "whole-step.json", CASES / "zero-timestamp.json")
    assert db.column("SELECT change FROM compare('whole-step', 'zero-timestamp')") == ["unknown"]


def test_busy_tensor_cores_leave_no_headroom(db):
    db.load(CASES / "tensor-uncounted.csv", gpu="H100")
    assert db.rows("SELECT unit, saving_ns, advice FROM findings") == [("tensor", 0, None)]
    assert db.one("SELECT max(headroom_ns / duration_ns) FROM instruction_roofline") <= 0.101


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ("renamed-kernel-table.sqlite", "unknown schema"),
        ("nsys-stats.csv", "`nsys stats`.*nsys export"),
        ("nvprof.csv", "nvprof.*ncu --nvtx"),
        ("jax.trace.json", "JAX.*nsys profile"),
    ],
)
def test_refused_by_name(db, case, said):
    with pytest.raises(perfdb.PerfdbError, match=said):
        db.load(CASES / case)


def test_times_that_are_not_understood_are_named(db, tmp_path):
    renamed = tmp_path / "future.cali"
    renamed.write_text((CASES / "caliper-2.15.cali").read_text().replace("time (gpu)", "device seconds"))
    db.load(renamed)
    assert "device seconds" in db.lookup("SELECT issue, message FROM load_issues")["not_understood"]


@pytest.mark.parametrize("variant", ["eager", "compile"])
def test_five_scheduled_steps_join_a_report_of_one(db, variant):
    db.load(BLOCK / f"{variant}-5-steps.json.gz", BLOCK / f"{variant}.ncu-repz", run="five")
    db.load(BLOCK / f"{variant}.json.gz", BLOCK / f"{variant}.ncu-repz", run="one")
    assert not db.rows("FROM launch_nodes WHERE match = 'unmatched'")
    assert not db.rows("FROM regions WHERE region LIKE '%ProfilerStep%' OR region LIKE '%CompiledFx%'")
    backward = db.one("SELECT gpu_time_inclusive_s FROM regions WHERE run = 'one' AND region = 'backward'")
    assert backward == pytest.approx({"eager": 3.42e-3, "compile": 2.90e-3}[variant], abs=1e-5)


def test_a_named_thread_with_ranges_of_its_own_stays_apart(db, tmp_path):
    events = json.loads((CASES / "backward-compiled.json").read_text())
    events["traceEvents"].append({"ph": "M", "name": "thread_name", "pid": 100, "tid": 101, "args": {"name": "worker"}})
    (tmp_path / "named.json").write_text(json.dumps(events))
    db.load(tmp_path / "named.json")
    assert db.lookup(GPU_US) == {"": 300, "step": 100, "compiled graph": 200}


def test_ranges_that_cross_count_each_moment_once(db, tmp_path):
    kernels = [("k", 1, at, at + 1, at + 11) for at in (10, 70, 150)]
    db.load(trace(tmp_path / "t.json", [("short", 1, 0, 100), ("long", 1, 50, 300)], kernels))
    assert db.lookup(GPU_US) == {"": 30, "short": 10, "long": 20, "long/short": 10}
    assert db.one("SELECT cpu_time_inclusive_s FROM regions WHERE depth = 0") == pytest.approx(300e-6)


def test_short_names_keep_what_differs(db):
    db.load(BLOCK / "attention-full.ncu-repz")
    for command in ("tree", "diagnose"):
        shown = db.cli(command).stdout
        assert "fprop" in shown and "bprop" in shown


@pytest.mark.parametrize("form", ["csv", "txt"])
def test_all_details_load_as_the_report_does(db, form):
    db.load(SAMPLES / f"blur/v4-all-details.{form}.gz", run="printed")
    db.load(SAMPLES / "blur/v4-full.ncu-repz", run="report")
    for column in ("duration_ns", "sm_throughput_pct", "memory_throughput_pct"):
        found = db.lookup(f"SELECT run, {column} FROM kernel_signals")
        assert found["printed"] == pytest.approx(found["report"], rel=0.005)


def test_a_lost_time_leaves_a_ranks_total_unknown(db, tmp_path):
    kernels = [("sound", 1, 1, 2, 102), ("lost", 1, 3, 200, 300), ("lost", 1, 4, 400, 400)]
    db.load(trace(tmp_path / "t.json", kernels=kernels))
    assert db.rows("SELECT launches_inclusive, gpu_time_inclusive_s FROM rank_regions") == [(3, None)]
