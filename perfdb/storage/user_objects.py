"""perfdb's views share the schema `main` with the user's own objects. Neither may cost the other."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence

import duckdb
from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.storage import definitions
from perfdb.storage.quoting import identifier

# Replacing an object erases its comment, so one that has none, or not in our form, is not perfdb's.
_IN_MAIN = "WHERE database_name = current_database() AND schema_name = 'main' AND NOT internal"
_VIEWS = f"SELECT 'VIEW ' || lower(view_name), ifnull(comment ^@ 'One row per', FALSE) FROM duckdb_views() {_IN_MAIN}"
_MACROS = f"""
    SELECT DISTINCT if(function_type = 'macro', 'MACRO ', 'MACRO TABLE ') || lower(function_name), comment IS NOT NULL
    FROM duckdb_functions() {_IN_MAIN}
"""
_TABLES = f"SELECT 'TABLE ' || lower(table_name), FALSE FROM duckdb_tables() {_IN_MAIN}"


def ours() -> list[str]:
    """Each as its kind and name."""
    return ["VIEW run_columns"] + [f"{one.kind} {one.name}" for one in definitions.public() if not one.is_for_users]


def listing(connection: DuckDBPyConnection, queries: Sequence[str] = (_VIEWS, _MACROS)) -> dict[str, bool]:
    """Whether each object has a comment of ours."""
    return dict(connection.execute(" UNION ALL ".join(queries)).fetchall())


def exists(connection: DuckDBPyConnection, name: str) -> bool:
    return any(found.endswith(f" {name}") for found in listing(connection, (_VIEWS, _TABLES)))


def qualified(connection: DuckDBPyConnection, name: str) -> str:
    """A bare name would find a temporary object first."""
    ((database,),) = connection.execute("SELECT current_database()").fetchall()
    return f"{identifier(database)}.main.{name}"


def make_room(connection: DuckDBPyConnection, installed: list[str]) -> None:
    """Drops what an earlier installation made. An object of the user's under one of our names gets another name."""
    present = listing(connection, (_VIEWS, _MACROS, _TABLES))
    names = {found.rpartition(" ")[2] for found in present}
    wanted = {("MACRO" in one, one.rpartition(" ")[2]) for one in ours()}
    for found, has_comment in present.items():
        kind, _, name = found.rpartition(" ")
        if found in installed and has_comment:
            connection.execute(f"DROP {kind} {identifier(name)}")
        elif ("MACRO" in kind, name) in wanted:
            new = next(new for n in itertools.count(1) if (new := f"{name}_user{n if n > 1 else ''}") not in names)
            _rename(connection, kind, name, new)
            messages.say(f"Your {kind.split()[0].lower()} {name} is now {new}, since perfdb has one of that name")


def _rename(connection: DuckDBPyConnection, kind: str, name: str, new: str) -> None:
    if "MACRO" in kind:
        query = f"SELECT parameters, macro_definition FROM duckdb_functions() {_IN_MAIN} AND lower(function_name) = ?"
        forms = connection.execute(query, [name]).fetchall()
        bodies = (f"({', '.join(map(identifier, names))}) AS {kind[6:]} {body}" for names, body in forms)
        connection.execute(f"CREATE MACRO {new}{', '.join(bodies)}; DROP {kind} {name}")
    elif kind == "TABLE":  # one with an index cannot be renamed
        indexes = connection.execute(f"SELECT index_name, sql FROM duckdb_indexes() WHERE lower(table_name) = '{name}'")
        for index, _ in indexes.fetchall():
            connection.execute(f"DROP INDEX {identifier(index)}")
            messages.say(f"Dropped your index {index}, to rename its table")
        connection.execute(f"ALTER TABLE {name} RENAME TO {new}")
    else:
        connection.execute(f"ALTER VIEW {name} RENAME TO {new}")


@contextlib.contextmanager
def without_custom_rules(connection: DuckDBPyConnection) -> Iterator[None]:
    _hide_custom_rules(connection)
    yield
    connection.execute("DROP VIEW temp.custom_findings")


def check_custom_rules(connection: DuckDBPyConnection) -> None:
    """Rules that fail are left out for this connection, and stay as they are in the database."""
    columns = "run, path::VARCHAR[], signature, finding, evidence, advice, share::DOUBLE"
    try:
        connection.execute(f"SELECT max(hash({columns})) FROM custom_findings").fetchall()
    except duckdb.Error as error:
        messages.say(f"Your view custom_findings fails, and is left out: {str(error).splitlines()[0]}")
        _hide_custom_rules(connection)


def _hide_custom_rules(connection: DuckDBPyConnection) -> None:
    connection.execute(definitions.named("custom_findings").sql.replace("VIEW IF NOT EXISTS", "TEMP VIEW"))
