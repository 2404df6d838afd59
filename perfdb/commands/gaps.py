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
        SELECT list(run ORDER BY run), quantities, metrics
        FROM (
            SELECT run, list_sort(list_distinct(list(needed_by))) AS quantities,
                list_sort(list_distinct(list(metric))) AS metrics
            FROM missing_metrics
            WHERE {among(runs)} AND list_contains(?, purpose) AND NOT list_contains(?, needed_by)
            GROUP BY run
        )
        GROUP BY ALL
        ORDER BY ALL
    """
    gaps = []
    for names, quantities, metrics in connection.execute(query, [purposes, ignored]).fetchall():
        remedy = f"Add to ncu: {_flag(metrics)}"
        if len(metrics) > _MOST_NAMED:
            remedy = "`perfdb profile -- PROGRAM` collects them; `perfdb diagnose --missing` lists them for ncu"
        gaps.append((names, f"missing metrics for {', '.join(quantities)}. {remedy}"))
    return gaps


def missing_metrics(
    connection: DuckDBPyConnection, runs: Sequence[str], purposes: Sequence[str], ignored: Sequence[str] = EXTRAS
) -> list[str]:
    return [f"{messages.listed(names)}: {text}" for names, text in read_gaps(connection, runs, purposes, ignored)]


def whole_list(connection: DuckDBPyConnection, runs: Sequence[str]) -> str:
    found = connection.execute(f"SELECT DISTINCT metric FROM missing_metrics WHERE {among(runs)} ORDER BY 1").fetchall()
    return f"Add to ncu: {_flag([metric for (metric,) in found])}" if found else "No metric is missing"


def _flag(metrics: list[str]) -> str:
    return f"--metrics {shlex.quote(','.join(metrics))}"
