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
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import IO, NoReturn, TypeVar

from perfdb.errors import BadProfile

T = TypeVar("T")
_MOST_WORKERS = 8


@contextlib.contextmanager
def results_of(
    tasks: Sequence[tuple[Callable[[], T], float]],
) -> Iterator[Iterator[T | BadProfile | OSError]]:
    """Start the tasks, each given with its size, and give their results in order."""
    if sys.platform != "linux":  # elsewhere fork is absent or unsafe
        yield (_attempt(task) for task, _ in tasks)
        return
    loads = [0.0] * min(len(os.sched_getaffinity(0)), _MOST_WORKERS, len(tasks))
    owners = []
    for _, size in tasks:
        owners.append(loads.index(min(loads)))
        loads[owners[-1]] += size + 1
    pipes: list[IO[bytes]] = []
    children = []
    try:
        for worker in range(len(loads)):
            reading, writing = os.pipe()
            pipes.append(os.fdopen(reading, "rb"))
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of other threads
                children.append(os.fork())
            if children[-1] == 0:
                _work(
                    [task for (task, _), owner in zip(tasks, owners, strict=True) if owner == worker],
                    writing,
                    pipes,
                )
            os.close(writing)
        yield (_receive(pipes[owner]) for owner in owners)
    finally:
        for pipe in pipes:
            pipe.close()
        for child in children:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _attempt(task: Callable[[], T]) -> T | BadProfile | OSError:
    try:
        return task()
    except BadProfile as error:
        return BadProfile(str(error))
    except OSError as error:
        return error
    except MemoryError:
        return BadProfile("needs more memory than there is; load fewer of its metrics with --metrics")


def _work(tasks: Sequence[Callable[[], object]], descriptor: int, inherited: list[IO[bytes]]) -> NoReturn:
    try:
        gc.disable()  # parsers make millions of tuples and no cycles
        for pipe in inherited:
            pipe.close()
        with os.fdopen(descriptor, "wb") as pipe:
            for task in tasks:
                pickle.dump(_attempt(task), pipe, pickle.HIGHEST_PROTOCOL)
                pipe.flush()
    except BrokenPipeError:
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _receive(pipe: IO[bytes]) -> T | BadProfile:
    try:
        result: T = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        return BadProfile("was not read, since its parser stopped; check that there is enough memory")
    return result
