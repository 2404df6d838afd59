"""`perfdb tree`"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from duckdb import DuckDBPyConnection

from perfdb.commands.arguments import Many, Pairs, many
from perfdb.commands.selection import among, fold_numbered_ranges, select_runs, within
from perfdb.errors import PerfdbError
from perfdb.rows import Rows, as_frame
from perfdb.storage import database
from perfdb.storage.location import Location
from perfdb.storage.quoting import literal

Path = tuple[str, ...]
Node = tuple[Path, str, str]  # path, kind and the name that is the same in every run

IDENTITY = ["path", "region", "kind", "name", "sampled"]
_DEFAULT_METRICS = [
    "gpu_time_inclusive_s",
    "cpu_time_inclusive_s",
    "launches_inclusive",
    "duration_inclusive_ns",
]


def tree_rows(
    run: Many = None,
    *,
    where: Pairs = None,
    metric: Many = None,
    region: str | None = None,
    depth: int | None = None,
    api: bool = False,
    fold: bool = False,
    db: Location = None,
) -> Rows:
    """The call tree in reading order, with a column per metric and run.

    A metric is a column of `regions`, `kernels`, the rooflines or `kernel_signals`,
    or one that Nsight Compute or Caliper recorded.
    """
    with database.reading(db) as connection:
        fold_numbered_ranges(connection, fold)
        runs = select_runs(connection, run, where, newest=True)
        return read_tree(connection, runs, many(metric), region=region, depth=depth, api=api)


tree = as_frame(tree_rows)


def read_tree(
    connection: DuckDBPyConnection,
    runs: list[str],
    metrics: list[str],
    *,
    region: str | None = None,
    depth: int | None = None,
    api: bool = False,
) -> Rows:
    kinds = "TRUE" if api else "kind != 'api'"
    query = f"FROM _derived.tree_rows WHERE {among(runs)} AND {kinds} AND {within(region)} ORDER BY node_id, path, name"
    found = Rows.of(connection, query)
    if not found.rows:
        raise PerfdbError(f"no region matches {region}; `perfdb tree` shows them" if region else "the run has no tree")
    nodes: dict[Node, dict[str, dict[str, Any]]] = defaultdict(dict)
    for record in sorted(found.records(), key=lambda record: runs.index(record["run"])):
        nodes[tuple(record["path"]), record["kind"], record["signature"] or record["name"]][record["run"]] = record
    for name in metrics:
        if name not in found.columns:
            _add_metric(connection, runs, name, nodes)
    for path in {below[:length] for below, _, _ in nodes for length in range(len(below))}:
        nodes.setdefault((path, "region", path[-1] if path else "(root)"), {})

    columns = [(name, run) for name in metrics or _DEFAULT_METRICS for run in runs]
    if not metrics:
        filled = {name for name, run in columns if any(of.get(run, {}).get(name) for of in nodes.values())}
        columns = [(name, run) for name, run in columns if name in filled]
    rows = []
    for node in _in_reading_order(list(nodes), depth):
        (path, kind, name), of_runs = node, nodes[node]
        label = next((record["name"] for record in of_runs.values()), name)
        sampled = any(record["sampled"] for record in of_runs.values())
        values = (of_runs.get(run, {}).get(metric) for metric, run in columns)
        rows.append((list(path), "/".join(path), kind, label, sampled, *values))
    return Rows(IDENTITY + [f"{name} [{run}]" if len(runs) > 1 else name for name, run in columns], rows)


def _add_metric(
    connection: DuckDBPyConnection, runs: list[str], name: str, nodes: dict[Node, dict[str, dict[str, Any]]]
) -> None:
    cells = {
        "region": "SELECT run, path, 'region', coalesce(path[-1], '(root)'), shown",
        "kernel": "SELECT run, path, 'kernel', signature, shown",
    }
    values = []
    for grain, select in cells.items():  # in one query, DuckDB would compute what they share for all runs
        values += connection.execute(
            f"{select} FROM _derived.{grain}_cells({literal(name)}) WHERE {among(runs)}"
        ).fetchall()
    if not values:
        raise PerfdbError(unknown_metric(connection, runs, name))
    for run, path, kind, identity, value in values:
        if record := nodes.get((tuple(path), kind, identity), {}).get(run):
            record[name] = value


def unknown_metric(connection: DuckDBPyConnection, runs: list[str], name: str) -> str:
    query = f"""
        SELECT metric
        FROM (
            SELECT metric FROM launch_metrics WHERE {among(runs[:2])}
            UNION SELECT metric FROM node_metrics WHERE {among(runs)}
            UNION SELECT unnest(flatten(map_values(_derived.view_columns())))
        )
        WHERE metric != $1
        ORDER BY jaro_winkler_similarity(metric, $1) DESC
        LIMIT 3
    """
    similar = ", ".join(metric for (metric,) in connection.execute(query, [name]).fetchall())
    return f"the selected runs have no values of {name}; the nearest names are {similar}"


def _in_reading_order(nodes: list[Node], depth: int | None) -> Iterator[Node]:
    children: dict[Path | None, list[Node]] = defaultdict(list)
    for node in nodes:
        path, kind, _ = node
        if depth is None or len(path) + (kind != "region") <= depth:
            children[path if kind != "region" else path[:-1] if path else None].append(node)
    stack = children[None][::-1]
    while stack:
        node = stack.pop()
        yield node
        if node[1] == "region":
            stack += children[node[0]][::-1]
