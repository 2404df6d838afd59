"""Opens the database file, taking turns with the other processes that want it."""

import contextlib
import os
import random
import re
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.errors import DatabaseError, UsageError
from perfdb.storage.open_files import FileId, file_id, open_databases

DEFAULT_WAIT_S = 300
CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "storage_compatibility_version": "v1.4.0",
    "autoinstall_known_extensions": False,  # clusters are offline, and no command may reach out
    "checkpoint_threshold": "1KB",  # closing would checkpoint anyway, so writing a log first only costs time
}
_HOLDER = re.compile(r"(?:held in|already open in)\s+(.*?\(PID \d+\))", re.DOTALL)
_NO_LOCKS = re.compile(r"locks are not supported|No locks available|not implemented|not supported", re.IGNORECASE)
_CLAIM_LASTS_S = 2
_opened_here: list[FileId] = []


@contextlib.contextmanager
def opened(path: Path, *, read_only: bool) -> Iterator[DuckDBPyConnection]:
    if not path.exists():
        raise DatabaseError(f"{path} does not exist; run `perfdb load` first, or name a database with --db")
    identity = file_id(path)
    if identity not in _opened_here and identity in open_databases():
        raise DatabaseError(f"{path} is open elsewhere in this process; close that connection first")
    claim = _Claim(path)
    if read_only and identity not in _opened_here:
        claim.give_way()
    try:
        connection = _connect(path, claim, read_only=read_only)
    finally:
        claim.withdraw()
    _opened_here.append(identity)
    try:
        with connection:
            yield connection
    finally:
        _opened_here.remove(identity)


class _Claim:
    """Overlapping readers would hold the lock for ever, so a writer that waits for them keeps a file fresh."""

    def __init__(self, database: Path) -> None:
        database = database.resolve()
        self._file = database.with_name(f".{database.name}.waiting")
        self._is_ours = False

    def renew(self) -> None:
        with contextlib.suppress(OSError):
            self._file.touch()
            self._is_ours = True

    def withdraw(self) -> None:
        if self._is_ours:
            with contextlib.suppress(OSError):
                self._file.unlink()

    def give_way(self) -> None:
        """Not for ever: the writer may be waiting for a notebook, beside which others can read."""
        deadline = time.monotonic() + min(_wait_s(), 10)
        with contextlib.suppress(OSError):
            while abs(time.time() - self._file.stat().st_mtime) < _CLAIM_LASTS_S and time.monotonic() < deadline:
                time.sleep(0.05)


def _connect(path: Path, claim: _Claim, *, read_only: bool) -> DuckDBPyConnection:
    deadline, pause, waiting = time.monotonic() + _wait_s(), 0.02, False
    while True:
        try:
            return duckdb.connect(path.absolute(), read_only=read_only, config=CONFIG)
        except duckdb.ConnectionException as error:
            raise DatabaseError(f"{path} is open elsewhere in this process; close that connection first") from error
        except duckdb.Error as error:
            holder = _holder(path, error)
            if time.monotonic() >= deadline:
                raise DatabaseError(
                    f"{path} is still held by {holder} after {_wait_s():g} s; "
                    "close it there, or wait longer by setting PERFDB_WAIT"
                ) from error
            if not waiting:
                messages.say(f"{path} is held by {holder}; waiting up to {_wait_s():g} s")
            waiting, pause = True, min(pause * 1.5, 1.0)
            if "in read-only mode" in str(error):  # only readers hold it, and the gaps between them are short
                claim.renew()
                pause = 0.01
        time.sleep(pause * random.uniform(0.5, 1.5))


def _holder(path: Path, error: duckdb.Error) -> str:
    """Who has the lock, if that is what went wrong."""
    said = str(error).replace(str(path.absolute()), "it")
    if held := _HOLDER.search(said):
        return held[1]
    if "lock" in said.lower() and _NO_LOCKS.search(said):
        raise DatabaseError(
            f"{path} is on a file system without locks; put it on a local disk with --db, "
            "or have the file system mounted with flock"
        ) from error
    if "Could not set lock" in said:
        return "another process"
    if re.search("Permission denied|Read-only file system", said):
        raise DatabaseError(f"{path} cannot be opened for this: permission denied; work on a copy") from error
    raise DatabaseError(
        f"{path} is not a perfdb database, or is damaged ({said.splitlines()[0]}); check --db"
    ) from error


def _wait_s() -> float:
    try:
        return float(os.environ.get("PERFDB_WAIT") or DEFAULT_WAIT_S)
    except ValueError as error:
        raise UsageError("PERFDB_WAIT must be a number of seconds") from error
