"""Profile a program, load the result and diagnose it.

Example: perfdb profile --run baseline -- ./app input.dat
"""

import mmap
import os
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from perfdb import messages
from perfdb.collect import failures
from perfdb.collect.metrics import is_offered, offered_metrics, wanted_metrics
from perfdb.collect.passes import BUDGET, CENSUS_LAUNCHES, REPORT_SUFFIXES, TREE_SUFFIXES, Job
from perfdb.collect.running import interruptible, run_pass
from perfdb.collect.script import STAMP, batch_script
from perfdb.commands import options, profile_sample
from perfdb.commands.load import load
from perfdb.commands.options import OUTPUT, Cli, Db, PathLike, RunName, Tags, as_is, pairs
from perfdb.errors import PerfdbError, UsageError
from perfdb.loaders.formats import LINES_SUFFIX
from perfdb.loaders.ncu.options import HARMLESS, spelled_out
from perfdb.storage import database
from perfdb.storage.location import locate


@options.command(as_is)
def profile(
    command: Annotated[str | Sequence[str], Cli("The program and its arguments.", "-- COMMAND...", (), kind=list[str])],
    *,
    run: RunName = None,
    tag: Tags = None,
    purpose: Annotated[
        Literal["instruction", "flop", "diagnose"] | None,
        Cli("Collect only for one roofline, or the diagnosis. Default: for all.", flags=("--for",)),
    ] = None,
    calltree: Annotated[Literal["auto", "caliper", "nsys", "none"], Cli("The tool for the call-tree pass.")] = "auto",
    launcher: Annotated[str | None, Cli("What starts each pass, such as 'srun -n1'.", "TEXT")] = None,
    ncu_args: Annotated[str | None, Cli("More options for ncu.", "TEXT")] = None,
    all_launches: Annotated[bool, Cli("Profile every launch, however many.")] = False,
    budget: Annotated[int, Cli("Profile at most this many launches.", "N")] = BUDGET,
    lines: Annotated[int, Cli("Collect source lines for this many kernels.", "N")] = 3,
    output: Annotated[PathLike, Cli("Where the raw files are kept.", "FOLDER", OUTPUT)] = "perfdb-profiles",
    dry_run: Annotated[bool, Cli("Print a script for a batch job; needs no GPU.")] = False,
    db: Db = None,
) -> str:
    """Profile a program, load the files, and return the run's name. A `dry_run` returns a shell script instead."""
    words = _words(command, "the command") if isinstance(command, str) else list(command)
    if not words:
        raise UsageError("give the program to profile after --")
    tags = pairs(tag, "--tag")
    name = _program_name(words) if run is None else run
    if not name.strip():
        raise UsageError("--run needs a name")
    if budget < 1 or lines < 0:
        raise UsageError("--budget takes a number from 1 up, and --lines from 0")
    stamp = STAMP if dry_run else f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
    folder = Path(output).expanduser().absolute() / "-".join([re.sub(r"[^\w.=+-]+", "_", name)[:50], stamp])
    job = Job(
        words,
        str(folder / "profile"),
        _words(launcher, "--launcher"),
        list(spelled_out(_words(ncu_args, "--ncu-args"))),
        all_launches,
        budget,
    )
    if calltree == "auto" and any(map(_uses_caliper, words[:4])):
        calltree = "caliper"
    if calltree == "caliper" and "%" in job.stem:
        raise UsageError(f"Caliper cannot write into {folder.parent}, since it expands %; choose another with -o")
    if dry_run:
        options = [
            f"--run={name}",
            "--new",
            f"--db={locate(db).absolute()}",
            *(f"--tag={key}={value}" for key, value in tags.items()),
        ]
        return batch_script(job, calltree, wanted_metrics(purpose, None)[0], options + ["--ranks"] * bool(launcher))

    if not job.launcher and not shutil.which("ncu"):
        raise PerfdbError("ncu is not on PATH; install Nsight Compute, or load your cluster's CUDA module")
    if not job.launcher and not shutil.which(words[0]):
        raise PerfdbError(f"{words[0]} is not a program on PATH; give its path, as in ./{Path(words[0]).name}")
    database.check_usable(db)
    with interruptible():
        metrics = _checked_metrics(job, purpose)
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise PerfdbError(f"cannot create {folder}: {error.strerror}; choose another with -o") from error
    launches: list[profile_sample.Launch] = []
    try:
        with interruptible():
            problem = _tree_pass(job, calltree) or _choose_launches(job, launches) or _counter_pass(job, metrics)
    finally:
        if not any(folder.iterdir()):
            folder.rmdir()
    finished = sorted(path for path in folder.glob("*") if path.suffix in TREE_SUFFIXES + REPORT_SUFFIXES)
    if problem and finished:
        messages.say(f"Loading what was finished, from {folder}")
        _load_quietly(finished, name, tags | {"incomplete": "true"}, bool(launcher), db)
    if problem:
        raise problem
    messages.say(f"Kept the raw files in {folder}")
    stored: str = load(finished, run=name, new=True, tag=tags, ranks=bool(launcher), db=db)[0]
    _lines_pass(job, profile_sample.worth_lines(db, stored, lines), launches, stored, db)
    return stored


def _words(text: str | None, what: str) -> list[str]:
    try:
        return shlex.split(text or "")
    except ValueError as error:
        raise UsageError(f"{what} cannot be split into words: {error}") from error


def _program_name(words: list[str]) -> str:
    scripts = [word for word in words[1:] if word.endswith((".py", ".jl", ".sh"))]
    return Path((scripts or words)[0]).stem or "run"


def _uses_caliper(word: str) -> bool:
    """Whether this is a program that is linked with Caliper, statically or not."""
    program = shutil.which(word)
    try:
        with (
            Path(program or "").open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            return any(content.find(mark) >= 0 for mark in (b"libcaliper", b"cuda-activity-profile"))
    except (OSError, ValueError):
        return False


def _checked_metrics(job: Job, purpose: str | None) -> list[str]:
    try:
        query = [*job.launcher, "ncu", "--query-metrics"]
        done = subprocess.run(
            query, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        raise PerfdbError(f"cannot run {query[0]}: {error.strerror}; check --launcher") from error
    offered = offered_metrics(done.stdout)
    if not offered:
        said = (done.stdout + done.stderr).strip().splitlines()
        known = failures.explain([line for line in said if line.startswith("==")], 0)
        raise PerfdbError(
            known or f"ncu finds no GPU to profile ({said[-1] if said else 'no message'}); run this on a GPU node"
        )
    if unknown := [name for name in job.extra_metrics if not is_offered(name, offered)]:
        raise PerfdbError(f"this GPU has no metric {messages.listed(unknown)}; `ncu --query-metrics` lists its own")
    metrics, lacking = wanted_metrics(purpose, offered)
    if lacking:
        messages.say(f"This GPU or ncu does not offer {messages.listed(lacking)}; what needs them will be unknown")
    return metrics


def _tree_pass(job: Job, calltree: str) -> BaseException | None:
    """Returns what should end the command, once the finished files are safe."""
    if calltree == "none" or (calltree == "auto" and not shutil.which("nsys")):
        messages.say("No call-tree pass: launches will be placed by their NVTX ranges")
        return None
    one = job.caliper() if calltree == "caliper" else job.nsys()
    messages.say(f"Timing the call tree with {one.tool}")
    outcome = run_pass(one)
    written = [path for path in Path(job.stem).parent.iterdir() if path.suffix in TREE_SUFFIXES]
    if outcome.interrupted:
        return KeyboardInterrupt()
    # nsys passes the program's status on, so it is nsys that failed only if it also wrote nothing.
    if outcome.status and (written or calltree != "auto"):
        return PerfdbError(
            f"the program failed with status {outcome.status} under {one.tool}; check that it runs on its own"
        )
    if not written:
        messages.say(f"{one.tool} wrote no profile; going on without a call tree, since NVTX ranges suffice")
    return None


def _choose_launches(job: Job, launches: list[profile_sample.Launch]) -> BaseException | None:
    """From the timeline, or else from a census. If neither can be had, the job keeps its first few of each kernel."""
    if not job.is_sampled:
        return None
    folder = Path(job.stem).parent
    is_filtered = any(option.name not in HARMLESS | {"--profile-from-start"} for option in job.ncu_options)
    records = [] if is_filtered else sorted(folder.glob("*.sqlite"))
    try:
        if not records:
            messages.say("Listing the launches with ncu")
            (folder / "census").mkdir()
            if run_pass(job.census()).interrupted:
                return KeyboardInterrupt()
            records = sorted((folder / "census").iterdir())
        launches += profile_sample.launches_in(records[0]) if records else []
    except PerfdbError:
        return None
    finally:
        shutil.rmtree(folder / "census", ignore_errors=True)
    if 0 < len(launches) <= min(job.budget, CENSUS_LAUNCHES - 1):
        job.all_launches = True
    elif launches:
        job.invocations = profile_sample.invocations(launches, job.budget)
    return None


def _counter_pass(job: Job, metrics: list[str]) -> BaseException | None:
    sample = f", for up to {job.budget} launches (--budget, --all-launches)" * job.is_sampled
    messages.say(f"Collecting {len(metrics)} metrics with ncu{sample}")
    outcome = run_pass(job.ncu(metrics))
    if outcome.interrupted:
        return KeyboardInterrupt()
    problem = failures.explain(outcome.said, outcome.status)
    if any(path.suffix in REPORT_SUFFIXES for path in Path(job.stem).parent.iterdir()):
        return PerfdbError(problem) if problem and outcome.status else None
    return PerfdbError(problem or "ncu wrote no report; check that the program launches kernels")


def _lines_pass(job: Job, places: dict[int, str], launches: list[profile_sample.Launch], run: str, db: Db) -> None:
    """The run is whole without it, so a failure is only reported."""
    if not places or "--replay-mode" in {option.name for option in job.ncu_options}:
        return
    kernels = sorted(set(places.values()))
    numbers = {number for *both, place, nth in launches if place in places and nth == 1 for number in both}
    messages.say(f"Collecting source lines for {messages.listed(kernels)} (--lines 0 for none)")
    with interruptible():
        if run_pass(job.lines(kernels, sorted(numbers) or [1])).interrupted:
            raise KeyboardInterrupt
    try:
        if written := sorted(Path(job.stem).parent.glob(f"*{LINES_SUFFIX}.ncu-rep*")):
            load(written, run=run, ranks=bool(job.launcher), db=db)
    except PerfdbError as error:
        messages.say(f"Not loaded: {error}")


def _load_quietly(paths: list[Path], name: str, tags: dict[str, str], ranks: bool, db: Db) -> None:
    """The failure that matters is the one that ended the pass."""
    stored: list[str] = []
    for path in paths:
        try:
            run = stored[0] if stored else name
            stored = load(path, run=run, new=not stored, tag=tags, ranks=ranks, partial=True, db=db)
        except PerfdbError as error:
            messages.say(f"Not loaded: {error}")
