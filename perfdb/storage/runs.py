"""Renames and deletes stored runs. Callers hold the transaction."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from perfdb.storage import derive, metadata_columns


def rename(connection: DuckDBPyConnection, old: str, new: str) -> None:
    for table in _tables_with(connection, "run"):
        connection.execute(f"UPDATE {table} SET run = ? WHERE run = ?", [new, old])


def delete_files(connection: DuckDBPyConnection, runs: Sequence[str]) -> None:
    """Leaves what the user has said about the runs."""
    derive.forget(connection, runs)
    files = connection.execute("SELECT file_id FROM _facts.files WHERE list_contains(?, run)", [runs]).fetchall()
    delete_contents(connection, [file_id for (file_id,) in files])
    connection.execute("DELETE FROM _facts.files WHERE list_contains(?, run)", [runs])


def delete_contents(connection: DuckDBPyConnection, file_ids: Sequence[int]) -> None:
    for table in _tables_with(connection, "file_id") if file_ids else []:
        if table.startswith("_facts") and table != "_facts.files":
            connection.execute(f"DELETE FROM {table} WHERE file_id IN ({', '.join(map(str, file_ids))})")


def remove(connection: DuckDBPyConnection, runs: Sequence[str]) -> None:
    delete_files(connection, runs)
    for table in _tables_with(connection, "run"):
        connection.execute(f"DELETE FROM {table} WHERE list_contains(?, run)", [runs])
    connection.execute(
        """
        DELETE FROM _facts.kernel_names WHERE name_id NOT IN (
            SELECT name_id FROM _derived.kernel_labels UNION SELECT name_id FROM _facts.launches
        )
        """
    )
    metadata_columns.refresh(connection)


def _tables_with(connection: DuckDBPyConnection, column: str) -> list[str]:
    query = """
        SELECT schema_name || '.' || table_name FROM duckdb_tables()
        WHERE database_name = current_database() AND schema_name IN ('_facts', '_derived')
    """
    return [table for (table,) in connection.execute(query).fetchall() if column in connection.table(table).columns]
