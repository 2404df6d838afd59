"""Finds where a metric that was asked for by name comes from."""

from duckdb import DuckDBPyConnection

from perfdb.errors import PerfdbError, UsageError
from perfdb.storage.quoting import literal, literals


def cells(connection: DuckDBPyConnection, grain: str, metric: str) -> str:
    """The SQL for its values in each region or kernel."""
    sources = connection.execute("SELECT source FROM metric_catalogue WHERE metric = ?", [metric]).fetchall()
    return f"_derived.{grain}_cells({literal(metric)}, {literals(source for (source,) in sources)})"


def rank_cells(connection: DuckDBPyConnection, grain: str, metric: str, rank: int) -> str:
    """As `cells`, for the times that are kept by rank."""
    kept = [name for name in connection.view("rank_regions").columns if name.endswith(("_s", "_inclusive"))]
    if metric not in kept:
        raise UsageError(f"{metric} is not kept by rank; these are {', '.join(kept)}")
    return f"""(
        SELECT run, path, _derived.region_of(path) AS region, name AS kernel, signature, FALSE AS sampled,
            {metric} AS value
        FROM _derived.rank_tree_rows WHERE rank = {rank} AND kind = {literal(grain)}
    )"""


def no_values(connection: DuckDBPyConnection, metric: str, region: str | None = None) -> PerfdbError:
    query = """
        SELECT DISTINCT metric FROM metric_catalogue WHERE metric != $1
        ORDER BY jaro_winkler_similarity(metric, $1) DESC LIMIT 3
    """
    similar = ", ".join(name for (name,) in connection.execute(query, [metric]).fetchall())
    wanted = f"{metric} in {region}" if region else metric
    return PerfdbError(f"the selected runs have no numbers for {wanted}; the nearest names are {similar}")
