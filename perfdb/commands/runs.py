"""List runs, with the metadata that differs.

Example: perfdb runs --where variant=Base_CUDA
"""

from typing import Annotated

from perfdb.commands.options import (
    Cli,
    Db,
    Runs,
    Where,
    as_frame,
    command,
)
from perfdb.commands.selection import among, select_runs
from perfdb.rows import Answer, Rows
from perfdb.storage import database

# These differ between any two runs, and say nothing about either.
_INCIDENTAL = r"starttime\..*|launchda(te|y)|opts:output.*|ncu\.created|libraries|working_directory|uid"


@command(as_frame)
def runs(
    run: Runs = None,
    *,
    where: Where = None,
    all_keys: Annotated[bool, Cli("Show all metadata, not only what differs.", flags=("--all",))] = False,
    db: Db = None,
) -> Answer:
    """List runs, with the metadata in which they differ, or with `all_keys`."""
    with database.reading(db) as connection:
        is_empty = not connection.execute("FROM _facts.runs LIMIT 1").fetchall()
        chosen = "FALSE" if is_empty and not (run or where) else among(select_runs(connection, run, where))
        listed = Rows.of(
            connection,
            f"""
            SELECT run, date_trunc('second', loaded_at) AS loaded_at, calltree_format, reports, kernels, launches
            FROM runs
            LEFT JOIN (
                SELECT run, count(*) AS kernels, sum(coalesce(profiled_launches, calltree_launches))::BIGINT AS launches
                FROM _derived.kernel_counts WHERE {chosen} GROUP BY run
            ) USING (run)
            WHERE {chosen}
            ORDER BY run_number
            """,
        )
        query = f"""
            SELECT key, map(list(run), list(value)) FROM run_metadata WHERE {chosen} GROUP BY key
            HAVING $1 OR ((count(*) < $2 OR min(value) != max(value)) AND NOT regexp_full_match(key, $3))
            ORDER BY key
        """
        keys = connection.execute(query, [all_keys, len(listed.rows), _INCIDENTAL]).fetchall()
    names = [f"{key} (metadata)" if key in listed.columns else key for key, _ in keys]
    return Answer(
        Rows(listed.columns + names, [(*row, *(values.get(row[0]) for _, values in keys)) for row in listed.rows])
    )
