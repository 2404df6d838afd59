"""Caliper's formats, against LLNL's own reader and against arithmetic on the files."""

import json
from collections import Counter
from statistics import mean

import caliperreader
import pytest

from perfdb import PerfdbError
from tests import writers
from tests.support import DEMO, JOINS


def read(file):
    reader = caliperreader.CaliperReader()
    reader.read(str(file))
    return reader


def check_against_caliper_reader(db, file):
    (run,) = db.load(file, run=str(file))
    reader = read(file)
    cpu, gpu = Counter(), Counter()
    for record in reader.records:
        path = record.get("path", [])
        regions = tuple(path[:-1] if "cupti.runtimeAPI" in record else path)
        if "scale#cupti.activity.duration" in record:
            name = record.get("cupti.kernel.name", record.get("cupti.activity.kind"))
            gpu[regions, name] += float(record["scale#cupti.activity.duration"])
        elif path:
            cpu[regions, path[-1]] += float(record["scale#sum#cupti.host.duration"])
    for column, expected in (("cpu_time_s", cpu), ("gpu_time_s", gpu)):
        query = f"""SELECT path, name, sum({column}) FROM calltree
            WHERE run = '{run}' AND {column} >= 0 AND node_id > 0 GROUP BY ALL"""
        ours = {(tuple(path), name): seconds for path, name, seconds in db.rows(query)}
        assert ours == pytest.approx(dict(expected), rel=1e-5, abs=2e-6) != {}
    metadata = db.lookup(f"SELECT key, value FROM run_metadata WHERE run = '{run}'")
    assert metadata == {key: value for key, value in reader.globals.items() if value}


@pytest.mark.parametrize("file", [DEMO / "naive.cali", DEMO / "tuned.cali", JOINS / "joins.cali"], ids=lambda f: f.name)
def test_activity_profiles_of_the_samples(db, file):
    check_against_caliper_reader(db, file)


def test_activity_profiles_of_the_corpus(db, corpus):
    files = [
        *corpus.glob("rajaperf/*.cali"),
        *corpus.glob("tutorial/*/*/*.cali"),
        corpus / "public/caliper/sw4-cuda-activity.cali",
    ]
    assert len(files) == 10
    for file in files:
        check_against_caliper_reader(db, file)


def test_the_tutorials_memcpy(public):
    query = """SELECT run, round(1e6 * calltree_gpu_time_s) FROM kernels
        WHERE run LIKE 'base_cuda%' AND kernel LIKE 'memcpy%'"""
    assert public.lookup(query) == {"base_cuda/1M": 31, "base_cuda/2M": 51}


def test_nanoseconds_come_from_the_hidden_attribute(samples):
    assert samples.one("SELECT gpu_time_s FROM calltree WHERE run = 'naive' AND kernel = 'scratch_array'") == 1063351e-9


def test_the_roots_bogus_time_spoils_no_total(samples):
    assert samples.one("SELECT cpu_time_s FROM calltree WHERE run = 'joins' AND node_id = 0") is None
    for query in (
        "max(cpu_time_inclusive_s) FROM regions",
        "sum(cpu_time_s) FROM calltree",
        "max(value) FROM node_metrics",
    ):
        assert 0 < samples.one(f"SELECT {query} WHERE run = 'joins'") < 1


@pytest.mark.parametrize("run", ["caliper-split", "caliper-records", "timeline"])
def test_other_executions_in_other_formats_give_the_same_kernels(samples, run):
    query = "SELECT region, signature, calltree_gpu_time_s FROM kernels WHERE run = '{}' AND kernel != 'idle'"
    assert samples.lookup(query.format(run)) == pytest.approx(samples.lookup(query.format("naive")), rel=0.05)


def test_an_event_trace_gives_each_region_the_time_between_its_events(samples):
    from tests.support import FORMS

    records = read(FORMS / "event-trace.cali").records
    begin, end = (next(r for r in records if r.get(f"event.{edge}#region") == "simulate") for edge in ("begin", "end"))
    expected = (int(end["time.offset.ns"]) - int(begin["time.offset.ns"])) / 1e9
    assert samples.one(
        "SELECT cpu_time_inclusive_s FROM regions WHERE run = 'event-trace' AND region = 'simulate'"
    ) == pytest.approx(expected)


def test_a_spot_file_keeps_its_spread_over_ranks(public, corpus):
    records = [r for r in read(corpus / "public/caliper/lulesh-spot-64-ranks.cali").records if r.get("path")]
    query = """SELECT concat_ws('/', nullif(region, ''), CASE WHEN kind = 'api' THEN name END),
        [cpu_time_min_s, cpu_time_mean_s, cpu_time_max_s, cpu_time_inclusive_s]
        FROM calltree WHERE run = 'lulesh-spot-64-ranks' AND node_id > 0"""
    assert public.lookup(query) == {
        "/".join(r["path"]): pytest.approx(
            [float(r[f"{op}#inclusive#sum#time.duration"]) for op in ("min", "avg", "max", "sum")]
        )
        for r in records
    }


def test_ranks_of_an_old_json_file_in_microseconds(public, corpus):
    data = json.loads((corpus / "public/caliper/lulesh-64-ranks-split.json").read_text())["data"]
    times = [inclusive / 1e6 for inclusive, _, _, node in data if node == 0]
    query = """SELECT ranks, cpu_time_min_s, cpu_time_mean_s, cpu_time_max_s FROM calltree
        WHERE run LIKE 'lulesh-64%' AND name = 'main'"""
    assert public.rows(query) == [pytest.approx((64, min(times), mean(times), max(times)))]


def test_a_slash_in_a_json_path(db, tmp_path):
    paths = ["main", "main/solve", "main/io/write"]
    (tmp_path / "r.json").write_text(json.dumps([{"path": path, "time": 0.5} for path in paths]))
    db.load(tmp_path / "r.json")
    assert db.column("SELECT path FROM regions WHERE is_leaf ORDER BY 1") == [["main", "io/write"], ["main", "solve"]]


def test_the_environment_is_not_metadata(db, tmp_path):
    recorded = {"env.hostname": "n1", "API_TOKEN": "secret", "variant": "a"}
    db.load(writers.caliper(tmp_path / "r.json", [(["a"], "k", 1.0)], **recorded))
    assert db.lookup("SELECT key, value FROM run_metadata") == {"variant": "a"}


@pytest.mark.parametrize("kept_lines", [100, 150, -1])
def test_a_file_cut_between_lines_is_refused(db, tmp_path, kept_lines):
    (tmp_path / "cut.cali").write_text(
        "".join((DEMO / "naive.cali").read_text().splitlines(keepends=True)[:kept_lines])
    )
    with pytest.raises(PerfdbError, match="cut short"):
        db.load(tmp_path / "cut.cali")
