"""Repeats what `load` warned of."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from perfdb.commands.selection import among
from perfdb.messages import listed, shortened

_MOST_LINES = 6


def brief_issues(connection: DuckDBPyConnection, runs: Sequence[str], but: Sequence[str] = ()) -> list[str]:
    query = f"""
        SELECT list(DISTINCT run ORDER BY run), min(message) FROM load_issues
        WHERE {among(runs)} AND NOT list_contains(?::VARCHAR[], issue)
        GROUP BY issue, incomplete ORDER BY incomplete DESC, issue
    """
    found = connection.execute(query, [but]).fetchall()
    lines = [f"{listed(names, 3)}: {shortened(message, 200)}" for names, message in found]
    return lines[:_MOST_LINES] + ["More are in the view load_issues."] * (len(lines) > _MOST_LINES)
