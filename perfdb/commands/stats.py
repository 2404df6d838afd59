"""Count, mean, spread and median of a metric over runs.

Example: perfdb stats gpu_time_s --key variant
"""

from collections.abc import Sequence
from typing import Annotated

from duckdb import DuckDBPyConnection

from perfdb.commands import metrics
from perfdb.commands.options import By, Cli, Db, Fold, Many, Metric, Ranks, Region, Runs, Where, as_frame, command, many
from perfdb.commands.selection import among, select_ranks, selected, within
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
    rank: Ranks = None,
    fold: Fold = False,
    db: Db = None,
) -> Answer:
    """Statistics of a metric over runs, per region or kernel and value of the metadata in `key`."""
    with selected(db, run, where, fold=fold) as (connection, runs):
        return read_stats(connection, runs, metric, many(key), by, region, select_ranks(connection, runs, rank))


def read_stats(
    connection: DuckDBPyConnection,
    runs: list[str],
    metric: str,
    keys: list[str],
    by: str,
    region: str | None,
    ranks: Sequence[int] = (),
) -> Answer:
    keys = list(dict.fromkeys(keys))
    differs = _differing(connection, among(runs))
    for key in set(keys) - differs.keys() - {"loaded_at"}:
        raise PerfdbError(f"no selected run has the metadata {key}; `perfdb runs --all` lists theirs")
    names = ["region", "kernel"] if by == "kernel" else ["region"]
    groups = [f"metadata[{literal(key)}]" for key in keys]
    titles = [f"{key} (metadata)" if key in names + _STATISTICS else key for key in keys]
    columns = names + [f"{group} AS {identifier(title)}" for group, title in zip(groups, titles, strict=True)]
    order = ["path", *names[1:], *(f"try_cast({group} AS DOUBLE), {group}" for group in groups)]
    sources: dict[int | None, str] = {rank: metrics.rank_cells(connection, by, metric, rank) for rank in ranks}
    sources = sources or {None: metrics.cells(connection, by, metric)}
    parts = [
        f"""(WITH wanted AS (FROM {source})
        SELECT *, {"NULL" if rank is None else rank} AS rank
        FROM _derived.statistics('wanted', {literals(keys)}, {literals(runs)}))"""
        for rank, source in sources.items()
    ]
    query = f"""
        SELECT {", ".join(columns + ["rank"] * bool(ranks) + _STATISTICS)} FROM ({" UNION ALL ".join(parts)})
        WHERE {within(region)} ORDER BY {", ".join(order)}, rank
    """
    rows = Rows.of(connection, query)
    if not rows.rows:
        raise metrics.no_values(connection, metric, region)
    mixed = [key for key in ("cluster", "device") if differs.get(key) and not {"cluster", "device"} & set(keys)]
    if mixed:  # only the runs that have the metric are averaged
        counted = " UNION ".join(f"SELECT run FROM {source} WHERE value IS NOT NULL" for source in sources.values())
        differs = _differing(connection, f"{among(runs)} AND run IN ({counted})")
        mixed = [key for key in mixed if differs.get(key)]
    return Answer(rows, [f"The runs differ in {key}; tell them apart with --key or --where." for key in mixed])


def _differing(connection: DuckDBPyConnection, condition: str) -> dict[str, bool]:
    query = f"SELECT key, min(value) != max(value) FROM run_metadata WHERE {condition} GROUP BY key"
    return dict(connection.execute(query).fetchall())
