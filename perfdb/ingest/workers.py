"""Runs parsers in forked processes, while this one starts DuckDB and stores what they have finished.

`multiprocessing` pools would outlive a killed parent, and need a `__main__` guard in users' scripts.
These workers end when their pipe does.
"""

import contextlib
import gc
import os
import pickle
import signal
import socket
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import IO, NoReturn

from perfdb.errors import BadProfile, PerfdbError
from perfdb.ingest.contents import Contents
from perfdb.loaders.formats import Part, profiles_of

Advance = Callable[[float], object]
Outcome = Contents | PerfdbError | OSError
_MOST_WORKERS = 8


def cores() -> int:
    return min(len(os.sched_getaffinity(0)), _MOST_WORKERS) if sys.platform == "linux" else 1


@contextlib.contextmanager
def results_of(tasks: Sequence[tuple[Part, float]], advance: Advance) -> Iterator[Iterator[Outcome]]:
    """Start the tasks, each given with its share of the work, and give their results in order."""
    if sys.platform != "linux":  # elsewhere fork is absent or unsafe
        yield (_attempt(*task, advance) for task in tasks)
        return
    workers: list[_Worker] = []
    workers += (_Worker(workers) for _ in range(min(cores(), len(tasks))))
    owners = []
    for task, size in tasks:
        owners.append(min(workers, key=lambda worker: worker.load))
        owners[-1].tasks.append((task, size))
        owners[-1].load += size + 1e-9
    try:
        for worker in workers:
            worker.start()
        yield (owner.receive(advance) for owner in owners)
    finally:
        for worker in workers:
            worker.stop()


def as_failure(error: Exception) -> PerfdbError | OSError:
    """Whatever a parser raises costs its own file only."""
    if isinstance(error, PerfdbError | OSError):
        return error
    if isinstance(error, MemoryError):
        return BadProfile("needs more memory than there is; load fewer of its metrics with --metrics")
    return BadProfile(f"could not be read ({error!r}); if it is sound, please report this as a fault in perfdb")


def _attempt(task: Part, share: float, advance: Advance) -> Outcome:
    contents, done = Contents(), 0.0
    try:
        for part in profiles_of(task):
            contents.add(part)
            if part.progress > done:
                advance(share * (part.progress - done))
                done = part.progress
    except Exception as error:
        return as_failure(error)
    advance(share * (1 - done))
    return contents


class _Worker:
    """Sends its progress and results through a pipe, and the files that hold large results through a socket."""

    def __init__(self, everyone: "list[_Worker]") -> None:
        self.tasks: deque[tuple[Part, float]] = deque()
        self.load = 0.0
        self._everyone = everyone
        self._ends: tuple[IO[bytes], socket.socket] | None = None
        self._pid = 0

    def start(self) -> None:
        (reading, writing), (ours, theirs) = os.pipe(), socket.socketpair()
        self._ends = os.fdopen(reading, "rb"), ours
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of other threads
            self._pid = os.fork()
        if self._pid == 0:
            self._work(writing, theirs)
        os.close(writing)
        theirs.close()

    def receive(self, advance: Advance) -> Outcome:
        if self._ends is None:  # the last task killed its process
            self.start()
        assert self._ends
        pipe, side = self._ends
        self.tasks.popleft()
        try:
            while isinstance(message := pickle.load(pipe), float):
                advance(message)
        except (EOFError, pickle.UnpicklingError):
            self.stop()
            return BadProfile("was not read, since its parser stopped; check that there is enough memory")
        result: Outcome = message[0]
        if isinstance(result, Contents) and message[1]:
            result.spools = [os.fdopen(descriptor, "r+b") for descriptor in socket.recv_fds(side, 1, message[1])[1]]
        return result

    def stop(self) -> None:
        for end in self._ends or ():
            end.close()
        if self._pid:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)
        self._ends, self._pid = None, 0

    def _work(self, descriptor: int, side: socket.socket) -> NoReturn:
        def send(message: object) -> None:
            pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
            pipe.flush()

        try:
            gc.disable()  # parsers make millions of tuples and no cycles
            for end in (end for worker in self._everyone for end in worker._ends or ()):
                end.close()
            with os.fdopen(descriptor, "wb") as pipe:
                for task in self.tasks:
                    result, spools = _attempt(*task, send), []
                    if isinstance(result, Contents) and result.spools:
                        spools, result.spools = result.spools, []
                        socket.send_fds(side, [b"."], [spool.fileno() for spool in spools])
                    send((result, len(spools)))
        finally:
            os._exit(0)
