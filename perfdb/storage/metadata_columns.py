"""Keeps `run_columns`, the one view whose columns depend on the data: a typed column per metadata key."""

from duckdb import DuckDBPyConnection

from perfdb.storage.quoting import identifier, literal

DESCRIPTION = "One row per run, with a typed column for each metadata key. Its columns follow the runs that are loaded."


def refresh(connection: DuckDBPyConnection, *, exists: bool = True) -> None:
    keys = connection.execute("SELECT key, column_name, type FROM _derived.metadata_types ORDER BY key").fetchall()
    if exists:
        view = connection.view("run_columns")
        if [(name, kind) for _, name, kind in keys] == list(zip(view.columns, map(str, view.types), strict=True))[1:]:
            return
    columns = "".join(f", entries[{literal(key)}]::{kind} AS {identifier(name)}" for key, name, kind in keys)
    statements = [
        f"CREATE OR REPLACE VIEW run_columns AS SELECT run AS run{columns} FROM _derived.metadata_maps",
        f"COMMENT ON VIEW run_columns IS {literal(DESCRIPTION)}",
        "COMMENT ON COLUMN run_columns.run IS 'The run''s name.'",
        *(f"COMMENT ON COLUMN run_columns.{identifier(name)} IS 'From run_metadata.'" for _, name, _ in keys),
    ]
    connection.execute(";".join(statements))
