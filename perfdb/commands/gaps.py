"""Says what a run's reports lack, and how to collect it."""

import shlex
from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands.selection import among

# Only the optional lines of the instruction roofline need these.
EXTRAS = ("issued_instructions", "global_intensity", "shared_intensity")
_MOST_NAMED = 2


def read_gaps(
    connection: DuckDBPyConnection, runs: Sequence[str], purposes: Sequence[str], ignored: Sequence[str] = EXTRAS
) -> list[tuple[list[str], str]]:
    """Each set of runs with the same gaps, and a line on what is unknown and how to measure it."""
    query = f"""
        SELECT list(run ORDER BY run), quantities, metrics, collecting, counter_tool, counter_flag, separator
        FROM (
            SELECT run, list_sort(list_distinct(list(needed_by))) AS quantities,
                list_sort(list_distinct(list(metric))) AS metrics
            FROM missing_metrics
            WHERE {among(runs)} AND list_contains(?, purpose) AND NOT list_contains(?, needed_by)
            GROUP BY run
        )
        JOIN _derived.vendors USING (run)
        GROUP BY ALL
        ORDER BY ALL
    """
    gaps = []
    for names, quantities, metrics, collecting, *flag in connection.execute(query, [purposes, ignored]).fetchall():
        remedy = _addition(metrics, *flag)
        if len(metrics) > _MOST_NAMED:
            remedy = f"`{collecting}` collects them; `perfdb diagnose --missing` lists them for {flag[0]}"
        gaps.append((names, f"missing metrics for {', '.join(quantities)}. {remedy}"))
    return gaps


def missing_metrics(
    connection: DuckDBPyConnection, runs: Sequence[str], purposes: Sequence[str], ignored: Sequence[str] = EXTRAS
) -> list[str]:
    return [f"{messages.listed(names)}: {text}" for names, text in read_gaps(connection, runs, purposes, ignored)]


def whole_list(connection: DuckDBPyConnection, runs: Sequence[str]) -> list[str]:
    query = f"""
        SELECT list(DISTINCT metric ORDER BY metric), counter_tool, counter_flag, separator
        FROM missing_metrics JOIN _derived.vendors USING (run) WHERE {among(runs)} GROUP BY ALL ORDER BY ALL
    """
    return [_addition(*row) for row in connection.execute(query).fetchall()] or [
        "No metric is missing from the counters, if any were loaded"
    ]


def _addition(metrics: list[str], tool: str, flag: str, separator: str) -> str:
    return f"Add to {tool}: {flag} {separator.join(map(shlex.quote, metrics))}"
