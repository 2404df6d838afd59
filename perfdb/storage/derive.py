"""Runs the steps in derive/, which fill the derived tables of some runs."""

import contextlib
from collections.abc import Iterator, Sequence

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.errors import PerfdbError
from perfdb.storage import definitions
from perfdb.storage.definitions import Statement

_SLICE = 5000


def limit_memory(connection: DuckDBPyConnection, cells: int) -> None:
    """Left alone, DuckDB would keep all that it writes in memory. Past this, it spills to a folder beside the file."""
    connection.execute(f"SET memory_limit = '{min(max(300, 20 * cells // 10**6), 800)}MB'")


def forget(connection: DuckDBPyConnection, runs: Sequence[str]) -> None:
    for step in definitions.statements():
        if step.kind == "TABLE" and "run" in connection.table(step.name).columns:
            connection.execute(f"DELETE FROM {step.name} WHERE list_contains(?, run)", [runs])


def derive(connection: DuckDBPyConnection, runs: Sequence[str], *, may_refuse: bool = True) -> None:
    """A step that is a bare SELECT gives the reasons to refuse the load."""
    held: set[str] | None = None
    files = [file for file in definitions.files() if file.name.startswith("derive")]
    with preparing(connection, runs), messages.progress("Joining", len(files)) as advance:
        for file in files:
            if file.when and held is None:
                held = {what for (what,) in connection.execute("SELECT DISTINCT unnest(holds) FROM loading").fetchall()}
            for step in file.statements if file.when <= (held or set()) else ():
                if step.kind == "SELECT":
                    for (reason,) in connection.execute(step.sql).fetchall() if may_refuse else ():
                        raise PerfdbError(reason)
                elif not step.is_definition:
                    _run(connection, step)
            advance(1)


@contextlib.contextmanager
def preparing(connection: DuckDBPyConnection, runs: Sequence[str]) -> Iterator[None]:
    # Rows of the open transaction are missing from DuckDB's statistics, so joins run as the steps write them.
    ((disabled,),) = connection.execute("SELECT current_setting('disabled_optimizers')").fetchall()
    connection.execute("SET disabled_optimizers = ?", [f"join_order,build_side_probe_side,{disabled}".rstrip(",")])
    connection.execute("SET VARIABLE runs_to_derive = ?::VARCHAR[]", [runs])
    connection.execute("SET search_path = 'main,_derived'")  # PIVOT takes no qualified type
    yield
    temporary = (step for step in definitions.statements()[::-1] if step.kind.startswith("TEMP"))
    connection.execute(";".join(f"DROP {step.kind[5:]} IF EXISTS temp.{step.name}" for step in temporary))
    connection.execute("RESET search_path; SET disabled_optimizers = ?", [disabled])


def _run(connection: DuckDBPyConnection, step: Statement) -> None:
    head, _, query = step.sql.partition(" AS\n")
    if step.kind == "TABLE":  # the table exists since the installation
        if query:
            connection.execute(f"INSERT INTO {step.name} {query}")
    elif step.kind == "TEMP TABLE" and "sliced_" in query:  # a few thousand launches at a time bound its memory
        last = "SELECT ifnull(max(ordinal), 0) FROM _facts.launches SEMI JOIN loading USING (file_id)"
        for first in range(0, connection.execute(last).fetchall()[0][0] + 1, _SLICE):
            connection.execute(
                f"SET VARIABLE first_ordinal = {first}; SET VARIABLE last_ordinal = {first + _SLICE - 1}"
            )
            connection.execute(f"INSERT INTO temp.{step.name} {query}" if first else f"{head} AS {query}")
    else:
        connection.execute(step.sql)
