"""Reports, against NVIDIA's own reader."""

import math

import pytest

from perfdb.loaders.ncu import report as report_loader
from perfdb.loaders.ncu.container import zstd
from tests import writers
from tests.support import DEMO, JOINS, SAMPLES


def check_against_ncu_report(db, file, tmp_path):
    """Returns the share of hardware metrics whose unit agrees."""
    ncu_report = pytest.importorskip("ncu_report")
    plain = tmp_path / "plain.ncu-rep"
    plain.write_bytes(zstd.decompress(file.read_bytes()) if file.suffix == ".ncu-repz" else file.read_bytes())
    (run,) = db.load(file, run=file.name)
    query = f"""SELECT ordinal, metric, value, text, unit FROM launch_metrics JOIN launches USING (run, launch_id)
        WHERE run = '{run}'"""
    ours = {(ordinal, metric): rest for ordinal, metric, *rest in db.rows(query)}
    attributes = {
        m: rest for m, *rest in db.rows(f"SELECT metric, value, text, '' FROM device_attributes WHERE run = '{run}'")
    }
    context = ncu_report.load_report(str(plain))
    actions = [action for range_ in context for action in range_]
    assert len(actions) == db.one(f"SELECT count(*) FROM launches WHERE run = '{run}'")
    units = {}
    for ordinal, action in enumerate(actions):
        for name in action.metric_names():
            value, text, unit = attributes[name] if name.startswith("device__") else ours.pop((ordinal, name))
            expected = action[name].value()
            if value is None and text is None:
                assert not expected or not math.isfinite(expected), name
            else:
                assert expected == (int(text) if text and value else value if text is None else text), name
            if ordinal == 0 and "." in name and ":" not in name:
                units[name] = (unit or "") == action[name].unit()
    assert not ours
    return sum(units.values()) / len(units)


@pytest.mark.parametrize(
    "file", [*sorted(SAMPLES.rglob("*.ncu-rep*")), *sorted(DEMO.glob("*.ncu-repz"))], ids=lambda f: f.name
)
def test_every_scalar_of_a_sample(db, file, tmp_path):
    assert check_against_ncu_report(db, file, tmp_path) > 0.95


def test_every_scalar_of_the_corpus(db, corpus, tmp_path):
    files = sorted(corpus.rglob("*.ncu-rep*"))
    assert len(files) >= 11
    for file in files:
        assert check_against_ncu_report(db, file, tmp_path) > 0.9, file


def test_types_that_change_between_launches_stay_with_their_names(db, tmp_path):
    launches = [
        ([], "k", {"a.sum": 1.5, "b.sum": 2, "c.sum": None}),
        ([], "k", {"a.sum": 3, "b.sum": 4.5, "c.sum": "x"}),
    ]
    db.load(writers.report(tmp_path / "r.ncu-rep", launches, names_last=True))
    assert db.rows("SELECT metric, value, text FROM launch_metrics ORDER BY launch_id, metric") == [
        *[("a.sum", 1.5, None), ("b.sum", 2, None), ("c.sum", None, None)],
        *[("a.sum", 3, None), ("b.sum", 4.5, None), ("c.sum", None, "x")],
    ]


def test_large_integers_stay_exact_and_nan_is_null(db, tmp_path):
    launches = [([], "k", {"mask": 2**63 + n, "rate.sum": value}) for n, value in ((1, math.nan), (3, math.inf))]
    db.load(writers.report(tmp_path / "r.ncu-rep", launches))
    assert db.column("SELECT text FROM launch_metrics WHERE metric = 'mask' ORDER BY 1") == [
        str(2**63 + 1),
        str(2**63 + 3),
    ]
    assert db.column("SELECT value FROM launch_metrics WHERE metric = 'rate.sum'") == [None, None]


def test_a_report_read_in_parts_equals_one_read_whole(db, monkeypatch):
    db.load(JOINS / "joins.ncu-rep", run="whole")
    monkeypatch.setattr(report_loader, "PART_BYTES", 100_000)
    monkeypatch.setattr(report_loader, "STRIPE", 5)
    monkeypatch.setattr("perfdb.ingest.parsing.cores", lambda: 3)
    monkeypatch.setattr("perfdb.loaders.ncu.values._HELD_VALUES", 2000)
    monkeypatch.setattr("perfdb.ingest.contents._CELLS_IN_MEMORY", 3000)
    monkeypatch.setattr("perfdb.storage.insert._VALUES_PER_INSERT", 1000)
    monkeypatch.setattr("perfdb.storage.derive._SLICE", 7)
    db.load(JOINS / "joins.ncu-rep", run="parts")
    views = ["launch_metrics JOIN launches USING (run, launch_id)", "launch_instruction_roofline", "launch_ranges"]
    for view in [*views, "device_attributes", "run_metadata"]:
        query = f"SELECT COLUMNS(lambda c: c NOT IN ('run', 'launch_id')) FROM {view} WHERE run = '{{}}' ORDER BY ALL"
        assert db.rows(query.format("parts")) == db.rows(query.format("whole")) != []


def test_ranges_graphs_and_processes(samples):
    assert samples.rows("SELECT DISTINCT kind, nvtx_path FROM launches WHERE run = 'range-replay'") == [
        ("range", ["simulate", "compute"])
    ]
    assert samples.lookup("SELECT kind, count(*) FROM launches WHERE run = 'whole-graphs' GROUP BY 1") == {
        "kernel": 47,
        "graph": 1,
    }
    assert samples.column("SELECT count(*) FROM launches WHERE run = 'two-processes' GROUP BY process_id") == [6, 6]


@pytest.mark.parametrize("run", ["joins", "joins-csv"])
def test_nvtx_state_outside_the_path(samples, run):
    query = f"""SELECT grid_size, domain, style, name, color, payload FROM launch_ranges
        JOIN launches USING (run, launch_id)
        WHERE run = '{run}' AND (domain = 'mathlib' OR style = 'start_end') ORDER BY 1"""
    assert samples.rows(query) == [
        (1042, "mathlib", "push_pop", "mathlib::gemv", 0xFF00FFFF, "42"),
        (1043, "<default domain>", "start_end", "async transfer", None, None),
    ]


def test_rule_messages_equal_those_that_ncu_prints(samples):
    query = "SELECT message FROM rule_results WHERE run = '{}' AND kernel = 'triad' AND message LIKE '%80.0%' LIMIT 1"
    assert samples.one(query.format("tutorial-metrics")) == samples.one(query.format("details-page"))
    assert samples.one(query.format("details-page.txt")) == samples.one(query.format("details-page"))


def test_metrics_option_keeps_the_matches_and_the_duration(db):
    db.load(DEMO / "naive.ncu-repz", metrics="dram__sectors_*.sum")
    kept = {"dram__sectors_read.sum", "dram__sectors_write.sum", "gpu__time_duration.sum"}
    assert set(db.column("SELECT metric FROM launch_metrics")) == kept


@pytest.mark.parametrize(
    ("options", "sampled", "comparable"),
    [
        ("--set full -o out", False, True),
        ("--launch-skip 0", False, True),
        ("-c 5", True, False),
        ("-s3", True, False),
        ("-fo out -c 5", True, False),
        ("--launch-c 1", True, False),
        ("--force", False, True),
        ("--", False, True),
        ("--a-switch-of-2030", None, False),
        ("--kernel-id :::1", True, False),
        ("-k regex:k", True, False),
        ("--nvtx-include solve/", None, False),
        ("--an-option-of-2030 x", None, False),
    ],
)
def test_the_command_line_says_whether_launches_were_skipped(db, tmp_path, options, sampled, comparable):
    command_line = f"/opt/cuda 13/ncu --nvtx {options} ./app -c 1 --token=secret"
    report = writers.report(tmp_path / "r.ncu-rep", [(["a"], "k", writers.counters())], command_line=command_line)
    db.load(report, writers.caliper(tmp_path / "r.json", [(["a"], "k", 1e-6)]))
    assert db.rows("SELECT sampled, gips_calltree IS NOT NULL FROM instruction_roofline") == [(sampled, comparable)]
    assert not db.rows("FROM run_metadata WHERE value LIKE '%secret%'")
