"""Runs parsers in forked processes, while this one starts DuckDB and stores what they have finished.

`multiprocessing` pools would outlive a killed parent, and need a `__main__` guard in users' scripts.
These workers end when their pipe does.
"""

import contextlib
import gc
import os
import pickle
import signal
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Generic, NoReturn, TypeVar

from perfdb.errors import BadProfile

T = TypeVar("T")
_MOST_WORKERS = 8


@contextlib.contextmanager
def results_of(tasks: Sequence[tuple[Callable[[], T], float]]) -> Iterator[Iterator[T | BadProfile | OSError]]:
    """Start the tasks, each given with its size, and give their results in order."""
    if sys.platform != "linux":  # elsewhere fork is absent or unsafe
        yield (_attempt(task) for task, _ in tasks)
        return
    workers: list[_Worker[T]] = []
    workers += (_Worker(workers) for _ in range(min(len(os.sched_getaffinity(0)), _MOST_WORKERS, len(tasks))))
    owners = []
    for task, size in tasks:
        owners.append(min(workers, key=lambda worker: worker.load))
        owners[-1].tasks.append(task)
        owners[-1].load += size + 1
    try:
        for worker in workers:
            worker.start()
        yield (owner.receive() for owner in owners)
    finally:
        for worker in workers:
            worker.stop()


def as_failure(error: Exception) -> BadProfile | OSError:
    """Whatever a parser raises costs its own file only."""
    if isinstance(error, BadProfile | OSError):
        return error
    if isinstance(error, MemoryError):
        return BadProfile("needs more memory than there is; load fewer of its metrics with --metrics")
    return BadProfile(f"could not be read ({error!r}); if it is sound, please report this as a fault in perfdb")


def _attempt(task: Callable[[], T]) -> T | BadProfile | OSError:
    try:
        return task()
    except Exception as error:
        return as_failure(error)


class _Worker(Generic[T]):
    def __init__(self, everyone: "list[_Worker[T]]") -> None:
        self.tasks: deque[Callable[[], T]] = deque()
        self.load = 0.0
        self._everyone = everyone
        self._pipe: IO[bytes] | None = None
        self._pid = 0

    def start(self) -> None:
        reading, writing = os.pipe()
        self._pipe = os.fdopen(reading, "rb")
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of other threads
            self._pid = os.fork()
        if self._pid == 0:
            self._work(writing)
        os.close(writing)

    def receive(self) -> T | BadProfile:
        if self._pipe is None:  # the last task killed its process
            self.start()
        assert self._pipe
        self.tasks.popleft()
        try:
            result: T = pickle.load(self._pipe)
        except (EOFError, pickle.UnpicklingError):
            self.stop()
            return BadProfile("was not read, since its parser stopped; check that there is enough memory")
        return result

    def stop(self) -> None:
        if self._pipe:
            self._pipe.close()
        if self._pid:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)
        self._pipe, self._pid = None, 0

    def _work(self, descriptor: int) -> NoReturn:
        try:
            gc.disable()  # parsers make millions of tuples and no cycles
            for worker in self._everyone:
                if worker._pipe:
                    worker._pipe.close()
            with os.fdopen(descriptor, "wb") as pipe:
                for task in self.tasks:
                    pickle.dump(_attempt(task), pipe, pickle.HIGHEST_PROTOCOL)
                    pipe.flush()
        finally:
            os._exit(0)
