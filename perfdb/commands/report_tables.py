"""The rows that the report shows. The page only chooses among them."""

from duckdb import DuckDBPyConnection

from perfdb.commands.diagnose import findings_query
from perfdb.commands.selection import among
from perfdb.rows import Rows
from perfdb.storage.concurrent import rows_of_each
from perfdb.storage.quoting import literals

_RUNS = """
SELECT
    run, device, calltree_format, launches_inclusive AS launches, unmatched_launches, sampled,
    CASE WHEN calltree_format IS NOT NULL THEN wall_ns END AS wall_ns, greatest(ranks, world_size) AS ranks,
    gpu_time_inclusive_s, cpu_time_inclusive_s, duration_inclusive_ns,
    date_trunc('second', loaded_at)::VARCHAR AS loaded_at
FROM runs
LEFT JOIN (FROM regions WHERE {runs} AND depth = 0) USING (run)
LEFT JOIN (SELECT run, wall_ns, world_size FROM _derived.run_totals WHERE {runs}) USING (run)
LEFT JOIN (SELECT run, max(ranks) AS ranks FROM _derived.nodes WHERE {runs} GROUP BY run) USING (run)
LEFT JOIN (SELECT run, value AS device FROM run_metadata WHERE {runs} AND key = 'device') USING (run)
LEFT JOIN (
    SELECT run, count(*) FILTER (match = 'unmatched') AS unmatched_launches
    FROM _derived.launch_places WHERE {runs} GROUP BY run
) USING (run)
WHERE {runs}
ORDER BY list_position({names}, run)
"""
_TREE = """
SELECT
    run, path, kind, name, sampled,
    gpu_time_inclusive_s, cpu_time_inclusive_s, launches_inclusive, duration_inclusive_ns,
    100 * _derived.ratio(gpu_time_inclusive_s, max(gpu_time_inclusive_s) OVER (PARTITION BY run)) AS pct_of_gpu_time
FROM _derived.tree_rows WHERE {runs} AND kind != 'api' ORDER BY node_id, path, name
"""
_OPERATORS = """
SELECT
    run, path, operator, kind, name, CASE WHEN kind = 'kernel' THEN name END AS kernel,
    gpu_time_inclusive_s, launches_inclusive
FROM _derived.operator_nodes WHERE {runs} ORDER BY gpu_time_inclusive_s DESC, path, operator, name
"""
_KERNELS = """
WITH chosen AS MATERIALIZED (FROM kernels WHERE {runs})
SELECT
    run, path, kernel, signature, dense_rank() OVER (ORDER BY path, kernel_id) AS identity, launches, calltree_launches,
    calltree_gpu_time_s, duration_ns, median_duration_ns, pct_of_run, sampled
FROM _derived.identified_by_signature('chosen')
ORDER BY pct_of_run DESC, duration_ns DESC, path, kernel
"""
_DOTS = "run, path, kernel, device, duration_ns, l1_intensity, l2_intensity, dram_intensity, pct_of_roof, bound_by"
_FLOPS = f"SELECT {_DOTS}, l3_intensity, precision, flops, gflops, substitutes FROM {{}} AND is_incidental IS NOT TRUE"
_SIGNALS = """
SELECT
    run, path, kernel, class, unit, issue_pct, fp64_pct, fp32_pct, tensor_pct, l1_pct, shared_pct, l2_pct, dram_pct,
    occupancy_pct, active_threads, blocks
FROM kernel_signals WHERE {runs}
"""
_LINES = """
SELECT
    run, path, kernel, file, line, instruction_pct, stall_pct, stall, excess_sectors, excess_wavefronts,
    local_sectors, atomic_sectors, CASE WHEN {source} THEN text END AS text
FROM _derived.line_shares WHERE {runs} AND greatest_pct >= 2 AND line IS NOT NULL ORDER BY file, line
"""
# Each table, what a run must hold for it to have rows, and its query. Planning one takes as long as running it.
_TABLES = [
    ("runs", "_facts.runs", _RUNS),
    ("tree", "_facts.runs", _TREE),
    ("operators", "_derived.operator_sums", _OPERATORS),
    ("kernels", "_derived.kernel_counts", _KERNELS),
    (
        "instruction",
        "_derived.first_reports",
        f"SELECT {_DOTS}, gips, substitutes FROM instruction_roofline WHERE {{runs}}",
    ),
    ("flop", "_derived.devices", _FLOPS.format("flop_roofline WHERE {runs}")),
    ("modelled", "_derived.operator_sums", _FLOPS.format("_derived.operator_roofline WHERE {runs}")),
    ("ceilings", "_derived.devices", "FROM ceilings WHERE {runs}"),
    ("signals", "_derived.first_reports", _SIGNALS),
    (
        "stalls",
        "_derived.stall_counts",
        "SELECT run, path, kernel, reason, pct FROM kernel_stalls WHERE {runs} AND pct >= 2 ORDER BY pct DESC",
    ),
    ("lines", "_derived.line_launches", _LINES),
    ("budget", "_derived.budget", "FROM _derived.budget_below WHERE {runs}"),
    ("slices", "_derived.budget", "FROM _derived.timeline_slices({names}) ORDER BY run, lane, start_ns"),
]


def read_tables(connection: DuckDBPyConnection, runs: list[str], *, source: bool) -> dict[str, Rows]:
    """With `source`, every hot line has its text."""
    holders = {holder for _, holder, _ in _TABLES}
    query = " UNION ALL ".join(f"SELECT '{name}' WHERE EXISTS (FROM {name} WHERE {among(runs)})" for name in holders)
    held = {name for (name,) in connection.execute(query).fetchall()}
    wanted = {"findings": findings_query(runs)} | {
        name: query.format(runs=among(runs), names=literals(runs), source=source)
        for name, holder, query in _TABLES
        if holder in held
    }
    found = dict(zip(wanted, rows_of_each(connection, list(wanted.values())), strict=True))
    return {name: Rows([], []) for name, _, _ in _TABLES} | found
