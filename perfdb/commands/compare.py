"""Compare B with A, and say what explains each change.

Example: perfdb compare 'main/*' candidate --check --format markdown
"""

from collections.abc import Sequence
from typing import Annotated, Literal

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands.issues import brief_issues
from perfdb.commands.options import Cli, Db, Fold, Many, Region, as_frame, choice, command, many
from perfdb.commands.selection import among, select_ranks, select_runs, selected
from perfdb.errors import UsageError
from perfdb.rows import Answer, Rows
from perfdb.storage.concurrent import rows_of_each
from perfdb.storage.quoting import literal, literals

_ACCEPTABLE = ("vanished", "incomplete", "other_ranks", "untimed", "unrelated")
_CHANGES = ("slower", "faster", "added", "missing", "unknown", "moved", "same")
_Side = Annotated[Many, Cli("A run, a glob, or KEY=VALUE[,KEY=VALUE].", flags=(), kind=str)]


@command(as_frame)
def compare(
    a: _Side,
    b: _Side,
    *,
    by: Annotated[
        Literal["kernel", "region"] | None, Cli("Default: by region, or by kernel if there are no regions.")
    ] = None,
    time: Annotated[
        Literal["ncu", "calltree", "cpu"] | None, Cli("The clock. Default: the call tree's, if both have one.")
    ] = None,
    region: Region = None,
    rank: Annotated[Many, Cli("Only this rank. Given twice: A's, then B's.", "N")] = None,
    check: Annotated[bool, Cli("Exit with 1 if B is slower, or is not the whole of A.")] = False,
    threshold: Annotated[float, Cli("A change is more than this many percent,", "PCT")] = 5,
    floor: Annotated[float, Cli("and a kernel's more than this many microseconds a launch.", "US")] = 1,
    accept: Annotated[Many, Cli("Pass in spite of this, such as vanished. Repeatable.", "REASON")] = None,
    fold: Fold = False,
    db: Db = None,
) -> Answer:
    """Compare B with A; each is a run, a glob or `KEY=VALUE`. With `check`, a regression raises `PerfdbError`."""
    if not (0 <= threshold < 1e9 and 0 <= floor < 1e9):
        raise UsageError("--threshold and --floor take numbers from 0 up")
    clock, scope = (literal(text) if text else "NULL" for text in (time, region))
    settings = f"clock := {clock}, threshold_pct := {threshold}, scope := {scope}"
    accepted = [choice(reason, "--accept", _ACCEPTABLE) for reason in many(accept)]
    with selected(db, a, fold=fold) as (connection, a_runs):
        b_runs = select_runs(connection, b, None)
        if ranks := many(rank):
            chosen = select_ranks(connection, a_runs, ranks[:1]) + select_ranks(connection, b_runs, ranks[-1:])
            if len(ranks) > 2 or len(chosen) > 2:
                raise UsageError("--rank takes one rank for both sides, or A's and then B's")
            connection.execute("SET VARIABLE ranks = ?", [chosen])
        answer = read_comparison(connection, a_runs, b_runs, by, settings, floor, accepted)
    answer.notes += [f"Only rank {ranks[0]} of A and rank {ranks[-1]} of B are compared"] if ranks else []
    verdict = answer.more["verdict"].records()
    reasons = [row["message"] for row in verdict if row["verdict"] == "fail" and not row["accepted"]]
    if check and reasons:
        answer.failure = "check failed: " + "; ".join(
            reasons[:3] + [f"and {len(reasons) - 3} more"] * (len(reasons) > 3)
        )
    return answer


def read_comparison(
    connection: DuckDBPyConnection,
    a: list[str],
    b: list[str],
    by: str | None = None,
    settings: str = "clock := NULL",
    floor: float = 1,
    accept: Sequence[str] = (),
) -> Answer:
    if by is None:
        # Without regions on both sides, all there would be to compare is the root.
        query = "SELECT count(*) > 0 AND max(len(path)) = 0 FROM _derived.kernel_counts WHERE {}"
        bare = connection.execute(" UNION ".join(query.format(among(side)) for side in (a, b))).fetchall()
        by = "kernel" if (True,) in bare else "region"
    sides = f"{literals(a)}, {literals(b)}"
    rows, verdict, totals, differences = rows_of_each(
        connection,
        [
            f"""FROM compare({sides}, {settings}, floor_us := {floor}, by_kernel := {by == "kernel"})
                ORDER BY list_position({literals(_CHANGES)}, change),
                    abs(coalesce(b_time_s, 0) - coalesce(a_time_s, 0)) DESC, path, kernel""",
            f"FROM compare_verdict({sides}, {settings}, floor_us := {floor}, accept := {literals(accept)})",
            f"FROM compare_totals({sides}, {settings}) ORDER BY path, measure != 'gpu', measure",
            f"FROM compare_settings({sides}) ORDER BY key",
        ],
    )
    notes = brief_issues(connection, a + b, but=["missing_metrics", "no_roofs"])
    for key, in_a, in_b in differences.rows:  # a cluster's name is not for passing on
        notes.append(f"Differs: {key}" + f" is {' or '.join(in_a)} in A, {' or '.join(in_b)} in B" * (key != "cluster"))
    if a != b and (both := [run for run in a if run in b]):
        notes.append(f"On both sides: {messages.listed(both)}")
    query = "SELECT count(DISTINCT run) = 2 FROM _derived.line_launches WHERE run IN (?, ?)"
    has_lines = connection.execute(query, [a[-1], b[-1]]).fetchall() == [(True,)]
    query = (
        f"FROM compare_lines({literal(a[-1])}, {literal(b[-1])}) ORDER BY abs(b_value - a_value) DESC, a_line, b_line"
    )
    lines = Rows.of(connection, query) if has_lines else Rows([], [])
    return Answer(
        rows,
        notes,
        {
            "differences": differences,
            "lines": lines,
            "totals": totals,
            "verdict": verdict,
            "sides": Rows(["a", "b", "by"], [(a, b, by)]),
        },
    )
