"""The commands' options, streams and exit statuses, and text that must stay text."""

import csv
import gzip
import io
import json
import os
import subprocess
import sys

import duckdb
import pytest

import perfdb
from tests import writers
from tests.support import DEMO, JOINS, NAIVE, TRAIN, cli


def test_demo(tmp_path):
    done = cli("demo")
    assert "matrix_add" in done.stdout and "perfdb compare naive tuned" in done.stderr
    assert (tmp_path / "roofline.html").stat().st_size > 100_000
    assert cli("demo").stdout == done.stdout


def test_help_does_not_import_the_database():
    program = "import sys, perfdb.cli.app; print({'duckdb', 'altair', 'pandas'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_formats_and_the_database_variable(samples, tmp_path):
    (tmp_path / "q.sql").write_text("SELECT run, 1.5 AS x, ['a', 'b'] AS p, 1 / 0 AS y FROM runs WHERE run = 'naive';")
    environment = os.environ | {"PERFDB_DB": str(samples.path)}
    shown = {
        form: cli("sql", "-f", "q.sql", "--format", form, env=environment).stdout
        for form in ("json", "csv", "markdown", "table")
    }
    assert json.loads(shown["json"]) == [{"run": "naive", "x": 1.5, "p": ["a", "b"], "y": None}]
    assert list(csv.reader(io.StringIO(shown["csv"])))[1][:3] == ["naive", "1.5", '["a","b"]']
    assert shown["markdown"].splitlines()[2].startswith("| naive | 1.5 |")
    assert shown["table"].splitlines()[2].split()[:2] == ["naive", "1.5"]


def test_tree(samples):
    metrics = ["--metric", "dram__sectors_read.sum", "--metric", "bound_by", "--metric", "gpu_time_inclusive_s"]
    rows = json.loads(
        samples.cli(
            "tree", "--run", "naive", "--run", "tuned", "--region", "stream", *metrics, "--format", "json"
        ).stdout
    )
    assert [row["name"] for row in rows] == ["(root)", "simulate", "memory", "stream", "triad"]
    read = samples.one(
        """SELECT sum(value) FROM launch_metrics JOIN launches USING (run, launch_id)
            WHERE run = 'tuned' AND kernel = 'triad' AND metric = 'dram__sectors_read.sum'"""
    )
    for row in rows[-2:]:
        assert (
            row["dram__sectors_read.sum [tuned]"],
            row["bound_by [naive]"],
            row["gpu_time_inclusive_s [naive]"],
        ) == (read, "dram", 785489e-9)
    assert list(perfdb.tree("naive", depth=1, db=samples.path).name) == ["(root)", "simulate", "seed"]
    assert "cudaMalloc" in set(perfdb.tree("naive", api=True, db=samples.path).name)
    assert "newest run" in samples.cli("tree").stderr


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["tree", "--run", "nope"], 1, "no run matches nope"),
        (["tree", "--where", "variant=none"], 1, "variant=none"),
        (["tree", "--run", "naive", "--metric", "gipz"], 1, "gips"),
        (["tree", "--run", "naive", "--region", "nope"], 1, "no region matches"),
        (["sql", "SELECT nope FROM runs"], 1, "nope"),
        (["describe", "nope"], 1, "no view nope"),
        (["export", "runs; DROP TABLE x", "-o", "x.csv"], 1, "no view"),
        (["export", "runs", "-o", "x.xlsx"], 2, ".parquet"),
        (["roofline", "--level", "l9"], 2, "l1, l2"),
        (["load", "x", "--tag", "novalue"], 2, "KEY=VALUE"),
        (["remove"], 2, "name the runs"),
    ],
)
def test_errors_are_one_line(samples, arguments, status, said):
    done = samples.cli(*arguments, status=status)
    assert said in done.stderr and done.stderr.count("\n") == 1 and done.stdout == ""


@pytest.mark.parametrize(
    "source",
    [*NAIVE, JOINS / "joins.ncu-rep", JOINS / "joins.sqlite", TRAIN / "train.json.gz", "empty", "foreign", "missing"],
    ids=str,
)
def test_a_bad_file_leaves_the_database_as_it_was(db, tmp_path, source):
    bad = tmp_path / f"bad{getattr(source, 'suffix', '.ncu-rep')}"
    if source != "missing":
        bad.write_bytes(
            {"empty": b"", "foreign": gzip.compress(b"\x89PNG" * 99)}.get(source)
            if isinstance(source, str)
            else source.read_bytes()[: source.stat().st_size // 2]
        )
    with pytest.raises(perfdb.PerfdbError):
        db.load(bad)
    assert not db.path.exists()
    db.load(DEMO / "tuned.cali")
    before = db.path.read_bytes()
    said = db.cli("load", JOINS / "joins.cali", bad, status=1).stderr
    assert said.count("\n") == 1 and bad.name in said and db.path.read_bytes() == before


def test_export(samples, tmp_path):
    for suffix in ("csv", "parquet", "json"):
        perfdb.export("instruction_roofline", f"r.{suffix}", run="naive", db=samples.path)
        exported = dict(duckdb.execute(f"SELECT kernel, gips FROM 'r.{suffix}'").fetchall())
        assert exported == samples.lookup("SELECT kernel, gips FROM instruction_roofline WHERE run = 'naive'")
    samples.cli("export", "kernel_metrics", "--wide", "--where", "variant=tuned", "-o", "wide.csv")
    wide = list(csv.DictReader((tmp_path / "wide.csv").open()))
    assert len(wide) == 13 and all(row["duration_ns"] == row["gpu__time_duration.sum"] for row in wide)


def test_export_all(db, tmp_path):
    names = ["a/b c", "../up", "x=1", "熱" * 28]
    for name in names:
        db.load(*NAIVE, run=name)
    for _ in range(2):
        db.cli("export", "--all", "-o", "out")
    for view in ("launch_metrics", "kernels", "findings", "runs"):
        exported = duckdb.execute(
            f"SELECT run, count(*) FROM read_parquet('out/{view}/*/*.parquet', hive_partitioning = true) GROUP BY 1"
        )
        assert dict(exported.fetchall()) == db.lookup(f"SELECT run, count(*) FROM {view} GROUP BY 1")
    assert {path.name for path in tmp_path.iterdir()} == {"out", "perfdb.duckdb"}


def test_exporting_again_leaves_no_rows_that_a_run_has_lost(db, tmp_path):
    for files in (NAIVE, [DEMO / "tuned.cali"]):
        db.load(*files, run="a/b", replace=True)
        perfdb.export(all=True, output="out")
    assert list(tmp_path.glob("out/kernels/run=*")) and not list(tmp_path.glob("out/launches/run=*"))


@pytest.mark.parametrize("view", ["launch_metrics", "kernel_metrics"])
def test_a_wide_export_has_every_metric(samples, view):
    perfdb.export(view, "wide.parquet", run="naive", wide=True, db=samples.path)
    wide = duckdb.read_parquet("wide.parquet")
    cells = "coalesce(value::VARCHAR, text)" if view == "launch_metrics" else "value"
    assert set(samples.column(f"SELECT metric FROM {view} WHERE run = 'naive' AND {cells} NOTNULL")) < set(wide.columns)
    rows = "launches" if view == "launch_metrics" else "kernels"
    assert len(wide) == samples.one(f"SELECT count(*) FROM {rows} WHERE run = 'naive'")


def test_a_number_that_also_has_exact_text_stays_a_number_when_wide(db, tmp_path):
    db.load(writers.report(tmp_path / "r.ncu-rep", [(["a"], "k", writers.counters(big=2**60 + 1))]))
    perfdb.export("launch_metrics", "wide.parquet", wide=True)
    assert duckdb.execute("SELECT big FROM 'wide.parquet'").fetchall() == [(float(2**60),)]


def test_sql_runs_each_statement_once_and_loses_nothing(db, tmp_path):
    db.load(DEMO / "naive.cali")
    db.rows("COPY (SELECT 1 AS a, 2 AS b) TO 'o' (FORMAT parquet, PARTITION_BY a, APPEND); CREATE TABLE t (x INT)")
    assert len(list(tmp_path.glob("o/*/*"))) == 1
    with pytest.raises(perfdb.PerfdbError, match="end it with COMMIT"):
        db.rows("BEGIN; INSERT INTO t VALUES (1)")
    db.rows("BEGIN; INSERT INTO t VALUES (2); COMMIT")
    assert json.loads(db.cli("sql", "--format=json", "SELECT x, x + 1 AS x FROM t").stdout) == [{"x": 2, "x_1": 3}]
    assert db.rows("PIVOT t ON x USING count(*)") == [(1,)]
    assert "does not exist" in db.cli("sql", "FROM text", status=1).stderr
    assert db.cli("sql", "EXPLAIN FROM t").stdout.count("\n") > 3


@pytest.mark.parametrize(
    "given",
    [{"dram": 50, "dram_bandwidth": 3000}, {"fp64": 34}, {"dram_bandwidth": 3.35}, {"dram": 3350}, {"issue": 1e-300}],
)
def test_a_ceiling_in_the_wrong_unit_is_refused(db, given):
    db.load(*NAIVE)
    with pytest.raises(perfdb.PerfdbError):
        perfdb.ceilings(set=given)
    assert not db.rows("FROM ceilings WHERE source = 'user'")


def test_names_stay_text(db, tmp_path):
    names = ["=SUM(A1:A9)", "@x", 'it\'s "q"); DROP TABLE t; --', "[red]x[/red] | *y*", "\x1b[2Jwipe\nline", "熱"]
    db.load(
        writers.report(tmp_path / "r.ncu-rep", [([name], "k", writers.counters()) for name in names]),
        run=names[2],
        tag={names[2]: "1"},
    )
    query = "SELECT region FROM launch_nodes ORDER BY launch_id"
    assert [row["region"] for row in json.loads(db.cli("sql", query, "--format", "json").stdout)] == names
    in_cells = [f"'{name}" if name[0] in "=@" else name for name in names]
    assert [
        row["region"] for row in csv.DictReader(io.StringIO(db.cli("sql", query, "--format", "csv").stdout))
    ] == in_cells
    for suffix, expected in (("csv", in_cells), ("parquet", names), ("json", names)):
        perfdb.export("launch_nodes", f"out.{suffix}", run=names[2])
        assert [region for (region,) in duckdb.execute(f"SELECT region FROM 'out.{suffix}'").fetchall()] == expected
    shown = db.cli("tree", "--run", names[2]).stdout + db.cli("diagnose").stdout
    assert "\x1b" not in shown and r"\x1b[2Jwipe\nline" in shown and names[3] in shown
    assert r"\[red\]x\[/red\] \| \*y\*" in db.cli("sql", query, "--format", "markdown").stdout
    assert set(perfdb.tree(where={names[2]: "1"}, region=names[2]).region) == {"", names[2]}


def test_no_environment_variable_is_stored(db, tmp_path):
    assert b"planted-do-not-store" in (JOINS / "joins.sqlite").read_bytes()
    db.load(JOINS / "joins.sqlite", TRAIN)
    tables = db.column("SELECT schema_name || '.' || table_name FROM duckdb_tables()")
    assert not db.rows(
        " UNION ALL ".join(
            f"SELECT 1 FROM {table} AS t WHERE regexp_matches(t::VARCHAR, 'planted|API_TOKEN')" for table in tables
        )
    )
    assert "planted" not in perfdb.report(run="joins").read_text(encoding="utf-8")
