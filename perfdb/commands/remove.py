"""`perfdb remove`"""

from perfdb import messages
from perfdb.commands.arguments import Many, Pairs, many
from perfdb.commands.selection import select_runs
from perfdb.errors import UsageError
from perfdb.storage import database, runs
from perfdb.storage.location import Location, locate


def remove(run: Many = None, *, where: Pairs = None, db: Location = None) -> list[str]:
    """Delete runs, by name, glob or metadata, and return their names."""
    if not many(run) and not where:
        raise UsageError("name the runs to remove")
    with database.changing(locate(db)) as connection:
        chosen = select_runs(connection, run, where)
        runs.remove(connection, chosen)
    messages.say(f"Removed {messages.listed(chosen, 20)}")
    return chosen
