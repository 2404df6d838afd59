"""List the views, or explain the columns of one.

Example: perfdb describe instruction_roofline
"""

from typing import Annotated

from perfdb.commands.options import (
    Cli,
    Db,
    as_frame,
    command,
)
from perfdb.errors import PerfdbError
from perfdb.rows import Answer, Rows
from perfdb.storage import database, definitions, metadata_columns
from perfdb.storage.location import locate

_COLUMNS = """
SELECT column_name AS "column", data_type AS type, comment AS description
FROM duckdb_columns()
WHERE database_name = current_database() AND schema_name = 'main' AND lower(table_name) = lower(?)
ORDER BY column_index
"""


@command(as_frame)
def describe(view: Annotated[str | None, Cli("A view or macro.", "VIEW", ())] = None, *, db: Db = None) -> Answer:
    """List the views and macros, or explain one's columns. Works before anything is loaded."""
    public = {definition.name: definition for definition in definitions.public()}
    if view is None:
        listed = [(one.name + one.parameters, one.description) for one in public.values()]
        return Answer(Rows(["name", "description"], sorted([*listed, ("run_columns", metadata_columns.DESCRIPTION)])))
    if (macro := public.get(view)) and macro.kind != "VIEW":
        return Answer(
            Rows(
                ["column", "description"],
                [(view + macro.parameters, macro.description), *macro.column_comments.items()],
            )
        )
    with database.reading(db) if db or locate(db).exists() else database.reading_empty() as connection:
        rows = Rows.of(connection, _COLUMNS, [view])
    if not rows.rows:
        raise PerfdbError(f"there is no view {view}; `perfdb describe` lists them")
    return Answer(rows)
