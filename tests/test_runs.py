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
        db.load(files, run=run)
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
    second = report(tmp_path / "1.ncu-rep", launches=3, another=1.0)
    with pytest.raises(perfdb.PerfdbError, match=r"--run.*--ranks.*--replace"):
        db.load(second, run="r")
    assert db.one("SELECT count(*) FROM run_files") == 1
    db.load(second, run="r", ranks=True)
    assert db.lookup("SELECT coalesce(rank, 0), count(*) FROM launches GROUP BY 1") == {0: 2, 1: 3}


def test_two_executions_in_one_load_are_refused(db, tmp_path):
    with pytest.raises(perfdb.PerfdbError, match="second call tree"):
        db.load(DEMO / "naive.cali", DEMO / "tuned.cali", run="r")
    with pytest.raises(perfdb.PerfdbError, match="another run"):
        db.load(report(tmp_path / "1.ncu-rep"), report(tmp_path / "2.ncu-rep", duration_ns=3000.0), run="r")


@pytest.mark.parametrize(
    "write", [lambda to, time: tree(to, time / 1e9), lambda to, time: report(to, duration_ns=time)]
)
@pytest.mark.parametrize("names", ["xxx", "xyz"], ids=["overwritten", "new files"])
def test_a_name_means_the_newest_load(db, tmp_path, write, names):
    times = "SELECT run, coalesce(duration_ns, round(calltree_gpu_time_s * 1e9)) FROM kernels"
    for number, name in enumerate(names, 1):
        assert db.load(write(tmp_path / f"{name}.out", 1000.0 * number), run="main", tag={"n": number}) == ["main"]
    assert db.lookup(times) == {"main~1": 1000, "main~2": 2000, "main": 3000}
    db.load(write(tmp_path / "again.out", 1000.0), run="main")
    assert db.lookup(times) == {"main": 1000, "main~2": 2000, "main~3": 3000}
    assert db.lookup("SELECT run, n FROM run_columns") == {"main": 1, "main~2": 2, "main~3": 3}
    assert db.one("SELECT arg_max(run, run_number) FROM runs") == "main"


def test_a_stale_partner_is_paired_on_request(db, tmp_path):
    files = [tree(tmp_path / "app.json"), report(tmp_path / "app.ncu-rep")]
    db.load(*files, run="r")
    report(files[1], duration_ns=900.0)
    assert db.load(*files, run="r") == db.load(*files, run="r") == ["r"]
    assert db.rows("SELECT run, issue FROM load_issues WHERE file NOTNULL") == [("r", "stale")]
    db.load(files[0], run="r")
    assert db.lookup(FILES) == dict.fromkeys(["r", "r~1"], ["app.json", "app.ncu-rep"])  # noqa: RUF024
    assert not db.rows("FROM load_issues WHERE file NOTNULL")


def test_replace_keeps_tags_and_ceilings(db):
    db.load(*NAIVE, run="r", tag={"site": "here", "incomplete": "true"})
    perfdb.ceilings("r", set={"dram": 93.5})
    db.load(DEMO / "tuned.cali", DEMO / "tuned.ncu-repz", run="r", replace=True)
    assert db.rows("SELECT site, variant FROM run_columns") == [("here", "tuned")]
    assert db.one("SELECT value FROM ceilings WHERE roof = 'dram'") == 93.5 and not db.rows("FROM load_issues")


@pytest.mark.parametrize(
    ("names", "runs"),
    [
        (["lora_rank8", "lora_rank16"], {"lora_rank8": [None], "lora_rank16": [None]}),
        (["r_rank1", "r_rank2", "r_rank4"], {"r_rank1": [None], "r_rank2": [None], "r_rank4": [None]}),
        (["lora_rank8.rank0", "lora_rank8.rank1", "lora_rank4.rank0"], {"lora_rank8": [0, 1], "lora_rank4": [0]}),
        (["app_rank0", "app_rank1"], {"app": [0, 1]}),
        (["app.rank1", "app.rank2"], {"app": [1, 2]}),
    ],
)
def test_which_numbers_are_ranks(db, tmp_path, names, runs):
    db.load(*[report(tmp_path / f"{name}.ncu-rep") for name in names])
    assert db.lookup("SELECT run, list(rank ORDER BY rank) FROM launches GROUP BY 1") == runs


@pytest.mark.parametrize("options", [{}, {"run": "job"}])
def test_identical_rank_files_are_several_ranks(db, tmp_path, options):
    for rank in range(3):
        db.load(report(tmp_path / f"job.rank{rank}.ncu-rep"), **options)
    assert db.lookup("SELECT run, launches FROM kernels") == {"job": 3}


@pytest.mark.parametrize("content", [None, "", '{"traceEvents": []}', "no kernels"])
def test_an_empty_or_missing_rank_marks_the_run_incomplete(db, tmp_path, content):
    files = [
        writers.program(tmp_path / f"job/t.rank{n}.json", [("r", "k", 9, 1)], rank=n, world_size=3) for n in range(3)
    ]
    if content == "no kernels":
        writers.program(files[2], [("r", "k", 9, 0)], rank=2, world_size=3)
    else:
        files[2].unlink() if content is None else files[2].write_text(content)
    said = db.cli("load", "job").stderr
    issues = db.column("SELECT message FROM load_issues WHERE run = 'job' AND incomplete")
    assert issues and all(issue in said and issue.endswith(" 2") for issue in issues)
    assert issues[0] in db.cli("compare", "job", "job", "--check", status=1).stderr
    assert issues[0] in perfdb.report().read_text(encoding="utf-8")
    writers.program(files[2], [("r", "k", 9, 1)], rank=2, world_size=3)
    assert content == "no kernels" or (db.load("job") == ["job"] and not db.rows("FROM load_issues"))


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
            WHERE table_name NOT IN ('format', 'metrics', 'metric_rules', 'texts')"""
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
