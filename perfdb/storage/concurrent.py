"""Runs queries side by side. DuckDB plans each on one core, and for perfdb's views planning is most of the work."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from duckdb import DuckDBPyConnection

from perfdb.rows import Rows
from perfdb.storage.database import configure
from perfdb.storage.quoting import literal


def rows_of_each(connection: DuckDBPyConnection, queries: Sequence[str]) -> list[Rows]:
    """Each sees the connection's variables and temporary views. Give the slowest first."""
    variables = connection.execute("SELECT name, value, type FROM duckdb_variables()").fetchall()
    session = [f"SET VARIABLE {name} = {literal(value)}::{kind}" for name, value, kind in variables]
    query = "SELECT sql FROM duckdb_views() WHERE database_name = 'temp' AND NOT internal"
    session += [sql for (sql,) in connection.execute(query).fetchall()]

    def read(query: str) -> Rows:
        with connection.cursor() as cursor:
            configure(cursor)
            return Rows.of(cursor, ";".join([*session, query]))

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return list(pool.map(read, queries))
