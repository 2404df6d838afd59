"""Comparing runs, the gate, and statistics."""

import datetime
import statistics

import pytest

import perfdb
from tests import writers

REPAIRED = {"simulate/memory/add", "simulate/memory/transpose", "simulate/compute/sparse", "simulate/latency/rescale"}


@pytest.mark.parametrize("options", [{}, {"time": "ncu"}, {"by": "kernel"}])
def test_tuned_has_four_improvements_and_no_other_change(samples, options):
    compared = perfdb.compare("naive", "tuned", db=samples.path, **options)
    changed = compared[compared.change != "same"]
    assert set(changed.region) == REPAIRED and list(changed.change) == ["faster"] * 4
    add = changed[changed.region == "simulate/memory/add"].iloc[0]
    assert add.findings_lost == ["uncoalesced_access"] and add.l1_ratio == pytest.approx(1 / 8, rel=1e-3)
    assert add.clock == options.get("time", "calltree") and add.a_launches == 3


def test_the_gate(samples):
    samples.cli("compare", "naive", "tuned", "--check")
    failed = samples.cli("compare", "tuned", "naive", "--check", "--format", "markdown", status=1)
    assert set(samples.column("SELECT region FROM compare_verdict('tuned', 'naive') WHERE kernel NOTNULL")) == REPAIRED
    assert failed.stdout.count("slower_kernel") == 4 and "stream" not in failed.stdout


@pytest.mark.parametrize(("a", "b"), [("naive", "joins"), ("naive", "train-timeline"), ("caliper-split", "raw-page")])
def test_runs_with_nothing_in_common_fail(samples, a, b):
    with pytest.raises(perfdb.PerfdbError, match="in common"):
        perfdb.compare(a, b, check=True, db=samples.path)


def test_a_change_must_pass_both_the_threshold_and_the_floor(db, tmp_path):
    cases = {
        "both": (100, 106, 1),
        "threshold only": (10, 10.9, 1),
        "floor only": (100, 104, 1),
        "per launch": (100, 108, 10),
    }
    for side in (0, 1):
        ranges = [(name, 1, 1000 * at, 1000 * at + 900) for at, name in enumerate(cases)]
        kernels = [
            ("k", 1, 1000 * at + 2 * n + 1, 0, case[side] / case[2])
            for at, case in enumerate(cases.values())
            for n in range(case[2])
        ]
        db.load(writers.trace(tmp_path / f"{side}.json", ranges, kernels))
    assert db.lookup("SELECT region, change FROM compare('0', '1')") == dict.fromkeys(cases, "same") | {
        "both": "slower"
    }


def test_a_sample_is_compared_per_launch(samples):
    compared = perfdb.compare("naive", "full", time="ncu", db=samples.path).set_index("region")
    assert set(compared.basis) == {"per launch"} and compared.change[""] == "unknown"
    assert list(compared.drop(["", "simulate/latency/idle"]).speedup) == pytest.approx([1] * 11, rel=0.05)
    assert compared.instructions_ratio["simulate/memory/stream"] == 1


def test_differing_settings_are_pointed_out(samples):
    said = samples.cli("compare", "naive", "causes").stderr
    assert "device is NVIDIA H100 80GB HBM3 in A, NVIDIA H200 in B" in said and "ncu.metrics" in said


@pytest.fixture
def repeats(db, tmp_path):
    times = {("old", 1): [1.0, 2.0, 6.0], ("new", 1): [1.0, 1.5], ("new", 2): [8.0]}
    for (version, size), values in times.items():
        for repeat, seconds in enumerate(values):
            kernels = [(["solve"], "k", seconds), ([f"only {version}"], version, 1.0)]
            tags = {
                "code": version,
                "size": size,
                "ratio": size / 2,
                "day": f"2027-01-0{repeat + 1}",
                "version": "2.10",
            }
            db.load(writers.caliper(tmp_path / f"{version}-{size}-{repeat}.json", kernels), tag=tags)
    return times


def test_sides_of_several_runs(db, repeats):
    query = (
        "SELECT region, change, a_time_s, a_std_s, b_time_s, b_runs FROM compare('old-*', 'code=new,size=1') ORDER BY 1"
    )
    assert db.rows(query) == [
        ("only new", "added", None, None, 1, 2),
        ("only old", "missing", 1, 0, None, None),
        ("solve", "faster", 3, pytest.approx(statistics.stdev([1, 2, 6])), 1.25, 2),
    ]


@pytest.mark.parametrize("grain", ["region", "kernel"])
def test_statistics_by_metadata(db, repeats, grain):
    query = f"""SELECT metadata['code'], metadata['size']::INT, [count, mean, std, min, median, max]
        FROM {grain}_stats('gpu_time_s', ['code', 'size']) WHERE region = 'solve'"""
    assert db.lookup(query) == {
        group: pytest.approx(
            [len(v), statistics.mean(v), statistics.stdev(v) if v[1:] else None, min(v), statistics.median(v), max(v)]
        )
        for group, v in repeats.items()
    }


def test_metadata_as_typed_columns(db, repeats):
    query = "SELECT code, size, ratio, day, version FROM run_columns WHERE run = 'new-2-0'"
    assert db.rows(query) == [("new", 2, 1.0, datetime.date(2027, 1, 1), "2.10")]


@pytest.mark.parametrize("against", ["size", "day", "code", "loaded_at"])
def test_trend(repeats, tmp_path, against):
    chart = perfdb.trend("gpu_time_s", against, region="solve", output="trend.svg")
    chart.to_dict(validate=True)
    assert sum(point["count"] for point in chart.datasets["statistics"]) == 6
    assert against in (tmp_path / "trend.svg").read_text()


def test_rajas_cost_against_base(public):
    cost = perfdb.compare("base_cuda/2M", "raja_cuda/2M", db=public.path).set_index("region").time_ratio
    assert round(cost["RAJAPerf/Polybench/Polybench_MVT"], 2) == 1.69 and round(cost.median(), 2) == 1.00
