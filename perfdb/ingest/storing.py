"""Writes parsed files into the runs where they belong. Callers hold the transaction."""

from collections.abc import Sequence
from typing import Any

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.errors import PerfdbError, UsageError
from perfdb.ingest.contents import Contents
from perfdb.ingest.parsing import Parsed
from perfdb.ingest.placement import Catalog, Placement, Settings, StoredFile, StoredRun, stored_name
from perfdb.ingest.repeats import refuse_repeats, repeats_stored
from perfdb.loaders.secrets import without_secrets
from perfdb.storage import derive, metadata_columns, runs
from perfdb.storage.insert import insert


def read_catalog(connection: DuckDBPyConnection) -> Catalog:
    query = "SELECT run, family, is_named, run_number FROM _facts.runs"
    stored_runs = {row[0]: StoredRun(*row) for row in connection.execute(query).fetchall()}
    query = "SELECT run, file, role, rank, digest, stamp FROM _facts.files"
    for run, *stored in connection.execute(query).fetchall() if stored_runs else []:
        stored_runs[run].files.append(StoredFile(*stored))
    return Catalog(stored_runs.values())


def store(
    connection: DuckDBPyConnection, batch: Sequence[Parsed], settings: Settings, *, frugal: bool
) -> list[Placement]:
    """Several runs share the statements, whose fixed cost is most of a small run's."""
    if frugal:
        derive.limit_memory(
            connection, sum(contents.cells for parsed in batch for contents in parsed.contents.values())
        )
    writer = _Writer(connection, settings)
    placements = [writer.place(parsed) for parsed in batch]
    writer.finish()
    return placements


class _Writer:
    def __init__(self, connection: DuckDBPyConnection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self._gpu = settings.gpu and _known_gpu(connection, settings.gpu)
        self._catalog = read_catalog(connection)
        self._stored_before = set(self._catalog.runs)
        self._last_number = max((run.number for run in self._catalog.runs.values()), default=0)
        ((self._last_file_id,),) = connection.execute("SELECT ifnull(max(file_id), 0) FROM _facts.files").fetchall()
        self._new_runs: list[tuple[Any, ...]] = []
        self._new_files: list[tuple[Any, ...]] = []
        self._contents: dict[int, Contents] = {}
        self._changed: list[str] = []
        self._described: list[str] = []

    def place(self, parsed: Parsed) -> Placement:
        plan = parsed.plan
        placement = self._catalog.place(
            plan,
            parsed.digests,
            self._settings,
            lambda run, one: repeats_stored(self._connection, run.name, one, parsed),
        )
        for source in placement.fresh:
            if source.path not in parsed.contents:
                raise PerfdbError(f"run {placement.run} changed during this load; load {source.path} again")
        refuse_repeats(placement.fresh, parsed)
        run = self._make_room(placement, is_named=plan.is_named)
        for source in placement.fresh + placement.stale:
            is_fresh = source in placement.fresh
            role = source.format.role if is_fresh else "stale"
            stored = StoredFile(
                stored_name(source.path), role, source.rank, parsed.digests[source.path], parsed.stamps[source.path]
            )
            run.files.append(stored)
            self._last_file_id += 1
            self._contents[self._last_file_id] = parsed.contents[source.path] if is_fresh else Contents()
            complete = self._contents[self._last_file_id].complete
            self._new_files.append(
                (run.name, self._last_file_id, source.format.name, source.format.holds, complete, *stored)
            )
        self._catalog.record(run)
        if self._refresh(run, parsed):
            self._changed.append(run.name)
            placement.action = placement.action.replace("unchanged", "added")
        self._restamp(parsed)
        # A folder is loaded again after every job, and the new job's tags are not those of the old runs.
        if placement.fresh or not plan.searched:
            self._described.append(run.name)
            if placement.fresh or self._gpu:
                self._changed.append(run.name)
        return placement

    def _make_room(self, placement: Placement, *, is_named: bool) -> StoredRun:
        execute, name = self._connection.execute, placement.run
        for old, new in placement.renames.items():
            runs.rename(self._connection, old, new)
            self._catalog.rename(old, new)
        run = self._catalog.runs.get(name)
        if run is None:
            self._last_number += 1
            self._new_runs.append((name, self._last_number, placement.family, is_named))
            return StoredRun(name, placement.family, is_named, self._last_number)
        if placement.action in ("replaced", "restored"):
            run.number = self._last_number = self._last_number + 1
            execute("UPDATE _facts.runs SET run_number = ? WHERE run = ?", [run.number, name])
        if placement.action == "replaced":
            runs.delete_files(self._connection, [name])
            run.files = []
            execute("UPDATE _facts.runs SET loaded_at = make_timestamp(epoch_us(now())) WHERE run = ?", [name])
            execute("DELETE FROM _facts.tags WHERE run = ? AND key = 'incomplete'", [name])  # it was the old files'
        return run

    def finish(self) -> None:
        execute = self._connection.execute
        self._append(
            "runs (run, run_number, family, is_named, loaded_at)",
            self._new_runs,
            f", make_timestamp(epoch_us(now()) + unnest(range({len(self._new_runs)})))",  # in order
        )
        self._append("files (run, file_id, format, holds, complete, file, role, rank, digest, stamp)", self._new_files)
        if tags := {key: without_secrets("", value) for key, value in self._settings.tags.items()}:
            keys = [self._described, list(tags)]
            execute("DELETE FROM _facts.tags WHERE list_contains(?, run) AND list_contains(?, key)", keys)
            self._append("tags", [(run, *tag) for run in set(self._described) for tag in tags.items()])
        if self._gpu:
            execute("UPDATE _facts.runs SET gpu = ? WHERE list_contains(?, run)", [self._gpu, self._described])
        with messages.progress("Storing", sum(one.cells for one in self._contents.values())) as advance:
            insert(self._connection, self._contents, advance)
        if outdated := self._stored_before.intersection(self._changed):
            derive.forget(self._connection, sorted(outdated))
        if self._changed:
            derive.derive(self._connection, self._changed)
        metadata_columns.refresh(self._connection)

    def _refresh(self, run: StoredRun, parsed: Parsed) -> bool:
        """Store anew the files of which an earlier release kept less."""
        contents = {parsed.digests[path]: read for path, read in parsed.contents.items()}
        if not any(not stored.stamp and stored.digest in contents for stored in run.files):
            return False
        query = """
            UPDATE _facts.files SET stamp = 'read' WHERE run = ? AND stamp = '' AND list_contains(?, digest)
            RETURNING file_id, digest
        """
        outdated = dict(self._connection.execute(query, [run.name, list(contents)]).fetchall())
        runs.delete_contents(self._connection, list(outdated))
        self._contents |= {file_id: contents[digest] for file_id, digest in outdated.items()}
        return bool(outdated)

    def _restamp(self, parsed: Parsed) -> None:
        """A file that was only touched or copied need not be read next time."""
        for path, stamp in parsed.stamps.items():
            if self._catalog.digest_of(path, stamp) is None:
                self._connection.execute(
                    "UPDATE _facts.files SET stamp = ? WHERE file = ? AND digest = ?",
                    [stamp, stored_name(path), parsed.digests[path]],
                )

    def _append(self, table: str, rows: Sequence[tuple[Any, ...]], more: str = "") -> None:
        if rows:
            columns = [list(column) for column in zip(*rows, strict=True)]
            unnests = ", ".join(["unnest(?)"] * len(columns))
            self._connection.execute(f"INSERT INTO _facts.{table} SELECT {unnests}{more}", columns)


def _known_gpu(connection: DuckDBPyConnection, name: str) -> str:
    known = [gpu for (gpu,) in connection.execute("SELECT gpu FROM gpu_models").fetchall()]
    for gpu in known:
        if gpu.lower() == name.lower():
            return str(gpu)
    raise UsageError(f"--gpu {name} is not one of {', '.join(known)}; for others, use `perfdb ceilings --set`")
