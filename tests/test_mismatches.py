"""Files and runs that almost belong together must not yield a plausible wrong number."""

import re
import shutil

import pytest

import perfdb
from tests import writers
from tests.support import DEMO, FORMS, JOINS


def test_an_unmatched_launch_does_not_hide_a_regression(db, tmp_path):
    for run, seconds, profiled in (("a", 1.0, ["k"]), ("b", 2.0, ["k", "lost"])):
        tree = writers.caliper(tmp_path / f"{run}.json", [(["solve"], "k", seconds)])
        report = writers.report(tmp_path / f"{run}.ncu-rep", [(["solve"], k, writers.counters()) for k in profiled])
        db.load(tree, report, run=run)
    assert db.lookup("SELECT change, time_ratio FROM compare('a', 'b')") == {"slower": 2}
    assert db.lookup("SELECT kernel, clock FROM findings WHERE run = 'b'") == {"k": "calltree", "lost": "ncu"}


def test_the_gate_fails_where_only_one_side_is_timed(samples):
    with pytest.raises(perfdb.PerfdbError, match=r"not wholly timed on both sides: \(root\)"):
        perfdb.compare("naive", "full", time="ncu", threshold=500, check=True, db=samples.path)


def test_a_finding_is_not_lost_for_want_of_counters(samples):
    assert samples.column("SELECT DISTINCT findings_lost FROM compare('naive', 'set-roofline')") == [None]


def test_kernels_compare_across_spellings(db):
    db.load(JOINS / "joins.csv", run="printed")
    db.load(JOINS / "joins.ncu-rep", run="report")
    changes = db.column("SELECT change FROM compare('printed', 'report', by_kernel := true)")
    assert len(changes) == db.one("SELECT count(*) FROM kernels WHERE run = 'report'")
    assert not {"added", "missing"} & set(changes)


def test_a_report_and_its_export_are_one_rank(db, tmp_path):
    (tmp_path / "job").mkdir()
    for rank in (0, 1):
        shutil.copy(FORMS / "tutorial-metrics.ncu-repz", tmp_path / f"job/app.{rank}.ncu-repz")
        shutil.copy(FORMS / "raw-page.csv", tmp_path / f"job/app.{rank}.csv")
    db.load(tmp_path / "job", ranks=True)
    assert db.lookup("SELECT rank, count(*) FROM launches GROUP BY rank") == {0: 39, 1: 39}


@pytest.mark.parametrize("threads", range(4))  # varies which look comes first
def test_a_rate_counts_with_the_time_of_its_own_look(db, tmp_path, threads):
    looks = [
        writers.counters(1e6, 5000.0 + threads),
        {"gpu__time_duration.sum": 2e6, "dram__bytes.sum.per_second": 32e9},
    ]
    db.load(*(writers.report(tmp_path / f"{n}.ncu-rep", [(["r"], "k", m)]) for n, m in enumerate(looks)), run="both")
    assert db.one("SELECT dram_transactions FROM instruction_roofline") == pytest.approx(2e6)
    assert db.one("SELECT value FROM launch_metrics WHERE metric LIKE 'dram%'") == 32e9


def test_a_percentage_counts_with_the_time_of_its_own_look(db, tmp_path):
    slower = {
        "gpu__time_duration.sum": 2e6,
        "dram__cycles_active.avg.pct_of_peak_sustained_elapsed": 50.0,
        "dram__bytes.sum.peak_sustained": 64.0,
        "dram__cycles_elapsed.avg.per_second": 1e9,
    }
    looks = enumerate([writers.counters(1e6), slower])
    db.load(*(writers.report(tmp_path / f"{n}.ncu-rep", [(["r"], "k", m)]) for n, m in looks), run="both")
    assert db.one("SELECT dram_transactions FROM instruction_roofline") == pytest.approx(0.5 * 64 * 2e6 / 32)


def test_reports_of_other_launch_sizes_are_no_looks(db):
    with pytest.raises(perfdb.PerfdbError, match="another grid or block size"):
        db.load(FORMS / "tutorial-metrics.ncu-repz", DEMO / "tuned.ncu-repz", run="both")


def test_a_tree_of_another_build_is_pointed_out(db):
    assert "tenfold" in db.cli("load", DEMO / "naive.cali", DEMO / "tuned.ncu-repz", "--run", "mixed").stderr
    assert "tenfold" not in db.cli("load", DEMO / "naive.cali", DEMO / "naive.ncu-repz", "--run", "right").stderr


@pytest.mark.parametrize(
    ("arguments", "agree"),
    [("--size 2048 -o other.txt --seed 7", True), ("--size 1024", False), ("--input data/b.bin", False)],
)
def test_files_of_other_arguments_make_no_joint_figure(db, tmp_path, arguments, agree):
    tree = writers.caliper(
        tmp_path / "a.json", [(["r"], "k", 1e-6, 0)], cmdline="[./app,--size,2048,--input,a.bin,--seed,1]"
    )
    launches = [(["r"], "k", writers.counters())]
    db.load(tree, writers.report(tmp_path / "a.ncu-rep", launches, command_line=f"ncu --nvtx ./app {arguments}"))
    assert db.rows("SELECT gips_calltree FROM instruction_roofline") == [(pytest.approx(0.1) if agree else None,)]
    assert db.one("SELECT clock FROM findings") == ("calltree" if agree else "ncu")
    assert ("different executions" in db.cli("diagnose").stderr) != agree


def test_rajaperf_at_another_size(db, corpus):
    db.load(corpus / "rajaperf/base-2M.cali", corpus / "rajaperf/base-1M.ncu-repz", run="r")
    assert db.rows("SELECT DISTINCT gips_calltree FROM instruction_roofline") == [(None,)]
    assert "--size" in db.one("SELECT message FROM load_issues WHERE issue = 'other_execution'")


def test_a_timeline_of_other_launch_sizes(db):
    db.load(FORMS / "timeline.sqlite", DEMO / "tuned.ncu-repz", run="r")
    assert "sizes differ for rescale" in " ".join(db.column("SELECT message FROM load_issues"))
    assert db.rows("SELECT DISTINCT gips_calltree FROM instruction_roofline") == [(None,)]


@pytest.mark.parametrize("name", ["raw-page.txt", "details-page.txt", "details-page.csv", "raw-page.csv"])
def test_text_cut_inside_a_number_is_refused(db, tmp_path, name):
    whole = (FORMS / name).read_text()
    found = re.search(r"(?:Duration|gpu__time_duration.sum)\W+us\W+\d\d|\"254\.", whole)
    for end in (found.end(), found.end() - 2, len(whole.rstrip()) - 2):
        (tmp_path / name).write_text(whole[:end])
        if end == found.end() or "raw" in name:
            with pytest.raises(perfdb.PerfdbError, match="cut short"):
                db.load(tmp_path / name)
    (tmp_path / name).write_text(whole.rstrip("\n"))
    db.load(tmp_path / name)
    assert db.one("SELECT count(*) FROM launches") > 0


def test_a_filter_on_kernels_gives_no_share_of_the_run(samples):
    assert samples.column("SELECT DISTINCT pct_of_run FROM kernels WHERE run = 'two-processes'") == [None]


def test_options_after_a_path_with_spaces_count(db, tmp_path):
    command_line = 'ncu --export "my runs/a" --launch-count 1 --clock-control none ./app'
    db.load(writers.report(tmp_path / "r.ncu-rep", [(["r"], "k", writers.counters())], command_line=command_line))
    assert db.one("SELECT sampled FROM kernels") is True
    assert db.one("SELECT value FROM run_metadata WHERE key = 'ncu.clock_control'") == "none"


def test_sums_are_whole_or_null(db, tmp_path):
    excess = "derived__memory_l2_theoretical_sectors_global_excessive"
    launches = [writers.counters(**{excess: 5.0, "lts__t_sectors.sum": 1.0}), writers.counters(**{excess: 5.0})]
    db.load(writers.report(tmp_path / "r.ncu-rep", [(["r"], "k", metrics) for metrics in launches[::-1]]))
    values = db.lookup("SELECT metric, value FROM kernel_metrics")
    assert (values[excess], values["lts__t_sectors.sum"]) == (10, None)


def test_a_bandwidth_given_as_transactions_is_refused(samples):
    with pytest.raises(perfdb.PerfdbError, match="dram_bandwidth=3352"):
        perfdb.roofline("naive", ceiling="dram=3352", db=samples.path)


def test_statistics_point_out_differing_devices(samples):
    runs = ("--run", "naive", "--run", "causes")
    assert "differ in device" in samples.cli("stats", "duration_ns", *runs, "--by", "kernel").stderr
    assert "differ" not in samples.cli("stats", "duration_ns", *runs, "--by", "kernel", "--key", "device").stderr


def test_a_run_without_the_metric_is_no_differing_device(db):
    db.cli("demo")  # its timeline is from another GPU, and has no counters
    assert "differ in device" in db.cli("stats", "gpu_time_s").stderr
    assert "differ in device" not in db.cli("stats", "gips").stderr
