"""Says what a run's reports lack, and how to collect it."""

import shlex
from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands.selection import among

# Only the optional lines of the instruction roofline need these.
EXTRAS = ("issued_instructions", "global_intensity", "shared_intensity")


def missing_metrics(
    connection: DuckDBPyConnection,
    runs: Sequence[str],
    purposes: Sequence[str],
    ignored: Sequence[str] = EXTRAS,
) -> list[str]:
    """Two lines for each set of runs with the same gaps: what is unknown, and the flags that would measure it."""
    query = f"""
        SELECT list(run ORDER BY run), quantities, metrics
        FROM (
            SELECT run, list_sort(list_distinct(list(needed_by))) AS quantities, list(metric ORDER BY metric) AS metrics
            FROM missing_metrics
            WHERE {among(runs)} AND list_contains(?, purpose) AND NOT list_contains(?, needed_by)
            GROUP BY run
        )
        GROUP BY ALL
        ORDER BY ALL
    """
    lines = []
    for names, quantities, metrics in connection.execute(query, [purposes, ignored]).fetchall():
        lines.append(f"{messages.listed(names)}: missing metrics for {', '.join(quantities)}. Add to ncu:")
        lines.append(f"  --metrics {shlex.quote(','.join(metrics))}")
    return lines
