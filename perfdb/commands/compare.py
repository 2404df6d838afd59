"""`perfdb compare`"""

from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands.arguments import Many, choice, many
from perfdb.commands.issues import brief_issues
from perfdb.commands.privacy import read_redactor
from perfdb.commands.selection import among, fold_numbered_ranges, select_runs
from perfdb.errors import PerfdbError
from perfdb.rows import Rows, as_frame
from perfdb.storage import database
from perfdb.storage.location import Location
from perfdb.storage.quoting import literal, literals

ACCEPTABLE = ("vanished", "incomplete", "other_ranks", "untimed", "unrelated")
_CHANGES = ("slower", "faster", "added", "missing", "unknown", "moved", "same")
_SETTINGS = (
    r"device|cluster|cali\.channel|(nsys|cuda)\.version|mpi\.world\.size"
    r"|ncu\.(version|set|metrics|filters|\w+_(control|mode|locked))"
)


@dataclass
class Comparison:
    a: list[str]
    b: list[str]
    by: str
    totals: Rows
    rows: Rows
    verdict: Rows
    notes: list[str]

    @property
    def failure(self) -> str | None:
        """Why `--check` fails, if it does."""
        reasons = [row["message"] for row in self.verdict.records() if row["verdict"] == "fail" and not row["accepted"]]
        return "; ".join(reasons[:3] + [f"and {len(reasons) - 3} more"] * (len(reasons) > 3)) or None


def comparison(
    a: Many,
    b: Many,
    *,
    by: str | None = None,
    time: str | None = None,
    region: str | None = None,
    threshold: float = 5,
    floor: float = 1,
    accept: Many = None,
    fold: bool = False,
    private: bool = True,
    db: Location = None,
) -> Comparison:
    with database.reading(db) as connection:
        fold_numbered_ranges(connection, fold)
        a_runs, b_runs = select_runs(connection, a, None), select_runs(connection, b, None)
        result = read_comparison(
            connection, a_runs, b_runs, by=by, time=time, region=region, threshold=threshold, floor=floor, accept=accept
        )
        return read_redactor(connection, a_runs + b_runs, private=private)(result)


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
    accept: Many = None,
    fold: bool = False,
    db: Location = None,
) -> Rows:
    """Compare B with A; each is a run, a glob or `KEY=VALUE`. With `check`, a regression raises `PerfdbError`."""
    result = comparison(
        a, b, by=by, time=time, region=region, threshold=threshold, floor=floor, accept=accept, fold=fold, db=db
    )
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
    accept: Many = None,
) -> Comparison:
    if by is None:
        # Without regions on both sides, all there would be to compare is the root.
        query = "SELECT count(*) > 0 AND max(len(path)) = 0 FROM _derived.kernel_counts WHERE {}"
        bare = connection.execute(" UNION ".join(query.format(among(side)) for side in (a, b))).fetchall()
        by = "kernel" if (True,) in bare else "region"
    by_kernel = choice(by, "--by", ("region", "kernel")) == "kernel"
    clock = literal(choice(time, "--time", ("calltree", "ncu", "cpu"))) if time else "NULL"
    accepted = literals([choice(reason, "--accept", ACCEPTABLE) for reason in many(accept)])
    shared = (
        f"{literals(a)}, {literals(b)}, clock := {clock}, threshold_pct := '{float(threshold)}'::DOUBLE,"
        f" scope := {literal(region) if region else 'NULL'}"
    )
    floored = f"{shared}, floor_us := '{float(floor)}'::DOUBLE"
    largest_first = "abs(coalesce(b_time_s, 0) - coalesce(a_time_s, 0)) DESC"
    totals, rows, verdict = (
        Rows.of(connection, query)
        for query in (
            f"FROM compare_totals({shared}) ORDER BY path, measure != 'gpu', measure",
            f"""FROM compare({floored}, by_kernel := {by_kernel})
                ORDER BY list_position({literals(_CHANGES)}, change), {largest_first}, path, kernel""",
            f"FROM compare_verdict({floored}, accept := {accepted})",
        )
    )
    notes = brief_issues(connection, a + b, but=["missing_metrics", "no_roofs"]) + _differences(connection, a, b)
    if any(record["instructions_ratio"] for record in rows.records()) and len(a + b) > 2:
        query = f"SELECT run FROM _derived.kernel_counts WHERE {among(a + b)} AND profiled_launches > 0"
        profiled = {run for (run,) in connection.execute(query).fetchall()}
        if bare_runs := [run for run in a + b if run not in profiled]:
            notes.append(f"In the times but not the counts, for lack of a report: {messages.listed(bare_runs)}")
    if a != b and (both := [run for run in a if run in b]):
        notes.append(f"On both sides: {messages.listed(both)}")
    return Comparison(a, b, by, totals, rows, verdict, notes)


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
        f"Differs: {key}" + f" is {' or '.join(in_a)} in A, {' or '.join(in_b)} in B" * (key != "cluster")
        for key, in_a, in_b in connection.execute(query, [_SETTINGS]).fetchall()
    ]
