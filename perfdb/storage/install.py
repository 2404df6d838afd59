"""Creates perfdb's objects in a database, and brings those of an older perfdb up to date."""

from duckdb import DuckDBPyConnection

from perfdb import __version__, messages
from perfdb.loaders import spelling
from perfdb.loaders.profile import Builder, kernel_name
from perfdb.loaders.secrets import without_secrets
from perfdb.storage import definitions, derive, metadata_columns, user_objects
from perfdb.storage.definitions import Statement
from perfdb.storage.insert import insert
from perfdb.storage.quoting import identifier, literal

_CELLS_AT_ONCE = 5_000_000


def create(connection: DuckDBPyConnection) -> None:
    connection.execute(definitions.facts_schema())
    connection.execute(
        "INSERT INTO _facts.format (version, public_objects) VALUES (?, [])", [definitions.format_version()]
    )
    upgrade(connection)


def upgrade(connection: DuckDBPyConnection) -> None:
    """Migrates the facts and rebuilds the views. The runs are derived again only if a step has changed."""
    ((version, installed),) = connection.execute("SELECT version, public_objects FROM _facts.format").fetchall()
    for migration in definitions.migrations()[version - 1 :]:
        connection.execute(migration)
    if version < 2:
        _forget_secrets(connection)
    steps = definitions.fingerprint("derive")
    are_steps_new = connection.execute("SELECT steps FROM _facts.format").fetchall() != [(steps,)]
    user_objects.make_room(connection, installed)
    if are_steps_new:
        connection.execute("DROP SCHEMA IF EXISTS _scratch CASCADE; DROP SCHEMA IF EXISTS _derived CASCADE")
    _define(connection, with_tables=are_steps_new)
    connection.execute(
        "UPDATE _facts.format SET version = ?, definitions = ?, public_objects = ?, steps = ?, written_by = ?",
        [definitions.format_version(), definitions.fingerprint(), user_objects.ours(), steps, __version__],
    )
    if are_steps_new:
        _respell_kernels(connection)
        _derive_all(connection)
    metadata_columns.refresh(connection, exists=False)


def _define(connection: DuckDBPyConnection, *, with_tables: bool) -> None:
    """Over no runs, the steps leave their tables empty."""
    connection.execute("CREATE SCHEMA IF NOT EXISTS _derived")
    with derive.preparing(connection, []), user_objects.without_custom_rules(connection):
        for statement in definitions.statements():
            if statement.is_for_users and user_objects.exists(connection, statement.name):
                continue
            if statement.is_definition and statement.kind != "TYPE":
                connection.execute(statement.sql.replace("CREATE", "CREATE OR REPLACE", not statement.is_for_users))
            elif with_tables and statement.name:
                connection.execute(statement.sql)
            if statement.is_public:
                _document(connection, statement)


def _document(connection: DuckDBPyConnection, definition: Statement) -> None:
    name, comments = user_objects.qualified(connection, definition.name), definition.column_comments
    statements = [f"COMMENT ON {definition.kind} {name} IS {literal(definition.description)}"]
    for column in connection.view(name).columns if definition.kind == "VIEW" else ():
        statements.append(f"COMMENT ON COLUMN {name}.{identifier(column)} IS {literal(comments[column])}")
    connection.execute(";".join(statements))


def _forget_secrets(connection: DuckDBPyConnection) -> None:
    """Format 1 stored command lines as they were."""
    for key, value in connection.execute("SELECT DISTINCT key, value FROM _facts.metadata").fetchall():
        if (safe := without_secrets(key, value)) != value:
            connection.execute("UPDATE _facts.metadata SET value = ? WHERE key = ? AND value = ?", [safe, key, value])


def _respell_kernels(connection: DuckDBPyConnection) -> None:
    builder = Builder()
    for name_id, signature in connection.execute(
        "DELETE FROM _facts.kernel_names RETURNING name_id, signature"
    ).fetchall():
        builder.add(kernel_name(spelling.demangled(signature, ""))._replace(name_id=name_id))
    profile = builder.finish()
    profile.tables = {shape: chunks for shape, chunks in profile.tables.items() if "signature" in chunks[0]}
    insert(connection, {0: [profile]})


def _derive_all(connection: DuckDBPyConnection) -> None:
    """A few runs at a time, so that memory does not grow with the database."""
    sizes = """
        SELECT run, 20000 + coalesce(sum(cells), 0) FROM _facts.runs LEFT JOIN _facts.files USING (run)
        LEFT JOIN (
            SELECT file_id, 300 * count(*) AS cells FROM _facts.launches GROUP BY ALL
            UNION ALL SELECT file_id, 20 * count(*) FROM _facts.api_calls GROUP BY ALL
        ) USING (file_id)
        GROUP BY run, run_number ORDER BY run_number
    """
    runs = connection.execute(sizes).fetchall()
    derive.limit_memory(connection, max((cells for _, cells in runs), default=0))
    batch: list[str] = []
    held = 0
    with messages.progress("Updating runs", len(runs)) as advance:
        for number, (run, cells) in enumerate(runs, 1):
            batch, held = [*batch, run], held + cells
            if held > _CELLS_AT_ONCE or number == len(runs):
                derive.derive(connection, batch, may_refuse=False)
                advance(len(batch))
                batch, held = [], 0
