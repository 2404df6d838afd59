"""`perfdb describe`: the documentation that the database holds."""

from perfdb.errors import PerfdbError
from perfdb.rows import Rows, as_frame
from perfdb.storage import database, definitions
from perfdb.storage.location import Location, locate

_COLUMNS = """
SELECT column_name AS "column", data_type AS type, comment AS description
FROM duckdb_columns()
WHERE database_name = current_database() AND schema_name = 'main' AND lower(table_name) = lower(?)
ORDER BY column_index
"""


def description_rows(view: str | None = None, *, db: Location = None) -> Rows:
    """List the views and macros, or explain one's columns. Works before anything is loaded."""
    public = {definition.name: definition for definition in definitions.public()}
    if view is None:
        return Rows(["name", "description"], [(one.name + one.parameters, one.description) for one in public.values()])
    if view in public and public[view].kind != "VIEW":
        macro = public[view]
        return Rows(
            ["column", "description"],
            [(view + macro.parameters, macro.description), *macro.column_comments.items()],
        )
    with database.reading(db) if db or locate(db).exists() else database.reading_empty() as connection:
        rows = Rows.of(connection, _COLUMNS, [view])
    if not rows.rows:
        raise PerfdbError(f"there is no view {view}; `perfdb describe` lists them")
    return rows


describe = as_frame(description_rows)
