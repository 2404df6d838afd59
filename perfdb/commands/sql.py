"""Run SQL.

Example: perfdb sql "SELECT kernel, gips, bound_by FROM instruction_roofline"
"""

import contextlib
import re
import sys
import tempfile
from collections import ChainMap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import duckdb

from perfdb.commands.options import (
    Cli,
    Db,
    PathLike,
)
from perfdb.errors import PerfdbError, UsageError
from perfdb.messages import printable
from perfdb.present import long_results
from perfdb.present.csv_cells import csv_cells
from perfdb.storage import database, user_objects
from perfdb.storage.open_files import file_id, open_databases

if TYPE_CHECKING:
    import pandas


_CHANGES = {"ALTER", "CREATE", "DELETE", "DROP", "INSERT", "MERGE_INTO", "UPDATE"}


def sql(
    query: Annotated[str | None, Cli("DuckDB's SQL.", "QUERY", ())] = None,
    params: Any = None,
    *,
    file: Annotated[PathLike | None, Cli("Read the SQL from a file.", "FILE", ("--file", "-f"))] = None,
    db: Db = None,
) -> "pandas.DataFrame":
    """Run SQL and return its last statement's rows. `params` fill `?` or `$name`.

    A DataFrame of the caller's can be read by its variable's name, unless the database has that name.
    """
    import pandas

    caller = sys._getframe(1)
    variables = ChainMap(caller.f_locals, caller.f_globals)
    with _executed(query, [params] if isinstance(params, str) else params, file, db, variables) as (_, relation):
        if relation is not None:
            frame: pandas.DataFrame = relation.df()
            return frame
    return pandas.DataFrame()


def sql_text(query: str | None, file: PathLike | None, db: Db, form: str) -> Iterator[str]:
    """In pieces, through a file, so that a slow reader does not keep the database locked."""
    with tempfile.TemporaryDirectory(prefix="perfdb-") as folder:
        result, head = Path(folder, "result"), ""
        with _executed(query, None, file, db) as (connection, relation):
            if relation is None:
                return
            if form == "table" and relation.columns == ["explain_key", "explain_value"]:
                head = "".join(f"{printable(line)}\n" for _, plan in relation.fetchall() for line in plan.splitlines())
                result.touch()
            elif form == "csv":
                relation.project(csv_cells(relation)).to_csv(str(result))
            else:
                head = long_results.write(connection, relation, form, result)
        yield head
        with result.open(encoding="utf-8", newline="") as text:
            while piece := text.read(1 << 20):
                yield piece


@contextlib.contextmanager
def _executed(
    query: str | None, params: Any, file: PathLike | None, db: Db, variables: Mapping[str, Any] | None = None
) -> Iterator[tuple[duckdb.DuckDBPyConnection, duckdb.DuckDBPyRelation | None]]:
    """Others can go on reading meanwhile, unless the SQL turns out to change the database."""
    if (query is None) == (file is None):
        raise UsageError("give either a query or -f FILE")
    try:
        if file and file_id(Path(file)) in open_databases():
            raise UsageError(f"{file} is a database, not SQL; name it with --db")
        text = Path(file).read_text(encoding="utf-8-sig") if file else str(query)
    except (OSError, UnicodeError) as error:
        raise PerfdbError(f"cannot read {file}: {error}; give a UTF-8 file of SQL") from error
    with database.reading(db) as connection, _user_errors():
        if _is_safe_to_try([statement.type.name for statement in connection.extract_statements(text)]):
            try:
                relation = _run(connection, text, params, variables or {})
            except duckdb.InvalidInputException as error:
                if "read-only mode" not in str(error):
                    raise
            else:
                yield connection, relation
                return
    with database.writing(db, is_ours=True) as connection, _user_errors():
        yield connection, _run(connection, text, params, variables or {})


def _is_safe_to_try(kinds: list[str]) -> bool:
    """A script that fails for want of write access starts again, so nothing before that may have written files."""
    if kinds.count("TRANSACTION") % 2:
        raise UsageError("this SQL leaves a transaction open, so its changes would be lost; end it with COMMIT")
    last_change = max((place for place, kind in enumerate(kinds) if kind in _CHANGES), default=0)
    return {"COPY", "EXPORT", "ATTACH"}.isdisjoint(kinds[:last_change])


def _run(
    connection: duckdb.DuckDBPyConnection, text: str, params: Any, variables: Mapping[str, Any]
) -> duckdb.DuckDBPyRelation | None:
    connection.execute("SET python_enable_replacements = false")  # or `FROM text` would find the variable here
    named = {word for word in re.findall(r"\w+", text) if hasattr(type(variables.get(word)), "__arrow_c_stream__")}
    for name in named:
        if not user_objects.exists(connection, name.lower()):
            connection.register(name, variables[name])
    return connection.sql(text, params=params)


@contextlib.contextmanager
def _user_errors() -> Iterator[None]:
    try:
        yield
    except (duckdb.ProgrammingError, duckdb.DataError) as error:
        said = re.sub(r"\s+", " ", str(error).partition("\n\nLINE")[0])
        raise PerfdbError(f"{said} (`perfdb describe` lists the views)") from error
