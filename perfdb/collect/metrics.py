"""The metrics to collect, from the same definitions that the views read."""

import re
from collections.abc import Collection

from perfdb.storage import database

_PURPOSES = {
    "instruction": ["instruction", "roofs"],
    "flop": ["flop", "roofs"],
    "diagnose": ["instruction", "roofs", "diagnose"],
    None: ["instruction", "roofs", "flop", "diagnose"],
}
_INPUTS = """
SELECT needed_by, list(metric ORDER BY preference)
FROM formula_inputs
WHERE list_contains(?, purpose) OR input = 'duration_ns'
GROUP BY input, needed_by
ORDER BY input
"""


def wanted_metrics(purpose: str | None, offered: Collection[str] | None) -> tuple[list[str], list[str]]:
    """The metrics to ask for, and those that the chip lacks.

    `offered` holds the base names from `ncu --query-metrics`. Without it, as in a dry run, whatever some chips lack is
    asked for by one pattern, which ncu accepts as long as it matches anything.
    """
    with database.reading_empty() as connection:
        inputs = connection.execute(_INPUTS, [_PURPOSES[purpose]]).fetchall()
        ((tensor, stalls),) = connection.execute(
            "SELECT _derived.tensor_metrics(), _derived.stall_metrics()"
        ).fetchall()
    patterns = [tensor] * ("flop" in _PURPOSES[purpose] or purpose == "diagnose") + [stalls] * (
        "diagnose" in _PURPOSES[purpose]
    )
    metrics, lacking, doubtful = [], [], []
    for needed_by, names in inputs:
        if offered is None and (needed_by is None or "dram" in names[0]):
            doubtful += names
        elif usable := [name for name in names if offered is None or is_offered(name, offered)]:
            metrics.append(usable[0])
        elif needed_by:
            lacking.append(names[0])
    if offered is None:
        exact = "|".join(map(re.escape, ["gpu__time_duration.sum", *doubtful]))
        return [*metrics, "|".join([f"regex:^({exact})$", *(one.removeprefix("regex:") for one in patterns)])], lacking
    names = [base + suffix for base in sorted(offered) for suffix in (".sum", ".sum.peak_sustained", ".ratio")]
    metrics += [name for pattern in patterns for name in names if re.search(pattern.removeprefix("regex:"), name)]
    if tensor in patterns and not any("ops_path_tensor" in name for name in metrics):  # Volta counts instructions
        metrics += [name for name in ["sm__inst_executed_pipe_tensor.sum"] if is_offered(name, offered)]
    return metrics, lacking


def is_offered(metric: str, offered: Collection[str]) -> bool:
    # Patterns, and names without a suffix, are ncu's own; the query does not list them.
    return ":" in metric or "." not in metric or metric.partition(".")[0] in offered


def offered_metrics(query_output: str) -> set[str]:
    return set(re.findall(r"^([a-z0-9]+__\w+)\s", query_output, re.MULTILINE))
