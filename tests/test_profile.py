"""`perfdb profile` without a GPU: the commands that it builds, and what it makes of recorded outputs."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import perfdb
from perfdb.commands import profile_sample
from tests.support import DEMO, FORMS, PERFDB, SAMPLES, cli
from tests.writers import program

# Stands in for ncu, nsys and the program: records how it was called, and plays back recorded files and lines.
TOOL = f"""#!{sys.executable}
import json, os, re, shutil, sys, time
tool, arguments = os.path.basename(sys.argv[0]), sys.argv[1:]
if "--query-metrics" in arguments:
    sys.exit(print(open({str(SAMPLES / "ncu-output/query-metrics.txt")!r}).read()))
with open("calls", "a") as calls:
    caliper = {{k: v for k, v in os.environ.items() if k.startswith("CALI")}}
    print(json.dumps([tool, arguments, caliper, os.getpid()]), file=calls)
play = json.loads(os.environ.get("PLAY", "{{}}")).get(tool, {{}})
if play.get("writes", True):
    if tool == "ncu":
        shutil.copy({str(DEMO / "naive.ncu-repz")!r}, arguments[arguments.index("--export") + 1] + ".ncu-rep")
    elif tool == "nsys":
        stem = next(a[9:] for a in arguments if a.startswith("--output="))
        shutil.copy({str(FORMS / "timeline.sqlite")!r}, stem + ".sqlite")
    else:
        shutil.copy({str(DEMO / "naive.cali")!r}, re.search('output="(.*)"', os.environ["CALI_CONFIG"])[1])
try:
    print(play.get("says", '==PROF== Profiling "triad" - 0: 0%....50%....100% - 9 passes'), flush=True)
    time.sleep(play.get("hangs", 0))
except KeyboardInterrupt:
    open("asked-to-stop", "w")
sys.exit(play.get("status", 0))
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}:/usr/bin:/bin")
    (folder / "perfdb").write_text(f'#!/bin/sh\nexec {sys.executable} -m perfdb "$@"\n')
    (folder / "perfdb").chmod(0o755)

    def put(*tools, **play):
        for tool in tools:
            (folder / tool).write_text(TOOL + "# libcaliper.so" * (tool == "annotated"))
            (folder / tool).chmod(0o755)
        monkeypatch.setenv("PLAY", json.dumps(play))

    return put


def calls(*, for_lines=False):
    made = [json.loads(line) for line in Path("calls").read_text().splitlines()]
    return [call for call in made if ("SourceCounters" in call[1]) == for_lines]


def option(arguments, name):
    assert arguments.count(name) == 1
    return arguments[arguments.index(name) + 1]


def test_a_caliper_program(install, db, tmp_path):
    install("ncu", "nsys", "annotated")
    done = cli(
        "profile", "--run", "r", "--tag", "a=b", "--ncu-args", "--clock-control none", "--", "annotated", "-n", "1 2"
    )
    (program, arguments, settings, _), (_, census, _, _), (tool, ncu, forwarding, _) = calls()
    assert option(census, "--metrics") == "gpu__time_duration.sum"
    assert (program, arguments, tool) == ("annotated", ["-n", "1 2"], "ncu")
    assert settings["CALI_CONFIG"].startswith("cuda-activity-profile") and forwarding["CALI_SERVICES_ENABLE"] == "nvtx"
    assert "--nvtx" in ncu and ncu[-3:] == ["annotated", "-n", "1 2"]
    assert "--kernel-id" not in ncu and option(ncu, "--clock-control") == "none"  # all its launches fit the budget
    assert option(ncu, "--kernel-name") == "regex:^(?!.*nccl)"
    assert "small_grid" in done.stdout and db.rows("SELECT run, a FROM run_columns") == [("r", "b")]
    ((_, lines, _, _),) = calls(for_lines=True)
    best = db.one("SELECT kernel FROM findings WHERE rank = 1")
    assert best in option(lines, "--kernel-id") and option(lines, "--kernel-id").split(":")[3].count("|") == 2
    assert len(list(tmp_path.glob("perfdb-profiles/r-*/*"))) == 3
    assert perfdb.profile("annotated", run="r") == "r" and db.column("SELECT run FROM runs ORDER BY run_number") == [
        "r~1",
        "r",
    ]


@pytest.mark.parametrize(
    ("tools", "play", "tree"),
    [(["nsys"], {}, "nsys-sqlite"), (["nsys"], {"writes": False, "status": 1}, None), ([], {}, None)],
)
def test_nsys_is_used_if_it_works(install, db, tools, play, tree):
    install("ncu", *tools, nsys=play)
    perfdb.profile(["true"], all_launches=True)
    assert db.rows("SELECT calltree_format, reports FROM runs") == [(tree, 1)]
    assert "--kernel-id" not in calls()[-1][1]


def test_the_metrics_are_those_of_the_views_that_the_chip_offers(install, db):
    install("ncu")
    lists = {}
    for purpose in (None, "instruction", "flop"):
        perfdb.profile("true", purpose=purpose, ncu_args="--metrics sm__cycles_active.max")
        lists[purpose] = set(option(calls()[-1][1], "--metrics").split(","))
    needed = db.column("SELECT metric FROM formula_inputs WHERE preference = 1 AND needed_by IS NOT NULL")
    tensor = "sm__ops_path_tensor_src_bf16_dst_fp32.sum"
    assert {*needed, tensor, "sm__cycles_active.max"} <= lists[None] > lists["instruction"] | lists["flop"]
    assert tensor in lists["flop"] - lists["instruction"]
    assert not any("ffma2" in name for name in lists[None])
    with pytest.raises(perfdb.PerfdbError, match=r"no metric nope__x\.sum"):
        perfdb.profile("true", ncu_args="--metrics nope__x.sum")


@pytest.mark.parametrize(
    ("given", "kernel_id"),
    [
        ("-k triad", "::triad:"),
        ("-k regex:ns::f", "::regex:ns..f:"),
        ("-f -kgemm", "::gemm:"),
        ("-k ns::f", "::regex:^ns..f$:"),
        ("--kernel-name=regex:(?:a|b)", "::regex:(a|b):"),
        ("-c 10", None),
        ("--replay-mode app-range", None),
    ],
)
def test_sampling_gives_way_to_the_users_filters(install, given, kernel_id):
    install("ncu")
    perfdb.profile("true", ncu_args=given, budget=30, lines=0)
    ncu = calls()[-1][1]
    assert (option(ncu, "--kernel-id").rpartition("^(")[0] if "--kernel-id" in ncu else None) == kernel_id
    assert not (kernel_id and "--kernel-name" in ncu) and ncu.count("--force-overwrite") == 1


@pytest.mark.parametrize(
    ("says", "status", "message"),
    [
        (
            "==ERROR== ERR_NVGPUCTRPERM - The user does not have permission to access NVIDIA GPU Performance Counters",
            1,
            "may not read",
        ),
        ("==ERROR== Profiling failed because a driver resource was unavailable.", 9, "dcgmi profile --pause"),
        ("==WARNING== No kernels were profiled.", 0, "launched no kernels"),
        ("==ERROR== The application returned an error code (3).", 3, "the program failed"),
    ],
)
def test_failures_in_plain_words(install, db, says, status, message):
    install("ncu", ncu={"says": says, "status": status, "writes": False})
    assert message in cli("profile", "--", "true", status=1).stderr.splitlines()[-1]
    assert not db.path.exists()


def test_no_ncu_and_a_failing_program(install):
    with pytest.raises(perfdb.PerfdbError, match="ncu is not on PATH"):
        perfdb.profile("true")
    install("ncu", "annotated", annotated={"status": 3, "writes": False})
    with pytest.raises(perfdb.PerfdbError, match="failed with status 3"):
        perfdb.profile("annotated")
    assert len(calls()) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_children_and_keeps_what_was_finished(install, db, number):
    def as_a_background_job():
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    install("ncu", "annotated", ncu={"says": "started", "hangs": 600})
    with subprocess.Popen(
        [*PERFDB, "profile", "--all-launches", "--", "annotated"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=as_a_background_job,
    ) as running:
        assert "started\n" in iter(running.stderr.readline, "")
        running.send_signal(number)
        running.communicate(timeout=60)
    assert running.returncode == 130 and Path("asked-to-stop").exists()
    with pytest.raises(ProcessLookupError):
        os.kill(calls()[-1][3], 0)
    assert db.rows("SELECT DISTINCT sampled, calltree_gpu_time_s > 0, gips_calltree FROM instruction_roofline") == [
        (True, True, None)
    ]


def test_a_dry_run_needs_no_tools_and_its_script_runs(install, db, tmp_path):
    words = ["true", "it's $HOME; `x`", "*", ""]
    script = cli("profile", "--dry-run", "--run", "a b", "--tag", "x=$y", "-o", "odd 'dir", "--", *words).stdout
    assert list(tmp_path.iterdir()) == [tmp_path / "bin"]
    install("ncu", "nsys")
    subprocess.run(["sh", "-c", script], check=True)
    assert [(tool, arguments[-4:]) for tool, arguments, *_ in calls()] == [("nsys", words), ("ncu", words)]
    assert db.rows("SELECT run, x, calltree_format FROM run_columns JOIN runs USING (run)") == [
        ("a b", "$y", "nsys-sqlite")
    ]


def test_each_submission_of_a_script_is_a_run_of_its_own(install, db):
    install("ncu")
    small, large = (perfdb.profile("true", tag={"size": size}, launcher="env", dry_run=True) for size in "18")
    for script in (small, large, large):
        subprocess.run(["sh", "-c", script], check=True)
    query = "SELECT run, size, count(*) FROM run_columns JOIN launches USING (run) GROUP BY ALL ORDER BY run"
    expected = [("true", 8, 39), ("true~1", 1, 39), ("true~2", 8, 39)]
    assert db.rows(query) == expected
    assert len(list(Path("perfdb-profiles").iterdir())) == 3


def test_loading_a_scripts_files_twice_makes_one_run(db):
    assert [db.load(DEMO / "naive.cali", run="r", new=True) for _ in range(2)] == [["r"], ["r"]]


@pytest.mark.parametrize("mistake", [{"run": " "}, {"ncu_args": "-fo mine"}, {"db": "bin/perfdb/x.duckdb"}])
def test_mistakes_are_found_before_the_first_pass(install, mistake):
    install("ncu")
    with pytest.raises(perfdb.PerfdbError):
        perfdb.profile("true", **mistake)
    assert not Path("calls").exists()


def test_a_launcher_starts_each_pass_and_ranks_get_their_own_files():
    script = perfdb.profile("./app", launcher="srun -n2", calltree="caliper", dry_run=True)
    assert "srun -n2 sh -c" in script and "srun -n2 ncu " in script and ".rank%q{SLURM_PROCID}" in script


def test_a_sample_reaches_a_kernel_in_a_later_region(tmp_path):
    work = [("warm up", "k(int)", 1, 500), ("solve", "k(int)", 50, 500), ("solve", "ncclKernel(int)", 9, 500)]
    launches = profile_sample.launches_in(program(tmp_path / "t.json", work))
    assert profile_sample.invocations(launches, 2) == [1, 501]
    assert profile_sample.invocations(launches, 1) == [501]


def test_each_rank_gets_a_caliper_file_of_its_own(install, db, monkeypatch):
    install("ncu", "annotated")
    launcher = Path("bin/srun")
    launcher.write_text('#!/bin/sh\nfor rank in 0 1; do SLURM_PROCID=$rank "$@"; done\n')
    launcher.chmod(0o755)
    script = perfdb.profile("annotated", launcher="srun", dry_run=True)
    subprocess.run(["sh", "-c", script], check=True)
    assert db.column("SELECT rank FROM run_files WHERE role = 'tree' ORDER BY rank") == [0, 1]


def test_a_dry_run_asks_for_dram_by_a_pattern_that_always_matches():
    (line,) = (line for line in perfdb.profile("true", dry_run=True).splitlines() if " ncu " in line)
    names, _, pattern = option(shlex.split(line), "--metrics").partition("regex:")
    assert "dram" not in names and "regex:" not in pattern
    assert re.search(pattern, "dram__sectors.sum") and re.search(pattern, "gpu__time_duration.sum")


def test_both_passes_leave_out_what_follows_a_profiler_stop(db, tmp_path):
    timeline = Path(shutil.copy(SAMPLES / "windows.sqlite", tmp_path))
    assert "PERFDB_PROFILER_WINDOWS=1" in perfdb.profile("true", ncu_args="--profile-from-start off", dry_run=True)
    db.load(timeline)
    # In each of its two windows the program launches seven small kernels, then three large ones in the second.
    assert db.lookup("SELECT region, count(*) FROM timeline_kernels GROUP BY 1") == {"early": 7, "late": 10}
    assert "page_migration" in db.column("SELECT finding FROM findings")
