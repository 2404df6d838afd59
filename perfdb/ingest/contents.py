"""A parsed file, kept on disk if it is large, so that loading it needs the memory of one part only."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import IO

from perfdb.errors import PerfdbError
from perfdb.loaders.profile import DURATION_ID, Profile

_CELLS_IN_MEMORY = 5_000_000


class Contents:
    def __init__(self) -> None:
        self.complete: bool | None = None
        self.metric_ids: set[int] = set()
        self.time_ns = 0.0
        self.cells = 0
        self._held: list[Profile] = []
        self._spool: IO[bytes] | None = None

    def add(self, part: Profile) -> None:
        self.complete = self.complete if part.complete is None else part.complete
        self.time_ns += sum(sum(series.values) for series in part.series if series.metric_id == DURATION_ID)
        self.metric_ids.update(series.metric_id for series in part.series)
        self.cells += part.cells
        if self.cells <= _CELLS_IN_MEMORY:
            self._held.append(part)
            return
        try:
            self._spool = self._spool or tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as this does
            pickle.dump(part, self._spool, pickle.HIGHEST_PROTOCOL)
        except OSError as error:
            raise PerfdbError(f"cannot write a temporary file: {error.strerror}; free space, or set TMPDIR") from error

    def __iter__(self) -> Iterator[Profile]:
        yield from self._held
        if self._spool:
            end = self._spool.seek(0, 2)
            self._spool.seek(0)
            while self._spool.tell() < end:
                yield pickle.load(self._spool)

    def __del__(self) -> None:
        if self._spool:
            self._spool.close()
