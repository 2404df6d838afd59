"""What `load` says about each run: what it paired, what matched, and its issues."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands import gaps
from perfdb.commands.selection import among
from perfdb.ingest.placement import Placement

_VERBS = {"created": "Loaded", "added": "Added to", "rerun": "Loaded rerun", "replaced": "Replaced"}
_MATCHES = {
    "exact": "matched exactly",
    "partial": "matched partially",
    "inferred": "inferred from the main thread",
    "name": "matched by name",
    "nvtx": "placed without a call tree",
    "unmatched": "unmatched",
}


def summary(connection: DuckDBPyConnection, placements: Sequence[Placement]) -> list[str]:
    runs = [placement.run for placement in placements if placement.fresh or placement.renames]
    if not runs:
        return []
    matches, kernels, issues = (
        dict(connection.execute(f"SELECT run, {query} WHERE {among(runs)} GROUP BY run").fetchall())
        for query in (
            "histogram(match) FROM _derived.launch_places",
            "count(*) FROM _derived.kernel_counts",
            "list((issue, message) ORDER BY issue, message) FROM load_issues",
        )
    )
    lines = []
    for placement in (placement for placement in placements if placement.run in runs):
        run, names = placement.run, messages.listed([source.path.name for source in placement.fresh])
        lines.append(f"{_VERBS[placement.action]} {run}: {names.replace(', ', ' + ')}" if names else f"Restored {run}")
        lines += [f"  the earlier {run} is now {new}" for old, new in placement.renames.items() if old == run]
        if run in matches:
            lines.append(f"  {_launches(matches[run])}")
        elif run in kernels:
            lines.append(f"  {messages.counted(kernels[run], 'kernel')} in the call tree; no counters")
        lines += [f"  {message}" for issue, message in issues.get(run, []) if issue != "missing_metrics"]
    if with_gaps := [run for run, found in issues.items() if "missing_metrics" in dict(found)]:
        lines += gaps.missing_metrics(connection, with_gaps, ["instruction"])
    return lines


def _launches(matches: dict[str, int]) -> str:
    counts = [f"{matches[match]:,} {words}" for match, words in _MATCHES.items() if match in matches]
    none_lost = [] if {"nvtx", "unmatched"} & matches.keys() else ["0 unmatched"]
    return f"{messages.counted(sum(matches.values()), 'launch')}: {', '.join(counts + none_lost)}"
