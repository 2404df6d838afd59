"""Delete runs.

Example: perfdb remove 'nightly/2026-*'
"""

from typing import Annotated

from perfdb import messages
from perfdb.commands.options import Cli, Db, Many, Where, as_is, command, many
from perfdb.commands.selection import select_runs
from perfdb.errors import UsageError
from perfdb.storage import database, runs
from perfdb.storage.location import locate


@command(as_is)
def remove(
    run: Annotated[Many, Cli("Names or globs.", "RUN...", ())] = None, *, where: Where = None, db: Db = None
) -> list[str]:
    """Delete runs, by name, glob or metadata, and return their names."""
    if not many(run) and not where:
        raise UsageError("name the runs to remove")
    with database.changing(locate(db)) as connection:
        chosen = select_runs(connection, run, where)
        runs.remove(connection, chosen)
    messages.say(f"Removed {messages.listed(chosen, 20)}")
    return chosen
