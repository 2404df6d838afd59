"""`perfdb stats`"""

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands.arguments import Many, Pairs, choice, many
from perfdb.commands.selection import among, fold_numbered_ranges, select_runs, within
from perfdb.commands.tree import unknown_metric
from perfdb.errors import PerfdbError
from perfdb.rows import Rows, as_frame
from perfdb.storage import database
from perfdb.storage.location import Location
from perfdb.storage.quoting import identifier, literal

_STATISTICS = ["count", "mean", "std", "min", "median", "max", "sampled"]


def stat_rows(
    metric: str,
    *,
    key: Many = None,
    by: str = "region",
    run: Many = None,
    where: Pairs = None,
    region: str | None = None,
    fold: bool = False,
    db: Location = None,
) -> Rows:
    """Statistics of a metric over runs, per region or kernel and value of the metadata in `key`."""
    with database.reading(db) as connection:
        fold_numbered_ranges(connection, fold)
        runs = select_runs(connection, run, where)
        rows = read_stats(connection, runs, metric, many(key), by, region)
        for note in mixed_machines(connection, runs, many(key)):
            messages.say(note)
        return rows


stats = as_frame(stat_rows)


def mixed_machines(connection: DuckDBPyConnection, runs: list[str], keys: list[str]) -> list[str]:
    query = f"""
        SELECT key, list(DISTINCT value ORDER BY value) AS found FROM run_metadata
        WHERE {among(runs)} AND key IN ('device', 'cluster') GROUP BY key HAVING len(found) > 1 ORDER BY key
    """
    return [
        f"The runs differ in {key}; tell them apart with --key or --where."
        for key, _ in connection.execute(query).fetchall()
        if not {"device", "cluster"} & set(keys)
    ]


def read_stats(
    connection: DuckDBPyConnection, runs: list[str], metric: str, keys: list[str], by: str, region: str | None
) -> Rows:
    keys = list(dict.fromkeys(keys))
    known = {
        key for (key,) in connection.execute(f"SELECT DISTINCT key FROM run_metadata WHERE {among(runs)}").fetchall()
    }
    for key in set(keys) - known - {"loaded_at"}:
        raise PerfdbError(f"no selected run has the metadata {key}; `perfdb runs --all` lists theirs")
    names = ["region", "kernel"] if choice(by, "--by", ("region", "kernel")) == "kernel" else ["region"]
    groups = [f"metadata[{literal(key)}]" for key in keys]
    titles = [f"{key} (metadata)" if key in names + _STATISTICS else key for key in keys]
    columns = names + [f"{group} AS {identifier(title)}" for group, title in zip(groups, titles, strict=True)]
    order = ["path", *names[1:], *(f"try_cast({group} AS DOUBLE), {group}" for group in groups)]
    lists = (f"[{', '.join(map(literal, texts))}]" for texts in (keys, runs))
    rows = Rows.of(
        connection,
        f"SELECT {', '.join(columns + _STATISTICS)} FROM {by}_stats({literal(metric)}, {', '.join(lists)})"
        f" WHERE {within(region)} ORDER BY {', '.join(order)}",
    )
    if not rows.rows:
        raise PerfdbError(unknown_metric(connection, runs, metric) + (f"; or no region is {region}" if region else ""))
    return rows
