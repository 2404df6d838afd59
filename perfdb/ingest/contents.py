"""A parsed file, kept on disk if it is large, so that loading it needs the memory of one part only."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

from perfdb.errors import PerfdbError
from perfdb.loaders.profile import DURATION_IDS, Profile

_CELLS_IN_MEMORY = 5_000_000


class Contents:
    def __init__(self, parts: Iterable[Profile] = ()) -> None:
        self.complete: bool | None = None
        self.metric_ids: set[int] = set()
        self.time_ns = 0.0
        self.cells = 0
        self.spools: list[IO[bytes]] = []
        self._held: list[Profile] = []
        for part in parts:
            self.add(part)

    def add(self, part: Profile) -> None:
        self.complete = self.complete if part.complete is None else part.complete
        self.time_ns += sum(sum(series.values) for series in part.series if series.metric_id in DURATION_IDS)
        self.metric_ids.update(series.metric_id for series in part.series)
        self.cells += part.cells
        self._keep(part)

    def extend(self, other: "Contents") -> None:
        self.complete = self.complete if other.complete is None else other.complete
        self.time_ns += other.time_ns
        self.metric_ids |= other.metric_ids
        self.cells += other.cells
        for part in other._held:
            self._keep(part)
        self.spools += other.spools
        other.spools = []

    def _keep(self, part: Profile) -> None:
        self._held.append(part)
        if self.cells <= _CELLS_IN_MEMORY:
            return
        try:
            self.spools = self.spools or [tempfile.TemporaryFile()]  # noqa: SIM115 - it lasts as long as this does
            self.spools[-1].seek(0, 2)
            while self._held:
                pickle.dump(self._held.pop(0), self.spools[-1], pickle.HIGHEST_PROTOCOL)
            self.spools[-1].flush()
        except OSError as error:
            raise PerfdbError(f"cannot write a temporary file: {error.strerror}; free space, or set TMPDIR") from error

    def __iter__(self) -> Iterator[Profile]:
        for spool in self.spools:
            end = spool.seek(0, 2)
            spool.seek(0)
            while spool.tell() < end:
                yield pickle.load(spool)
        yield from self._held

    def __del__(self) -> None:
        for spool in self.spools:
            spool.close()
