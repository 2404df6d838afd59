"""Tells a report that measures the same things again, and so is a rerun, from one that adds to a run."""

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from perfdb.errors import PerfdbError
from perfdb.ingest.parsing import Parsed
from perfdb.loaders.formats import Source
from perfdb.loaders.profile import DURATION_IDS

_PRINTED_ROUNDING = 0.005


class Measurement(NamedTuple):
    format: str
    metric_ids: set[int]
    time_ns: float

    @classmethod
    def of(cls, source: Source, parsed: Parsed) -> "Measurement":
        contents = parsed.contents[source.path]
        return cls(source.format.name, contents.metric_ids, contents.time_ns)

    def is_export_of(self, other: "Measurement") -> bool:
        tolerance = _PRINTED_ROUNDING if self.format != other.format else 1e-12
        return abs(self.time_ns - other.time_ns) <= tolerance * self.time_ns


def repeats_stored(connection: DuckDBPyConnection, run: str, source: Source, parsed: Parsed) -> bool:
    if source.path not in parsed.contents:
        return False
    query = """
        SELECT format, list(DISTINCT metric_id), coalesce(sum(value) FILTER (list_contains(?, metric_id)), 0)
        FROM _facts.metric_values JOIN _facts.files USING (file_id)
        WHERE run = ? AND role = 'report' AND coalesce(rank, 0) = ?
        GROUP BY file_id, format
    """
    rows = connection.execute(query, [DURATION_IDS, run, source.rank or 0]).fetchall()
    held, new = [Measurement(name, set(ids), time) for name, ids, time in rows], Measurement.of(source, parsed)
    is_export = any(new.format != one.format and new.is_export_of(one) for one in held)
    return not is_export and new.metric_ids <= set[int]().union(*(one.metric_ids for one in held))


def refuse_repeats(sources: Iterable[Source], parsed: Parsed) -> None:
    """Within one load there is no telling which is the newer."""
    by_rank: dict[int, list[Source]] = {}
    for source in sources:
        if source.format.role == "report":
            by_rank.setdefault(source.rank or 0, []).append(source)
    for first, second in (pair for reports in by_rank.values() for pair in combinations(reports, 2)):
        one, other = Measurement.of(first, parsed), Measurement.of(second, parsed)
        if one.metric_ids == other.metric_ids and not one.is_export_of(other):
            raise PerfdbError(
                f"{second.path} has the metrics of {first.path} with other times, so it is another run; "
                "give each its own --run, or add --ranks if they are ranks of one job"
            )
