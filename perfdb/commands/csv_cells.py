"""The cells of a CSV file that DuckDB writes: nested values as JSON, and text that no spreadsheet runs."""

from duckdb import DuckDBPyRelation

from perfdb.formatting import FORMULA, NUMBER
from perfdb.storage.quoting import identifier, literal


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
