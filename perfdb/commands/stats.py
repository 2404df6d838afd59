"""Count, mean, spread and median of a metric over runs.

Example: perfdb stats gpu_time_s --key variant
"""

from typing import Annotated

from duckdb import DuckDBPyConnection

from perfdb.commands import metrics
from perfdb.commands.options import (
    By,
    Cli,
    Db,
    Fold,
    Many,
    Metric,
    Region,
    Runs,
    Where,
    as_frame,
    command,
    many,
)
from perfdb.commands.selection import among, selected, within
from perfdb.errors import PerfdbError
from perfdb.rows import Answer, Rows
from perfdb.storage.quoting import identifier, literal, literals

_STATISTICS = ["count", "mean", "std", "min", "median", "max", "sampled"]


@command(as_frame)
def stats(
    metric: Metric,
    *,
    key: Annotated[Many, Cli("Group runs by this metadata. Repeatable.", "NAME")] = None,
    by: By = "region",
    run: Runs = None,
    where: Where = None,
    region: Region = None,
    fold: Fold = False,
    db: Db = None,
) -> Answer:
    """Statistics of a metric over runs, per region or kernel and value of the metadata in `key`."""
    with selected(db, run, where, fold=fold) as (connection, runs):
        return read_stats(connection, runs, metric, many(key), by, region)


def read_stats(
    connection: DuckDBPyConnection, runs: list[str], metric: str, keys: list[str], by: str, region: str | None
) -> Answer:
    keys = list(dict.fromkeys(keys))
    query = f"SELECT key, min(value) != max(value) FROM run_metadata WHERE {among(runs)} GROUP BY key"
    differs = dict(connection.execute(query).fetchall())
    for key in set(keys) - differs.keys() - {"loaded_at"}:
        raise PerfdbError(f"no selected run has the metadata {key}; `perfdb runs --all` lists theirs")
    names = ["region", "kernel"] if by == "kernel" else ["region"]
    groups = [f"metadata[{literal(key)}]" for key in keys]
    titles = [f"{key} (metadata)" if key in names + _STATISTICS else key for key in keys]
    columns = names + [f"{group} AS {identifier(title)}" for group, title in zip(groups, titles, strict=True)]
    order = ["path", *names[1:], *(f"try_cast({group} AS DOUBLE), {group}" for group in groups)]
    query = f"""
        WITH wanted AS (FROM {metrics.cells(connection, by, metric)})
        SELECT {", ".join(columns + _STATISTICS)} FROM _derived.statistics('wanted', {literals(keys)}, {literals(runs)})
        WHERE {within(region)} ORDER BY {", ".join(order)}
    """
    rows = Rows.of(connection, query)
    if not rows.rows:
        raise metrics.no_values(connection, metric, region)
    mixed = [key for key in ("cluster", "device") if differs.get(key) and not {"cluster", "device"} & set(keys)]
    return Answer(rows, [f"The runs differ in {key}; tell them apart with --key or --where." for key in mixed])
