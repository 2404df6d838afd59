"""Timelines, against `nsys stats` and arithmetic."""

import csv
import os
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing

import pytest

import perfdb
from tests import writers
from tests.support import JOINS, TRAIN

RUNS = [("joins-timeline", JOINS), ("train-timeline", TRAIN)]


def expected(folder, report):
    return list(csv.DictReader((folder / f"expected-{report}.csv").open(encoding="utf-8")))


@pytest.mark.parametrize(("run", "folder"), RUNS)
def test_time_per_range(samples, run, folder):
    theirs = {
        row["Range"][1:]: [int(row["Instances"]), int(row["Total Time (ns)"])]
        for row in expected(folder, "nvtx_pushpop_sum")
        if row["Range"][0] == ":"
    }
    assert (
        samples.lookup(
            f"SELECT path[-1], [sum(instances), sum(total_ns)] FROM range_times WHERE run = '{run}' GROUP BY 1"
        )
        == theirs
    )
    query = f"""SELECT path[-1], [sum(calls), round(1e9 * sum(cpu_time_inclusive_s))] FROM regions
        WHERE run = '{run}' AND depth > 0 GROUP BY 1"""
    assert samples.lookup(query) == theirs


@pytest.mark.parametrize(("run", "folder"), RUNS)
def test_kernel_time_under_every_enclosing_range(samples, run, folder):
    theirs = Counter()
    for row in expected(folder, "nvtx_kern_sum"):
        if row["Style"] == "PushPop" and row["NVTX Range"][0] == ":":
            theirs[row["NVTX Range"][1:]] += int(row["Total Time (ns)"])
    query = f"""SELECT name, sum(duration_ns) FROM (SELECT unnest(path) AS name, * FROM timeline_kernels
        WHERE run = '{run}' AND NOT inferred) GROUP BY 1"""
    assert samples.lookup(query) == theirs


@pytest.mark.parametrize(("run", "folder"), RUNS)
def test_launch_latency(samples, run, folder):
    rows = expected(folder, "cuda_kern_exec_sum")
    counts = {"T": "Count", "A": "Count", "Q": "QCount", "K": "Count"}
    theirs = [
        sum(int(row[count]) * float(row[f"{part}Avg (ns)"] or 0) for row in rows) for part, count in counts.items()
    ]
    query = (
        f"SELECT sum(launches * COLUMNS('mean_(total|api|queue|kernel)_ns')) FROM launch_latency WHERE run = '{run}'"
    )
    api, queue, kernel, total = samples.rows(query)[0]
    assert [total, queue, kernel] == pytest.approx([theirs[0], *theirs[2:]], rel=1e-4)
    # nsys charges each kernel of a graph the whole call.
    assert api < theirs[1] if run == "joins-timeline" else api == pytest.approx(theirs[1], rel=1e-4)
    query = (
        f"SELECT sum(api_ns), sum(queue_ns), count(*) FILTER (queue_ns > 0) FROM timeline_kernels WHERE run = '{run}'"
    )
    assert samples.rows(query) == [pytest.approx((api, queue, sum(int(row["QCount"]) for row in rows)), rel=1e-4)]


def test_the_trace_and_the_timeline_see_the_same_work(samples):
    query = "SELECT operation, [count(*), sum(bytes)] FROM timeline_copies WHERE run = '{}' GROUP BY 1"
    assert samples.lookup(query.format("train-trace")) == samples.lookup(query.format("train-timeline"))
    query = "SELECT signature, count(*) FROM timeline_kernels WHERE run = '{}' GROUP BY 1"
    assert samples.lookup(query.format("train-trace")) == samples.lookup(query.format("train-timeline"))
    query = (
        "SELECT DISTINCT operator FROM timeline_kernels WHERE run = 'train-trace' AND kernel LIKE 'nvjet%' ORDER BY 1"
    )
    assert samples.column(query) == ["aten::addmm", "aten::mm"]
    query = "SELECT gb_per_s FROM timeline_copies WHERE run = 'train-trace' AND duration_ns = 10816"
    assert samples.column(query)[0] == pytest.approx(1551.1479)  # as the trace itself states


def test_idle_time_counts_overlapping_streams_once(db, tmp_path):
    ranges = [("step", 1, 0, 100), ("wait", 1, 40, 90), ("step", 1, 200, 210)]
    kernels = [("a", 1, 1, 10, 50), ("b", 1, 3, 20, 30), ("c", 1, 5, 45, 60), ("d", 1, 92, 95, 205)]
    db.load(writers.trace(tmp_path / "t.json", ranges, kernels))
    assert db.lookup("SELECT region, idle_ns / 1000 FROM gpu_idle") == {"step": 45 + 5, "step/wait": 30}


def test_ranks_form_one_run(db, tmp_path):
    for rank, host in enumerate(("nodeA_17.169", "nodeB_4.171")):
        writers.trace(
            tmp_path / f"job/{host}.pt.trace.json", [("step", 1, 0, 100 * (rank + 1))], [("k", 1, 1, 5, 15)], rank=rank
        )
    assert db.load(tmp_path / "job") == ["job"]
    query = """SELECT ranks, cpu_time_min_s, cpu_time_mean_s, cpu_time_max_s, gpu_time_inclusive_s FROM calltree
        WHERE name = 'step'"""
    assert db.rows(query) == [pytest.approx((2, 100e-6, 150e-6, 200e-6, 20e-6))]


def test_a_timeline_with_a_fraction_for_an_integer_is_refused(db, tmp_path):
    shutil.copy(JOINS / "joins.sqlite", tmp_path / "odd.sqlite")
    with closing(sqlite3.connect(tmp_path / "odd.sqlite")) as export, export:
        export.execute("UPDATE NVTX_EVENTS SET color = 0.5")
    assert "damaged" in db.cli("load", tmp_path / "odd.sqlite", status=1).stderr


def test_domains_payloads_and_start_end_ranges(samples):
    query = """SELECT name, domain, style, color, payload FROM timeline_ranges
        WHERE run = 'joins-timeline' AND path IS NULL ORDER BY 1"""
    assert samples.rows(query) == [
        ("async transfer", "<default domain>", "start_end", None, None),
        ("mathlib::gemv", "mathlib", "push_pop", 0xFF00FFFF, "42"),
    ]


def test_an_open_range_and_an_old_export(db, tmp_path):
    shutil.copyfile(JOINS / "joins.sqlite", tmp_path / "old.sqlite")
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as export:
        export.executescript(
            """UPDATE NVTX_EVENTS SET end = NULL WHERE text = 'main'; DROP TABLE META_DATA_EXPORT;
                DROP TABLE TARGET_INFO_GPU;"""
            "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET mangledName = NULL"
        )
    db.load(tmp_path / "old.sqlite", JOINS / "joins.ncu-rep", run="old")
    assert db.rows("SELECT match, count(*) FROM launch_nodes GROUP BY 1") == [("exact", 49)]
    assert db.column("SELECT name FROM timeline_ranges WHERE left_open") == ["main"]


def test_numbered_ranges_fold_on_request(samples):
    query = "SELECT region, launches FROM instruction_roofline WHERE run = 'joins' AND region LIKE '%Label%'"
    assert len(samples.rows(query)) == 3
    assert samples.rows(f"SET VARIABLE fold = true; {query}") == [("main/Label", 3)]
    assert samples.one("SELECT fold_numbers(['Label   14  ', 'layer0', '2', 'Step#3'])") == [
        "Label",
        "layer0",
        "2",
        "Step",
    ]
    tree = perfdb.tree("joins-timeline", fold=True, metric="gips", region="Label", db=samples.path)
    assert list(tree.name[-2:]) == ["Label", "calc1"] and tree.gips[-2:].notna().all()
    assert "main/Label" in set(perfdb.compare("joins", "joins-timeline", fold=True, db=samples.path).region)
    chart = perfdb.roofline("joins", by="region", region="Label*", fold=True, level="dram", db=samples.path)
    assert sum("area" in row for rows in chart.datasets.values() for row in rows) == 1


@pytest.mark.parametrize("view", ["launch_nodes", "launch_instruction_roofline", "timeline_kernels"])
def test_every_view_folds_alike(samples, view):
    query = f"SELECT count(*) FROM {view} SEMI JOIN kernels USING (run, path, region) WHERE run = 'joins-timeline'"
    assert samples.one(f"SET VARIABLE fold = true; {query}") == 49


def test_public_timelines_keep_every_kernel(public, corpus):
    for file in corpus.glob("public/nsys/*.sqlite"):
        with closing(sqlite3.connect(f"file:{file}?mode=ro&immutable=1", uri=True)) as export:
            theirs = export.execute("SELECT count(*), sum(end - start) FROM CUPTI_ACTIVITY_KIND_KERNEL").fetchall()
        assert (
            public.rows(f"SELECT count(*), sum(duration_ns) FROM timeline_kernels WHERE run = '{file.stem}'") == theirs
        )


def test_an_nsys_report_without_nsys_says_how_to_export_it(db, tmp_path, monkeypatch):
    (tmp_path / "r.nsys-rep").write_bytes(b"NVIDIA Tegra Profiler Report 1.\n")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(perfdb.PerfdbError, match=r"nsys export --type sqlite r\.nsys-rep"):
        db.load(tmp_path / "r.nsys-rep")


def test_an_nsys_report_is_exported(db, nsight, tmp_path, monkeypatch):
    pytest.importorskip("nvtx")
    monkeypatch.setenv("PATH", f"{nsight / 'host/target-linux-x64'}:{os.environ['PATH']}")
    program = [
        sys.executable,
        "-c",
        "import nvtx; nvtx.push_range('outer'); nvtx.push_range('inner'); nvtx.pop_range(); nvtx.pop_range()",
    ]
    subprocess.run(["nsys", "profile", "-t", "nvtx", "-s", "none", "--cpuctxsw=none", "-o", "r", *program], check=True)
    db.load(tmp_path / "r.nsys-rep")
    assert db.column("SELECT region FROM range_times ORDER BY 1") == ["outer", "outer/inner"]
