"""Opens the database for the length of one task, waiting for other processes that hold it."""

import contextlib
import errno
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from perfdb import __version__, messages
from perfdb.errors import DatabaseError
from perfdb.rows import Rows
from perfdb.storage import definitions, locking, user_objects
from perfdb.storage.cache import cached
from perfdb.storage.location import Location, locate

# Threads of one process share DuckDB's instance, so its file lock does not keep them apart.
_ONE_THREAD = threading.RLock()


@contextlib.contextmanager
def reading(db: Location) -> Iterator[DuckDBPyConnection]:
    path = locate(db)
    with _ONE_THREAD, _explained(path):
        with _open(path, read_only=True) as connection:
            if _state(connection, path) != "outdated":
                yield connection
                return
        with _writable(path) as target:
            with writing(target, is_ours=True):
                pass
            with _open(target, read_only=True) as connection:
                _state(connection, target)
                yield connection


@contextlib.contextmanager
def writing(
    db: Location, *, is_ours: bool = False, derives: bool = False, is_new: bool = False
) -> Iterator[DuckDBPyConnection]:
    """Unless the file `is_ours` already, it is looked at read-only first, so that a stranger's is untouched."""
    path = locate(db)
    with _ONE_THREAD, _explained(path):
        if not is_ours:
            with _open(path, read_only=True) as connection:
                _stamp(connection, path)
        with _open(path, read_only=False) as connection:
            state = "current" if is_new else _state(connection, path, reads=False)
            if state == "outdated":
                from perfdb.storage import install

                messages.say(f"Updating the views of {path} to this version of perfdb")
                with transaction(connection):
                    install.upgrade(connection)
            elif state == "newer" and derives:
                raise DatabaseError(f"{path} was last written by a newer perfdb; upgrade perfdb to change its runs")
            yield connection


@contextlib.contextmanager
def transaction(connection: DuckDBPyConnection) -> Iterator[None]:
    connection.begin()
    try:
        yield
    except BaseException:
        with contextlib.suppress(duckdb.Error):
            connection.rollback()
        raise
    connection.commit()


@contextlib.contextmanager
def changing(path: Path, empty: bytes | None = None, *, is_ours: bool = False) -> Iterator[DuckDBPyConnection]:
    """One transaction. A database that does not exist starts as `empty`."""
    is_new = bool(empty and not path.exists() and _create(path, empty))
    with writing(path, is_ours=is_ours or is_new, derives=True, is_new=is_new) as connection, transaction(connection):
        yield connection


@contextlib.contextmanager
def reading_empty() -> Iterator[DuckDBPyConnection]:
    """A database without runs, for its documentation and its reference views."""
    with tempfile.TemporaryDirectory(prefix="perfdb-") as folder:
        path = Path(folder, "empty.duckdb")
        _create(path, empty_database())
        with reading(path) as connection:
            yield connection


def check_usable(db: Location) -> None:
    """Fails now, rather than after long work whose result is to be stored."""
    path = locate(db)
    if path.exists():
        with reading(path):
            pass
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise DatabaseError(f"cannot write {path}: {error.strerror}; choose another --db") from error


def empty_database() -> bytes:
    """The content of a new database file. Binding and documenting the views is slow, so it is cached."""

    def build() -> bytes:
        from perfdb.storage import install

        with tempfile.TemporaryDirectory(prefix="perfdb-") as folder, _explained(Path(folder)):
            path = Path(folder, "empty.duckdb")
            with duckdb.connect(path, config=locking.CONFIG) as connection:
                with transaction(connection):
                    install.create(connection)
                connection.execute("CHECKPOINT")
            return path.read_bytes()

    return cached(f"empty-{__version__}-{definitions.fingerprint()}", build)


def _create(path: Path, content: bytes) -> bool:
    """The file appears whole or not at all, and never over another. False if it was there already."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.new")
    try:
        if not path.exists() and Path(f"{path}.wal").exists() and not path.exists():
            raise DatabaseError(f"{path}.wal is left from a database that is gone; delete it, or restore that file")
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _link(draft, path)
    except OSError as error:
        if path.exists():
            return False
        raise DatabaseError(
            f"cannot create {path}: {error.strerror}; free some space or choose another --db"
        ) from error
    finally:
        draft.unlink(missing_ok=True)
    for abandoned in path.parent.iterdir():  # by loads that were killed, or that lost the race
        if re.fullmatch(rf"\.{re.escape(path.name)}\.[0-9a-f]{{12}}\.new", abandoned.name):
            abandoned.unlink(missing_ok=True)
    return True


def _link(draft: Path, path: Path) -> None:
    try:
        path.hardlink_to(draft)
    except OSError as error:
        if error.errno in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
            raise DatabaseError(
                f"cannot create {path} safely on a file system without hard links; put it on a local disk with --db"
            ) from error
        raise


def configure(connection: DuckDBPyConnection) -> None:
    connection.execute("SET enable_progress_bar = false")  # it would be drawn on stdout
    connection.execute("SET asof_loop_join_threshold = 0")  # quadratic when rows are underestimated


@contextlib.contextmanager
def _open(path: Path, *, read_only: bool) -> Iterator[DuckDBPyConnection]:
    with locking.opened(path, read_only=read_only) as connection:
        configure(connection)
        # On views this wide they cost more than they save. A later DuckDB may not know their names.
        with contextlib.suppress(duckdb.ParserException, duckdb.InvalidInputException):
            connection.execute("SET disabled_optimizers = 'projection_placement,projection_pullup,common_subplan'")
        yield connection


def _stamp(connection: DuckDBPyConnection, path: Path) -> dict[str, Any]:
    try:
        (stamp,) = Rows.of(connection, "FROM _facts.format").records()
        version = stamp["version"]
    except (duckdb.CatalogException, KeyError, ValueError) as error:
        raise DatabaseError(f"{path} is not a perfdb database; name another file with --db") from error
    if version > definitions.format_version():
        raise DatabaseError(
            f"{path} has format {version}, from a newer perfdb (this one reads up to "
            f"{definitions.format_version()}); upgrade perfdb"
        )
    return stamp


def _state(connection: DuckDBPyConnection, path: Path, *, reads: bool = True) -> str:
    """`current`, `outdated` or `newer`. A view that someone has dropped or replaced makes it outdated."""
    stamp = _stamp(connection, path)
    if stamp["definitions"] != definitions.fingerprint():
        return "newer" if _release(stamp.get("written_by") or "") > _release(__version__) else "outdated"
    found = user_objects.listing(connection)
    is_whole = all(map(found.get, stamp["public_objects"]))
    if not found.get("VIEW custom_findings"):
        is_whole &= user_objects.exists(connection, "custom_findings")
        if is_whole and reads:
            user_objects.check_custom_rules(connection)
    return "current" if is_whole else "outdated"


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


@contextlib.contextmanager
def _writable(path: Path) -> Iterator[Path]:
    # Root may write to anything, but a file without write bits is meant to stay as it is.
    if path.stat().st_mode & 0o222 and os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
        yield path
        return
    messages.say(f"{path} is read-only, so a temporary copy is updated each time")
    with tempfile.TemporaryDirectory(prefix="perfdb-") as folder:
        for source in (path, Path(f"{path}.wal")):
            if source.exists():
                shutil.copyfile(source, Path(folder, source.name))
        yield Path(folder, path.name)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    """DuckDB's failures, as errors that say what to do."""
    try:
        yield
    except (duckdb.Error, RuntimeError) as error:
        said = _first_line(error)
        if isinstance(error, duckdb.InterruptException) or "interrupted" in said.lower():
            raise KeyboardInterrupt from error
        if re.search("No space left|quota exceeded|File too large", str(error)):
            raise DatabaseError(f"{path}: the disk is full; free some space and run this again") from error
        if isinstance(error, duckdb.Error):
            raise DatabaseError(f"{path}: {said}") from error
        raise
