"""Times whole processes, and prints the results as a Markdown table."""

import io
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import timeit
from collections.abc import Callable
from contextlib import redirect_stderr, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

PERFDB = [sys.executable, "-m", "perfdb"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float | None
    cores: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s" + (f", {self.megabytes:,.0f} MB" if self.megabytes else "")


def measure(command: list, *, repeats: int = 3, fresh: Path | None = None, memory: bool = False) -> Cost:
    """The median of `repeats`, each without the file `fresh`. Watching memory takes time, so it has its own run."""
    costs = [_run(command, fresh, watch=memory and repeats == 1) for _ in range(repeats)]
    watched = _run(command, fresh, watch=True) if memory and repeats > 1 else costs[0]
    return Cost(statistics.median(cost.seconds for cost in costs), watched.megabytes, costs[0].cores)


def _run(command: list, fresh: Path | None, *, watch: bool) -> Cost:
    if fresh:
        fresh.unlink(missing_ok=True)
    sizes: list[int] = []
    ended = threading.Event()
    with tempfile.TemporaryFile("w+") as errors:
        before, start = os.times(), time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
        if watch:
            threading.Thread(target=_watch, args=(psutil.Process(process.pid), sizes, ended)).start()
        status = process.wait()
        seconds, after = time.perf_counter() - start, os.times()
        ended.set()
        if status:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read()}")
    busy = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(seconds, max(sizes) / 1e6 if sizes else None, busy / seconds)


def _watch(process: psutil.Process, sizes: list[int], ended: threading.Event) -> None:
    """Proportional set sizes add up over a process and its workers, with shared pages counted once."""
    pause = 0.0
    while not ended.wait(pause):
        start = time.perf_counter()
        with suppress(psutil.Error):
            sizes.append(sum(one.memory_full_info().pss for one in [process, *process.children(recursive=True)]))
        pause = 10 * (time.perf_counter() - start)


def call_time(function: Callable[[], object]) -> float:
    """The median of five calls in this process, so that the first one's imports do not count."""
    with redirect_stderr(io.StringIO()):
        return statistics.median(timeit.repeat(function, number=1, repeat=5))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def versus(work: str, ours: Cost, theirs: Cost) -> None:
    memory = f", 1/{theirs.megabytes / ours.megabytes:.1f} of the memory" if ours.megabytes and theirs.megabytes else ""
    row(work, ours, theirs, f"{theirs.seconds / ours.seconds:.1f}×{memory}")
