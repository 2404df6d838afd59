"""Load profiles and join their launches to the call tree.

Example: perfdb load run.cali run.ncu-rep --tag size=8M
"""

import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

from perfdb import messages
from perfdb.commands.options import Cli, Db, Many, PathLike, RunName, Tags, as_is, command, many, pairs
from perfdb.errors import DatabaseError, PerfdbError, UsageError
from perfdb.ingest import grouping
from perfdb.ingest.parsing import Parsed, parsing, stamp
from perfdb.ingest.placement import Settings
from perfdb.loaders.formats import Options
from perfdb.storage.location import locate

_BATCH_VALUES = 5_000_000
_BATCH_SECONDS = 5


@command(as_is)
def load(
    *paths: Annotated[
        PathLike | Iterable[PathLike], Cli("Profiles, or folders to search.", "PATH...", (), kind=list[Path])
    ],
    run: RunName = None,
    tag: Tags = None,
    metrics: Annotated[Many, Cli("Keep only these metrics or counters. Repeatable.", "GLOB")] = None,
    gpu: Annotated[str | None, Cli("The GPU, such as A100-80GB, for files that lack it.", "NAME")] = None,
    ranks: Annotated[bool, Cli("The files are the ranks of one job, and add up.")] = False,
    replace: Annotated[bool, Cli("A rerun takes the place of the earlier run.")] = False,
    new: Annotated[bool, Cli("Never add to the run that has the name now.")] = False,
    partial: Annotated[bool, Cli("Load the whole launches of a report that is cut short.")] = False,
    db: Db = None,
) -> list[str]:
    """Load profiles from files and folders, and return the names of the runs that they are in.

    A bad file among named files stops the load. One in a folder stops only its own run, and the
    error is raised once the others are in.
    """
    given = [Path(one) for path in paths for one in ([path] if isinstance(path, str | os.PathLike) else path)]
    if not given or (run is not None and not run.strip()):
        raise UsageError("load needs at least one path, and --run a name")
    if new and (replace or run is None):
        raise UsageError("--new goes with --run, and not with --replace")
    settings = Settings(pairs(tag, "--tag"), gpu, replace, new, ranks)
    found = grouping.scan([path.expanduser() for path in given], run, ranks=ranks)
    loader = _Loader(locate(db), settings, found.failures)
    known, unknown = loader.sort_out(found.plans)
    options = Options(tuple(many(metrics)), partial)
    with messages.progress("Loading") as advance, parsing(unknown, options, advance) as parsed:
        loader.prepare()
        for batch in _batches(known, parsed, found.failures):
            loader.store(batch)
    if metrics and unknown:
        messages.say("Kept only the metrics in --metrics; for the rest, load again with --run NAME --replace")
    loader.conclude(found.skipped)
    return loader.runs


def _batches(known: list[Parsed], parsed: Iterator[Parsed], failures: list[PerfdbError]) -> Iterator[list[Parsed]]:
    batch, values, began = known, 0, time.monotonic()
    for one in parsed:
        if one.error and not one.plan.searched:
            raise one.error
        if one.error:
            failures.append(one.error)
            continue
        batch.append(one)
        values += sum(contents.cells for contents in one.contents.values())
        if values > _BATCH_VALUES or time.monotonic() - began > _BATCH_SECONDS:
            yield batch
            batch, values, began = [], 0, time.monotonic()
    if batch:
        yield batch


class _Loader:
    """DuckDB is imported as late as possible, so that it loads while the parsers are already at work."""

    def __init__(self, path: Path, settings: Settings, failures: list[PerfdbError]) -> None:
        self._path = path
        self._settings = settings
        self._failures = failures
        self._is_ours = False
        self._options_unused = False
        self._empty_database: bytes | None = None
        self._unchanged: list[str] = []
        self.runs: list[str] = []

    def sort_out(self, plans: list[grouping.Plan]) -> tuple[list[Parsed], list[grouping.Plan]]:
        """Plans that are stored but may get new tags, and plans that must be parsed. The rest are done."""
        if not self._path.exists():
            return [], plans
        from perfdb.ingest import storing
        from perfdb.storage import database

        with database.reading(self._path) as connection:
            catalog = storing.read_catalog(connection)
        self._is_ours = True
        known, unknown = [], []
        for plan in plans:
            stamps = {source.path: stamp(source) for source in plan.sources}
            digests = {path: digest for path in stamps if (digest := catalog.digest_of(path, stamps[path]))}
            placement = catalog.place(plan, digests, self._settings) if len(digests) == len(stamps) else None
            if placement is None or placement.action != "unchanged":
                unknown.append(plan)
            elif (self._settings.tags or self._settings.gpu) and not plan.searched:
                known.append(Parsed(plan, stamps, digests))
            else:
                self._options_unused |= bool(self._settings.tags or self._settings.gpu)
                self._unchanged.append(placement.run)
                self.runs.append(placement.run)
        return known, unknown

    def prepare(self) -> None:
        from perfdb.commands import load_summary  # noqa: F401
        from perfdb.ingest import storing  # noqa: F401
        from perfdb.storage import database

        if not self._path.exists():
            self._empty_database = database.empty_database()

    def store(self, batch: Sequence[Parsed], *, frugal: bool = True) -> None:
        from perfdb.commands.load_summary import summary
        from perfdb.ingest import storing
        from perfdb.storage import database

        try:
            with database.changing(self._path, self._empty_database, is_ours=self._is_ours) as connection:
                placements = storing.store(connection, batch, self._settings, frugal=frugal)
                lines = summary(connection, placements)
        except (DatabaseError, UsageError) as error:
            if not (frugal and re.search("Out of Memory|could not allocate|failed to (pin|allocate)", str(error))):
                raise
            self.store(batch, frugal=False)  # not all of DuckDB's operators can spill
            return
        except PerfdbError as error:
            if not any(parsed.plan.searched for parsed in batch):
                raise
            if len(batch) == 1:
                self._failures.append(error)
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]) if len(batch) > 1 else ():
                self.store(half)
            return
        self._is_ours = True
        self.runs += [placement.run for placement in placements]
        self._unchanged += [placement.run for placement in placements if placement.action == "unchanged"]
        for line in lines:
            messages.say(line)

    def conclude(self, skipped: int) -> None:
        if self._unchanged:
            messages.say(f"Already loaded: {messages.listed(self._unchanged)}")
            if self._options_unused:
                messages.say("  --tag and --gpu were not applied to these; to change a run, name its files")
            elif self._settings.tags or self._settings.gpu:
                messages.say("  --tag and --gpu are applied as given")
        if skipped:
            messages.say(f"Skipped {messages.counted(skipped, 'file')} in which there is no profile")
        if len(self._failures) == 1 and not self.runs:
            raise self._failures[0]
        for failure in self._failures:
            messages.say(f"error: {failure}")
        if self._failures:
            left_out, stored = messages.counted(len(self._failures), "bad file"), len(self.runs)
            raise PerfdbError(f"left out the runs of {left_out}; the other {stored:,} are in {self._path}")
