"""Print the call tree with any metrics, runs side by side.

Example: perfdb tree --run naive --run tuned --metric gips --metric dram__sectors_read.sum
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from duckdb import DuckDBPyConnection

from perfdb.commands.metrics import cells, no_values
from perfdb.commands.options import Cli, Db, Fold, Many, Ranks, Region, Runs, Where, as_frame, command, many
from perfdb.commands.selection import among, select_ranks, selected, within
from perfdb.errors import PerfdbError, UsageError
from perfdb.present.layouts import TREE_KEYS
from perfdb.rows import Answer, Rows

Path = tuple[str, ...]
Node = tuple[Path, str, str]  # path, kind and the name that is the same in every run

_DEFAULT_METRICS = [
    "gpu_time_inclusive_s",
    "cpu_time_inclusive_s",
    "launches_inclusive",
    "duration_inclusive_ns",
]


@command(as_frame)
def tree(
    run: Runs = None,
    *,
    where: Where = None,
    metric: Annotated[Many, Cli("A metric, or a column of a view. Repeatable.", "NAME")] = None,
    region: Region = None,
    depth: Annotated[int | None, Cli("Show this many levels.", "N")] = None,
    api: Annotated[bool, Cli("Show API calls too.")] = False,
    operators: Annotated[bool, Cli("Show PyTorch's operators above their kernels.")] = False,
    rank: Ranks = None,
    fold: Fold = False,
    db: Db = None,
) -> Answer:
    """The call tree in reading order, with a column per run and metric of `metric_catalogue`."""
    with selected(db, run, where, fold=fold, newest=True) as (connection, runs):
        ranks = select_ranks(connection, runs, rank)
        if operators + api + bool(ranks) > 1:
            raise UsageError("give only one of --api, --operators and --rank")
        source = "rank_tree_rows" if ranks else "operator_tree_rows" if operators else "tree_rows"
        rows = read_tree(
            connection, runs, many(metric), region=region, depth=depth, api=api, source=source, ranks=ranks
        )
    sampled = "* sampled: not all launches were profiled, so their counts are not totals"
    return Answer(rows, [sampled] * any(record["sampled"] for record in rows.records()))


def read_tree(
    connection: DuckDBPyConnection,
    runs: list[str],
    metrics: list[str],
    *,
    region: str | None = None,
    depth: int | None = None,
    api: bool = False,
    source: str = "tree_rows",
    ranks: Sequence[int] = (),
) -> Rows:
    kinds = "TRUE" if api else "kind != 'api'"
    order = "node_id" if source == "tree_rows" else "gpu_time_inclusive_s DESC"
    query = f"FROM _derived.{source} WHERE {among(runs)} AND {kinds} AND {within(region)} ORDER BY {order}, path, name"
    found = Rows.of(connection, query)
    if not found.rows:
        raise PerfdbError(
            f"no region matches {region}; `perfdb tree` shows them" if region else "the run has no such tree"
        )
    sides = [_side(run, rank, runs) for run in runs for rank in ranks] or runs
    nodes: dict[Node, dict[str, dict[str, Any]]] = defaultdict(dict)
    for record in sorted(found.records(), key=lambda record: runs.index(record["run"])):
        if (side := _side(record["run"], record.get("rank"), runs)) in sides:
            nodes[tuple(record["path"]), record["kind"], record["signature"] or record["name"]][side] = record
    for name in (name for name in metrics if name not in found.columns):
        if source != "tree_rows":
            kept = ", ".join(column for column in found.columns if column.endswith(("_s", "_inclusive")))
            raise UsageError(f"{name} is not kept by rank or operator; these are {kept}")
        _add_metric(connection, runs, name, nodes)
    for path in {below[:length] for below, _, _ in nodes for length in range(len(below))}:
        nodes.setdefault((path, "region", path[-1] if path else "(root)"), {})

    columns = [(name, run) for name in metrics or _DEFAULT_METRICS for run in sides]
    if not metrics:
        filled = {name for name, run in columns if any(of.get(run, {}).get(name) for of in nodes.values())}
        columns = [(name, run) for name, run in columns if name in filled]
    rows = []
    for node in _in_reading_order(list(nodes), depth):
        (path, kind, name), of_runs = node, nodes[node]
        label = next((record["name"] for record in of_runs.values()), name)
        sampled = any(record.get("sampled") for record in of_runs.values())
        values = (of_runs.get(run, {}).get(metric) for metric, run in columns)
        rows.append((list(path), "/".join(path), kind, label, sampled, *values))
    return Rows(TREE_KEYS + [f"{name} [{run}]" if len(sides) > 1 else name for name, run in columns], rows)


def _side(run: str, rank: int | None, runs: list[str]) -> str:
    return run if rank is None else f"{run} rank {rank}" if len(runs) > 1 else f"rank {rank}"


def _add_metric(
    connection: DuckDBPyConnection, runs: list[str], name: str, nodes: dict[Node, dict[str, dict[str, Any]]]
) -> None:
    values = []
    for grain in ("region", "kernel"):  # in one query, DuckDB would compute what they share for all runs
        query = f"SELECT run, path, '{grain}', coalesce(signature, path[-1], '(root)'), value, text"
        values += connection.execute(f"{query} FROM {cells(connection, grain, name)} WHERE {among(runs)}").fetchall()
    if not values:
        raise no_values(connection, name)
    for run, path, kind, identity, value, text in values:
        if record := nodes.get((tuple(path), kind, identity), {}).get(run):
            record[name] = text if value is None else value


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
