"""Creates perfdb's objects in a database, and brings those of an older perfdb up to date."""

import json

from duckdb import DuckDBPyConnection

from perfdb.loaders.secrets import without_secrets
from perfdb.storage import definitions, derive, metadata_columns
from perfdb.storage.definitions import Definition, Step
from perfdb.storage.quoting import identifier, literal


def create(connection: DuckDBPyConnection) -> None:
    connection.execute(definitions.facts_schema())
    connection.execute("INSERT INTO _facts.format VALUES (?, NULL, [])", [definitions.format_version()])
    upgrade(connection)


def upgrade(connection: DuckDBPyConnection) -> None:
    """Migrate the facts, then rebuild all that follows from them. The user's own objects are not touched."""
    ((version, installed),) = connection.execute("SELECT version, public_objects FROM _facts.format").fetchall()
    for migration in definitions.migrations()[version - 1 :]:
        connection.execute(migration)
    if version < 2:
        _forget_secrets(connection)
    for public_object in installed:
        kind, _, name = public_object.rpartition(" ")
        connection.execute(f"DROP {kind} IF EXISTS {identifier(name)}")
    for schema in ("_derived", "_scratch"):
        connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema}")
    derive.use_scratch(connection)
    public_objects = []
    view_columns: dict[str, list[str]] = {}
    for definition in definitions.definitions():
        if isinstance(definition, Step):
            schema = "_derived" if definition.is_kept else "_scratch"
            connection.execute(f"CREATE TABLE {schema}.{definition.name} AS FROM ({definition.query}) LIMIT 0")
            continue
        connection.execute(definition.sql)
        if definition.is_public:
            if definition.kind == "VIEW":
                view_columns[definition.name] = connection.view(definition.name).columns
            _document(connection, definition, view_columns.get(definition.name, []))
            if "IF NOT EXISTS" not in definition.sql:  # such an object is there for the user to replace
                public_objects.append(f"{definition.kind} {definition.name}")
    constant = literal(json.dumps(view_columns))
    connection.execute(f"CREATE OR REPLACE MACRO _derived.view_columns() AS {constant}::JSON::MAP(VARCHAR, VARCHAR[])")
    connection.execute(
        "UPDATE _facts.format SET version = ?, definitions = ?, public_objects = ?",
        [definitions.format_version(), definitions.fingerprint(), public_objects],
    )
    runs = [run for (run,) in connection.execute("SELECT run FROM _facts.runs ORDER BY run_number").fetchall()]
    for first in range(0, len(runs), 20):
        derive.derive(connection, runs[first : first + 20])
    metadata_columns.refresh(connection)


def _forget_secrets(connection: DuckDBPyConnection) -> None:
    """Format 1 stored command lines as they were."""
    for key, value in connection.execute("SELECT DISTINCT key, value FROM _facts.metadata").fetchall():
        if (safe := without_secrets(key, value)) != value:
            connection.execute("UPDATE _facts.metadata SET value = ? WHERE key = ? AND value = ?", [safe, key, value])


def _document(connection: DuckDBPyConnection, definition: Definition, columns: list[str]) -> None:
    comments = [f"COMMENT ON {definition.kind} {definition.name} IS {literal(definition.description)}"]
    for column, comment in definitions.column_comments(definition, columns).items():
        comments.append(f"COMMENT ON COLUMN {definition.name}.{identifier(column)} IS {literal(comment)}")
    connection.execute(";".join(comments))
