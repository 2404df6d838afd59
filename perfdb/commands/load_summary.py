"""What `load` says about each run: what it paired, what matched and what did not."""

from collections.abc import Iterator, Sequence
from typing import Any

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands import gaps
from perfdb.commands.selection import among
from perfdb.ingest.parsing import Parsed
from perfdb.ingest.placement import Placement

_VERBS = {"created": "Loaded", "added": "Added to", "rerun": "Loaded rerun", "replaced": "Replaced"}
_MATCHES = {
    "exact": "matched exactly",
    "partial": "matched partially",
    "inferred": "inferred from the main thread",
    "nvtx": "placed by NVTX path",
    "unmatched": "unmatched",
}
_MATCHED = """
SELECT
    run, match, count(*),
    list(DISTINCT kernel || ' in ' || coalesce(nullif(_derived.region_of(path), ''), 'no region'))
        FILTER (match = 'unmatched'),
    bool_or(len(nvtx_path) > 0),
    bool_or(warp_instructions + l1_transactions + l2_transactions + dram_transactions + duration_ns IS NULL
        OR device IS NULL)
FROM _derived.launch_counts JOIN _derived.kernel_labels USING (run, name_id)
WHERE {}
GROUP BY ALL
"""
# Profiling changes a kernel's time, but not tenfold. Very short kernels are mostly overhead in one clock.
_KERNELS = """
SELECT
    run, count(*), count(*) FILTER (profiled_launches = 0), bool_or(sampled AND profiled_launches > 0),
    count(*) FILTER (
        greatest(comparable_calltree_ns - 10 * duration_ns, duration_ns - 10 * comparable_calltree_ns)
        > 1e4 * profiled_launches
    )
FROM _derived.kernel_counts
WHERE {}
GROUP BY ALL
"""


def summary(connection: DuckDBPyConnection, batch: Sequence[Parsed], placements: Sequence[Placement]) -> list[str]:
    runs = [placement.run for placement in placements if placement.fresh]
    if not runs:
        return []
    matched = connection.execute(_MATCHED.format(among(runs))).fetchall()
    kernels = {run: facts for run, *facts in connection.execute(_KERNELS.format(among(runs))).fetchall()}
    lines: list[str] = []
    for parsed, placement in zip(batch, placements, strict=True):
        if placement.fresh:
            lines += _files(parsed, placement)
            of_run = {match: facts for run, match, *facts in matched if run == placement.run}
            lines += [f"  {line}" for line in _launches(of_run, *kernels.get(placement.run, (0, 0, False, 0)))]
    if with_gaps := sorted({run for run, *_, has_gaps in matched if has_gaps}):
        lines += gaps.missing_metrics(connection, with_gaps, ["instruction"])
        lines += gaps.missing_roofs(connection, with_gaps)
    return lines


def _files(parsed: Parsed, placement: Placement) -> Iterator[str]:
    names = [source.path.name for source in placement.fresh]
    yield f"{_VERBS[placement.action]} {placement.run}: {messages.listed(names).replace(', ', ' + ')}"
    for source in placement.stale:
        yield f"  left out {source.path.name}, which has not changed; to pair it, load it with --run {placement.run}"
    for source in placement.fresh:
        yield from (f"  {source.path.name} {warning}" for warning in parsed.contents[source.path].warnings)


def _launches(
    matches: dict[str, list[Any]], kernels: int, unprofiled: int, sampled: bool, at_odds: int
) -> Iterator[str]:
    if not matches:
        if kernels:
            yield f"{messages.counted(kernels, 'kernel')} in the call tree; no Nsight Compute report"
        return
    total = sum(count for count, *_ in matches.values())
    counts = [f"{matches[match][0]:,} {words}" for match, words in _MATCHES.items() if match in matches]
    none_lost = [] if {"nvtx", "unmatched"} & matches.keys() else ["0 unmatched"]
    yield f"{messages.counted(total, 'launch')}: {', '.join(counts + none_lost)}"
    if "unmatched" in matches:
        yield f"unmatched, with their counters kept: {messages.listed(sorted(matches['unmatched'][1]), 4)}"
        if not any(has_path for _, _, has_path, _ in matches.values()):
            yield "no launch has an NVTX path: run ncu with --nvtx, and Caliper with CALI_SERVICES_ENABLE=nvtx"
    if unprofiled:
        yield f"not profiled: {unprofiled:,} of the call tree's kernels"
    if sampled:
        yield "only a sample of the launches was profiled, so counts are not totals"
    if at_odds:
        yield (
            f"the two clocks differ over tenfold for {messages.counted(at_odds, 'kernel')}: "
            "check that the call tree and the report are of the same build and input"
        )
