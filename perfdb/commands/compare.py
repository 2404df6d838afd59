"""`perfdb compare`"""

from collections import Counter
from dataclasses import dataclass
from statistics import median
from typing import Any

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands.arguments import Many, choice
from perfdb.commands.selection import among, fold_numbered_ranges, select_runs, within
from perfdb.errors import PerfdbError
from perfdb.rows import Rows, as_frame
from perfdb.storage import database
from perfdb.storage.location import Location
from perfdb.storage.quoting import literal

CLOCKS = {
    "calltree": "the call tree's GPU time",
    "ncu": "Nsight Compute's time",
    "cpu": "the call tree's CPU time",
}
_CHANGES = ("slower", "faster", "added", "missing", "unknown", "same")
_SETTINGS = (
    r"device|cluster|cali\.channel|(nsys|cuda)\.version|mpi\.world\.size"
    r"|ncu\.(version|set|metrics|filters|\w+_(control|mode|locked))"
)


@dataclass
class Comparison:
    a: list[str]
    b: list[str]
    by: str
    rows: Rows
    notes: list[str]

    @property
    def verdict(self) -> str:
        records = self.rows.records()
        changes = Counter(record["change"] for record in records)
        ratios = [record["time_ratio"] for record in records if record["time_ratio"] is not None]
        parts = [", ".join(f"{changes[change]} {change}" for change in _CHANGES if changes[change]) or "no rows"]
        if ratios:
            parts.append(f"median time B/A {median(ratios):.2f}")
            parts.append(f"by {CLOCKS[records[0]['clock']]}{' per launch' * (records[0]['basis'] != 'total')}")
        return f"{self.by.capitalize()}s: {'; '.join(parts)}"

    @property
    def failure(self) -> str | None:
        """Why `--check` fails, if it does."""
        records = self.rows.records()
        if slower := [name_of(record, self.by) for record in records if record["change"] == "slower"]:
            return f"slower: {messages.listed(slower, 50)}"
        if untimed := [name_of(record, self.by) for record in records if self._may_hide_a_change(record)]:
            return f"not wholly timed on both sides: {messages.listed(untimed)}; narrow it with --region or --by kernel"
        # Any two programs share the root, so it counts only if they run some of the same work there.
        if not any(
            record["change"] in ("faster", "same")
            and (record["path"] or record["signature"] or record["kernels_shared"])
            for record in records
        ):
            return f"the two sides have no timed {self.by} in common"
        return None

    def _may_hide_a_change(self, record: dict[str, Any]) -> bool:
        partly_profiled = self.by == "region" and record["clock"] == "ncu"
        return record["change"] == "unknown" and bool(partly_profiled or record["a_time_s"] or record["b_time_s"])


def name_of(record: dict[str, str], by: str) -> str:
    region = record["region"] or "(root)"
    return f"{record['kernel']} in {region}" if by == "kernel" else region


def comparison(
    a: Many,
    b: Many,
    *,
    by: str | None = None,
    time: str | None = None,
    region: str | None = None,
    threshold: float = 5,
    floor: float = 1,
    fold: bool = False,
    db: Location = None,
) -> Comparison:
    with database.reading(db) as connection:
        fold_numbered_ranges(connection, fold)
        a_runs, b_runs = select_runs(connection, a, None), select_runs(connection, b, None)
        return read_comparison(
            connection, a_runs, b_runs, by=by, time=time, region=region, threshold=threshold, floor=floor
        )


@as_frame
def compare(
    a: Many,
    b: Many,
    *,
    by: str | None = None,
    time: str | None = None,
    region: str | None = None,
    check: bool = False,
    threshold: float = 5,
    floor: float = 1,
    fold: bool = False,
    db: Location = None,
) -> Rows:
    """Compare B with A; each is a run, a glob or `KEY=VALUE`. With `check`, a regression raises `PerfdbError`."""
    result = comparison(a, b, by=by, time=time, region=region, threshold=threshold, floor=floor, fold=fold, db=db)
    for note in result.notes:
        messages.say(note)
    if check and result.failure:
        raise PerfdbError(f"check failed: {result.failure}")
    return result.rows


def read_comparison(
    connection: DuckDBPyConnection,
    a: list[str],
    b: list[str],
    *,
    by: str | None = None,
    time: str | None = None,
    region: str | None = None,
    threshold: float = 5,
    floor: float = 1,
) -> Comparison:
    if by is None:
        # Without regions on both sides, all there would be to compare is the root.
        query = "SELECT count(*) > 0 AND max(len(path)) = 0 FROM _derived.kernel_counts WHERE {}"
        bare = connection.execute(" UNION ".join(query.format(among(side)) for side in (a, b))).fetchall()
        by = "kernel" if (True,) in bare else "region"
    sides = (f"[{', '.join(map(literal, side))}]" for side in (a, b))
    clock = literal(choice(time, "--time", CLOCKS)) if time else "NULL"
    by_kernel = choice(by, "--by", ("region", "kernel")) == "kernel"
    query = f"""
        FROM compare({", ".join(sides)}, {by_kernel}, {clock}, {float(threshold)}::DOUBLE, {float(floor)}::DOUBLE)
        WHERE {within(region)}
        ORDER BY list_position({list(_CHANGES)}, change),
            abs(coalesce(b_time_s, 0) - coalesce(a_time_s, 0)) DESC, path, kernel
    """
    rows = Rows.of(connection, query)
    notes = _differences(connection, a, b)
    if not any(record["a_time_s"] for record in rows.records()) or not any(r["b_time_s"] for r in rows.records()):
        notes.append(
            "The two sides have no clock in common here: both need a call tree with GPU times, or both a report. "
            "With two call trees, try --time cpu."
        )
    if any(record["instructions_ratio"] for record in rows.records()) and len(a + b) > 2:
        query = f"SELECT run FROM _derived.kernel_counts WHERE {among(a + b)} AND profiled_launches > 0"
        profiled = {run for (run,) in connection.execute(query).fetchall()}
        if bare_runs := [run for run in a + b if run not in profiled]:
            notes.append(f"In the times but not the counts, for lack of a report: {messages.listed(bare_runs)}")
    if a != b and (both := [run for run in a if run in b]):
        notes.append(f"On both sides: {messages.listed(both)}")
    return Comparison(a, b, by, rows, notes)


def _differences(connection: DuckDBPyConnection, a: list[str], b: list[str]) -> list[str]:
    query = f"""
        SELECT
            key,
            list_sort(list_distinct(list(value) FILTER ({among(a)}))) AS in_a,
            list_sort(list_distinct(list(value) FILTER ({among(b)}))) AS in_b
        FROM (
            FROM run_metadata WHERE {among(a + b)} AND regexp_full_match(key, ?)
            UNION ALL SELECT run, 'call tree', calltree_format FROM runs WHERE {among(a + b)}
        )
        GROUP BY key
        HAVING len(in_a) > 0 AND len(in_b) > 0 AND (in_a != in_b OR len(in_a) > 1)
        ORDER BY key
    """
    return [
        f"Differs: {key} is {' or '.join(in_a)} in A, {' or '.join(in_b)} in B"
        for key, in_a, in_b in connection.execute(query, [_SETTINGS]).fetchall()
    ]
