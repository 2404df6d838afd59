"""How files become runs: grouping, reruns, ranks and second looks."""

import json
import shutil

import pytest

import perfdb
from tests import writers
from tests.support import DEMO, FORMS, JOINS, NAIVE

FILES = "SELECT run, list(parse_filename(file) ORDER BY file) FROM run_files WHERE role != 'stale' GROUP BY 1"


def tree(target, seconds=1e-6):
    return writers.caliper(target, [(["a"], "k", seconds)])


def report(target, launches=1, **metrics):
    return writers.report(target, [(["a"], "k", writers.counters(**metrics))] * launches)


def test_a_folder_is_grouped_and_named(db, tmp_path):
    results = tmp_path / "results"
    for name in (
        "base/1M/tree.json",
        "base/2M/tree.json",
        "both/x.json",
        "both/y.json",
        "other/x.json",
        "other/z.json",
    ):
        tree(results / name)
    for name in ("base/1M/counters.ncu-rep", "both/x.ncu-rep", "both/w.ncu-rep"):
        report(results / name)
    (results / "notes.txt").write_text("not a profile")
    said = db.cli("load", results).stderr
    assert db.lookup(FILES) == {
        "base/1M": ["counters.ncu-rep", "tree.json"],
        "base/2M": ["tree.json"],
        "both/x": ["x.json", "x.ncu-rep"],
        "other/x": ["x.json"],
        "y": ["y.json"],
        "z": ["z.json"],
        "w": ["w.ncu-rep"],
    }
    assert "tree.json + counters.ncu-rep" in said and "Skipped 1 file" in said and "1 matched exactly" in said


def test_two_trees_under_one_stem_share_the_report(db):
    db.load(JOINS / "joins.cali", JOINS / "joins.sqlite", JOINS / "joins.ncu-rep")
    assert db.lookup(FILES) == {tree: sorted([tree, "joins.ncu-rep"]) for tree in ("joins.cali", "joins.sqlite")}


def test_the_tutorials_runs_are_named_after_their_folders(public):
    names = [f"{variant}_cuda/{size}" for variant in ("base", "lambda", "raja") for size in ("1M", "2M")]
    assert public.column("SELECT run FROM runs WHERE run LIKE '%_cuda/%' ORDER BY run") == names


def test_loading_again_changes_nothing(db, tmp_path):
    tree(tmp_path / "results/a.json")
    db.load(tmp_path / "results", tag={"commit": "one"})
    before = db.path.read_bytes()
    assert db.load(tmp_path / "results") == ["results"] and db.path.read_bytes() == before
    (tmp_path / "results/a.json").touch()
    tree(tmp_path / "results/b.json", 2e-6)
    db.load(tmp_path / "results", tag={"commit": "two"})
    assert db.lookup("SELECT run, commit FROM run_columns") == {"results": "one", "b": "two"}


def test_a_rerun_is_a_new_run_without_its_stale_partner(db, tmp_path):
    files = [tree(tmp_path / "app.json"), report(tmp_path / "app.ncu-rep")]
    db.load(*files)
    report(files[1], duration_ns=900.0)
    assert db.load(*files) == db.load(*files) == ["app~2"]
    assert db.lookup(FILES) == {"app": ["app.json", "app.ncu-rep"], "app~2": ["app.ncu-rep"]}
    tree(files[0], 0.9e-6)
    db.load(*files)
    assert db.lookup("SELECT run, [duration_ns, calltree_gpu_time_s] FROM kernels") == {
        "app": [1000, 1e-6],
        "app~2": [900, 0.9e-6],
    }


def test_replace(db, tmp_path):
    db.load(report(tmp_path / "app.ncu-rep"))
    db.load(report(tmp_path / "app.ncu-rep", launches=2), replace=True)
    assert db.lookup("SELECT run, launches FROM kernels") == {"app": 2}
    assert db.one("SELECT count(*) FROM _facts.launches") == 2


def test_namesakes_from_other_folders_do_not_merge(db, tmp_path):
    db.load(tree(tmp_path / "one/app.json"))
    db.load(report(tmp_path / "two/app.ncu-rep"))
    db.load(report(tmp_path / "one/app.ncu-rep", launches=2))
    assert db.lookup("SELECT run, [launches::DOUBLE, calltree_gpu_time_s] FROM kernels") == {
        "app": [2, 1e-6],
        "app~2": [1, None],
    }


def test_a_second_look_adds_metrics_but_no_launches(db):
    looks = [DEMO / "naive.ncu-repz", FORMS / "tutorial-metrics.ncu-repz", FORMS / "raw-page.csv"]
    for run, files in (("forth", looks), ("back", looks[::-1])):
        for file in files:
            db.load(file, run=run)
    query = """SELECT ordinal, metric, value FROM launch_metrics JOIN launches USING (run, launch_id)
        WHERE run = '{}' ORDER BY ALL"""
    assert db.rows(query.format("forth")) == db.rows(query.format("back"))
    assert db.rows(
        "SELECT count(*), count(DISTINCT launch_id) FROM launch_metrics WHERE metric = 'dram__bytes.sum'"
    ) == [(78, 78)]
    assert db.lookup("SELECT run, sum(launches) FROM kernels GROUP BY 1") == {"forth": 39, "back": 39}


def test_looks_pair_by_occurrence(db, tmp_path):
    def launches(metric, values):
        return [([region], "k", {metric: value}) for region, value in values]

    first = writers.report(tmp_path / "1.ncu-rep", launches("dram__sectors.sum", [("a", 1.0), ("b", 2.0), ("a", 4.0)]))
    second = writers.report(
        tmp_path / "2.ncu-rep", launches("sm__sass_thread_inst_executed.sum", [("b", 64.0), ("a", 32.0), ("a", 128.0)])
    )
    db.load(first, second, run="r")
    assert db.column("SELECT dram_intensity FROM launch_instruction_roofline") == [1, 1, 1]


def test_a_second_report_of_other_launches_is_refused_unless_it_is_a_rank(db, tmp_path):
    db.load(report(tmp_path / "0.ncu-rep", launches=2), run="r")
    second = report(tmp_path / "1.ncu-rep", launches=3)
    with pytest.raises(perfdb.PerfdbError, match=r"--run.*--ranks.*--replace"):
        db.load(second, run="r")
    assert db.one("SELECT count(*) FROM run_files") == 1
    db.load(second, run="r", ranks=True)
    assert db.lookup("SELECT coalesce(rank, 0), count(*) FROM launches GROUP BY 1") == {0: 2, 1: 3}


def test_a_second_tree_is_refused(db):
    db.load(*NAIVE, run="r")
    with pytest.raises(perfdb.PerfdbError, match="second call tree"):
        db.load(DEMO / "tuned.cali", run="r")


def test_one_bad_file_in_a_folder_stops_only_its_run(db, tmp_path):
    shutil.copytree(DEMO, tmp_path / "results")
    (tmp_path / "results/naive.ncu-repz").write_bytes((DEMO / "naive.ncu-repz").read_bytes()[:40000])
    (tmp_path / "results/empty.cali").touch()
    for name, launches in (("clash.ncu-rep", 1), ("clash.nsight-cuprof-report", 2)):
        report(tmp_path / "results" / name, launches)
    said = db.cli("load", "results", status=1).stderr
    assert all(name in said for name in ("naive.ncu-repz", "empty.cali", "clash", "3 bad files"))
    assert db.column("SELECT run FROM runs") == ["tuned"]


def test_remove_leaves_nothing_of_the_run(db):
    db.load(DEMO, JOINS / "joins.sqlite", tag="who=me")
    before = db.rows("FROM instruction_roofline WHERE run = 'tuned' ORDER BY ALL")
    assert perfdb.remove(["n*", "joins"]) == ["naive", "joins"]
    assert db.rows("FROM instruction_roofline ORDER BY ALL") == before
    perfdb.remove(where={"who": "me"})
    tables = db.column(
        """SELECT schema_name || '.' || table_name FROM duckdb_tables()
            WHERE table_name NOT IN ('format', 'metrics', 'texts')"""
    )
    assert dict.fromkeys(tables, 0) == db.lookup(" UNION ALL ".join(f"SELECT '{t}', count(*) FROM {t}" for t in tables))


def test_runs_lists_what_differs(samples):
    listed = json.loads(samples.cli("runs", "--run", "naive", "--run", "tuned", "--format", "json").stdout)
    assert [(run["run"], run["variant"], run["launches"]) for run in listed] == [
        ("naive", "naive", 39),
        ("tuned", "tuned", 39),
    ]
    assert "steps" not in listed[0]
    metadata = samples.lookup("SELECT key, value FROM run_metadata WHERE run = 'naive'")
    assert [
        metadata[key] for key in ("device", "ncu.clock_control", "ncu.cache_control", "ncu.replay_mode", "ncu.version")
    ] == [*("NVIDIA H100 80GB HBM3", "none", "all", "kernel", "2025.3.1.0")]
