"""Runs one pass, showing the program's output and ncu's progress."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from perfdb import messages
from perfdb.collect.passes import Pass
from perfdb.errors import PerfdbError

_PROFILING = re.compile(r'==PROF== Profiling "(.*?)"')
_GRACE_S = 10  # a scheduler sends SIGKILL some 30 s after SIGTERM, and the files must be loaded by then
_LOG_EVERY_S = 10


@dataclass
class Outcome:
    status: int = 0
    interrupted: bool = False
    said: list[str] = field(default_factory=list)  # ncu's warnings and errors


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Makes SIGTERM and SIGHUP act as Ctrl-C does. In a background job SIGINT is ignored, which children would
    inherit; a handler of our own gives them the default."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(ValueError):  # only the main thread can handle signals
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                    stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield


def run_pass(one: Pass) -> Outcome:
    """Ctrl-C and SIGTERM end the pass and all that it started, after a moment to finish its file."""
    outcome = Outcome()
    try:
        # A group of its own, so that one signal reaches the launcher, the profiler and the program.
        child = subprocess.Popen(
            one.arguments,
            env=os.environ | one.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise PerfdbError(f"cannot run {one.arguments[0]}: {error.strerror}; check its name and PATH") from error
    with child:
        try:
            _follow(child, one.tool, outcome)
        except KeyboardInterrupt:
            outcome.interrupted = True
            _stop(child)
        outcome.status = child.wait()
    return outcome


def _follow(child: "subprocess.Popen[str]", tool: str, outcome: Outcome) -> None:
    launches, logged = 0, time.monotonic()
    for line in child.stdout or ():
        if found := _PROFILING.search(line):
            launches += 1
            if time.monotonic() - logged > _LOG_EVERY_S:
                last = messages.shortened(found[1], 40)
                messages.say(f"{tool} profiled {messages.counted(launches, 'launch')}, the last {last}")
                logged = time.monotonic()
        elif not line.startswith("==PROF=="):
            if line.startswith(("==ERROR==", "==WARNING==")):
                outcome.said.append(line.strip())
            sys.stderr.write(line)
    child.wait()


def _stop(child: "subprocess.Popen[str]") -> None:
    groups = {child.pid} | _process_groups(child.pid)
    # The terminal, or the pipe to a log, may be gone.
    with contextlib.suppress(OSError, subprocess.TimeoutExpired, KeyboardInterrupt):
        messages.say("Stopping; press Ctrl-C again not to wait")
        os.killpg(child.pid, signal.SIGINT)
        child.communicate(timeout=_GRACE_S)
    for group in groups:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)


def _process_groups(pid: int) -> set[int]:
    """Those of a process and its descendants, since profilers and launchers start groups of their own."""
    groups = set()
    with contextlib.suppress(OSError):
        groups.add(os.getpgid(pid))
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            groups.update(*(_process_groups(int(child)) for child in listing.read_text().split()))
    return groups
