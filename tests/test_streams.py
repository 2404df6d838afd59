"""A file gives the same rows however it is cut into pieces, and however its result is printed."""

import csv
import gzip
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas
import pytest

import perfdb
from perfdb.present import formatting
from perfdb.rows import Rows
from tests import writers
from tests.support import BLOCK, FORMS, NAIVE


def same(db, view, columns="* EXCLUDE (run)"):
    whole, cut = (f"(SELECT {columns} FROM {view} WHERE run = '{run}')" for run in ("whole", "cut"))
    differing = db.one(f"SELECT count(*) FROM (({whole} EXCEPT ALL {cut}) UNION ALL ({cut} EXCEPT ALL {whole}))")
    return db.one(f"SELECT count(*) FROM {whole}") > 0 and differing == 0


@pytest.mark.parametrize(
    ("style", "encoding"), [({}, "utf-8"), ({"indent": 1, "sort_keys": True}, "utf-8-sig"), ({}, "utf-16")]
)
def test_a_trace_in_pieces(db, tmp_path, monkeypatch, style, encoding):
    trace = json.loads(gzip.decompress((BLOCK / "eager.json.gz").read_bytes()))
    trace["traceEvents"][100]["name"] += '}, {"ph": "X"}, {'
    (tmp_path / "whole.json").write_text(json.dumps(trace))
    (tmp_path / "cut.json").write_text(json.dumps(trace, **style), encoding=encoding)
    monkeypatch.setattr("perfdb.loaders.torch.pieces.PIECE_BYTES", 1 << 30)
    db.load("whole.json")
    monkeypatch.setattr("perfdb.loaders.torch.pieces.PIECE_BYTES", 3000)
    monkeypatch.setattr("perfdb.ingest.parsing.cores", lambda: 3)
    monkeypatch.setattr("perfdb.ingest.contents._CELLS_IN_MEMORY", 500)
    db.load("cut.json")
    views = ("timeline_kernels", "timeline_copies", "timeline_ranges", "gpu_gaps", "time_budget", "device_attributes")
    assert [view for view in views if not same(db, view)] == []
    assert same(db, "operators", "operator, shapes, calls, flops")


@pytest.mark.parametrize("name", ["details-page.csv", "raw-page.csv", "details-page.txt", "summary-per-kernel.csv"])
def test_printed_pages_in_batches(db, monkeypatch, name):
    db.load(FORMS / name, run="whole")
    monkeypatch.setattr("perfdb.loaders.ncu.printed.BATCH_VALUES", 50)
    db.load(FORMS / name, run="cut")
    assert same(db, "launch_metrics", "launch_id % 10000000, metric, value, text")
    assert same(db, "launches", "* EXCLUDE (run, launch_id)")


def test_a_decimal_comma_that_shows_late_holds_for_the_whole_file(db, tmp_path, monkeypatch):
    monkeypatch.setattr("perfdb.loaders.ncu.printed.BATCH_VALUES", 1)
    times = ["1.234"] * 5 + ["2,5"]
    rows = "".join(f'"{number}","k","gpu__time_duration.sum","ns","{time}"\n' for number, time in enumerate(times))
    (tmp_path / "r.csv").write_text('"ID","Kernel Name","Metric Name","Metric Unit","Metric Value"\n' + rows)
    db.load("r.csv")
    assert db.column("SELECT duration_ns FROM launches ORDER BY ordinal") == [1234] * 5 + [2.5]


def test_every_format_prints_the_same_rows(db):
    db.load(*NAIVE)
    query = "SELECT metric, value, [launch_id % 3, NULL] AS list, unit FROM launch_metrics ORDER BY ALL"
    expected = db.rows(query)
    assert [tuple(row.values()) for row in json.loads(db.cli("sql", query, "--format=json").stdout)] == expected
    printed = list(csv.reader(io.StringIO(db.cli("sql", query, "--format=csv").stdout)))[1:]
    assert [row[0] for row in printed] == [row[0] for row in expected]
    for form in ("table", "markdown"):
        lines = db.cli("sql", query, f"--format={form}").stdout.replace("\\", "").splitlines()[2:]
        assert all(row[0][:60] in line for row, line in zip(expected, lines, strict=True))


def test_sql_reads_the_callers_frames_but_the_databases_names_come_first(db):
    db.load(*NAIVE)
    wanted = runs = pandas.DataFrame({"kernel": ["triad"]})  # noqa: F841
    assert perfdb.sql("SELECT launches FROM kernels JOIN wanted USING (kernel), runs").launches.tolist() == [3]
    assert perfdb.sql("FROM runs").run.tolist() == ["naive"]
    perfdb.sql("CREATE TABLE kept AS FROM wanted")
    assert db.rows("FROM kept") == [("triad",)]


def test_a_kernels_statistics_join_its_spellings(db, tmp_path):
    for run, name, ns in (
        ("a", "void ns::k<true, 8u>(float const*)", 100.0),
        ("b", "void ns::k<(bool)1, 8>(const float *)", 300.0),
    ):
        db.load(
            writers.report(
                tmp_path / f"{run}.ncu-rep", [([], name, writers.counters(ns)), ([], "other(int)", writers.counters())]
            )
        )
    assert db.rows("SELECT count, mean FROM kernel_stats('duration_ns') ORDER BY mean") == [(2, 200), (2, 1000)]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("diag", "diagnose"), ("tree --ope", "--operators"), ("tree --run n", "naive"), ("compare naive n", "naive")],
)
def test_the_shell_completes(db, typed, offered):
    db.load(*NAIVE)
    asked = {
        "_PERFDB_COMPLETE": "complete_bash",
        "COMP_WORDS": f"perfdb {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    program = Path(sys.executable).with_name("perfdb")
    assert subprocess.check_output([program], env=os.environ | asked, text=True).split() == [offered]


def test_a_load_that_cannot_keep_within_its_memory_takes_more(db, monkeypatch):
    monkeypatch.setattr(
        "perfdb.storage.derive.limit_memory", lambda connection, _: connection.execute("SET memory_limit = '8MB'")
    )
    db.load(*NAIVE)
    assert db.one("SELECT count(*) FROM launches") == 39


@pytest.mark.parametrize("form", ["table", "markdown", "json"])
def test_duckdb_prints_as_python_does(db, form):
    db.load(*NAIVE)
    query = """
        SELECT x::DOUBLE AS x, -x::DOUBLE / 3 AS x, try_cast(x AS BIGINT) AS n,
            '名|' || x AS t, [x, NULL] AS l, x > '1' AS b
        FROM unnest(['0', '999.96', '1000', '1234567.5', '1e15', '0.00012345', '1e-5', 'inf', 'nan', NULL]) AS given (x)
    """
    for asked in (query, query + "LIMIT 0"):
        printed = db.cli("sql", asked, f"--format={form}").stdout
        expected = formatting.FORMATS[form](Rows(["x", "x", "n", "t", "l", "b"], db.rows(asked)))
        assert (
            json.loads(printed) == json.loads(expected) if form == "json" else re.sub(" +\n", "\n", printed) == expected
        )
