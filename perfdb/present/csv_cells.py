"""CSV, which DuckDB writes: nested values as JSON, and text that no spreadsheet runs."""

import tempfile
from pathlib import Path

import duckdb
from duckdb import DuckDBPyRelation

from perfdb.rows import Rows
from perfdb.storage.quoting import identifier, literal

# A spreadsheet would run such a cell; a leading apostrophe keeps it text. A number is no formula.
FORMULA = r"^(\s*[=+\-@]|[\t\r])"
NUMBER = r"[-+]?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?"


def as_csv(rows: Rows) -> str:
    import msgspec
    from arro3.core import Array, DataType, Table

    def text(value: object) -> str | None:
        if isinstance(value, list | dict | bool):
            return msgspec.json.encode(value).decode()
        return None if value is None else str(value)

    columns = [Array([text(row[at]) for row in rows.rows], DataType.string()) for at in range(len(rows.columns))]
    with tempfile.TemporaryDirectory(prefix="perfdb-") as folder, duckdb.connect() as connection:
        relation = connection.from_arrow(Table.from_arrays(columns, names=rows.columns))
        relation.project(csv_cells(relation)).to_csv(f"{folder}/rows.csv")
        return Path(folder, "rows.csv").read_bytes().decode()


def csv_cells(relation: DuckDBPyRelation) -> str:
    """A select list over the relation's columns, by position, since names can repeat."""
    cells = []
    for place, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1):
        cell = f"#{place}"
        if kind.id in ("list", "array", "struct", "map"):
            cell = f"to_json({cell})"
        elif kind.id in ("varchar", "enum"):
            cell += "::VARCHAR"
            is_formula = f"regexp_matches({cell}, {literal(FORMULA)})"
            is_number = f"regexp_full_match({cell}, {literal(NUMBER)})"
            cell = f"CASE WHEN {is_formula} AND NOT {is_number} THEN '''' || {cell} ELSE {cell} END"
        title = f"'{name}" if name.lstrip()[:1] in ("=", "+", "-", "@") else name
        cells.append(f"{cell} AS {identifier(title)}")
    return ", ".join(cells)
