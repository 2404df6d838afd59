"""Closing any descriptor of a file drops all the process's POSIX locks on it, so an open database is never reopened."""

import contextlib
import os
from pathlib import Path

FileId = tuple[int, int]


def file_id(path: Path) -> FileId:
    status = path.stat()
    return status.st_dev, status.st_ino


def open_databases() -> set[FileId]:
    """The DuckDB files that this process has open, known through the descriptors that it already has."""
    found = set()
    with contextlib.suppress(OSError):  # a system without /dev/fd has no POSIX locks either
        for entry in list(Path("/dev/fd").iterdir()):
            with contextlib.suppress(OSError):
                status = os.fstat(int(entry.name))
                if status.st_size and os.pread(int(entry.name), 4, 8) == b"DUCK":
                    found.add((status.st_dev, status.st_ino))
    return found
