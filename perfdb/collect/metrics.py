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

    `offered` holds the base names from `ncu --query-metrics`. Without it, as in a dry run, the names are those
    that all chips have, and a pattern for the tensor counters.
    """
    with database.reading_empty() as connection:
        inputs = connection.execute(_INPUTS, [_PURPOSES[purpose]]).fetchall()
        ((tensor_pattern,),) = connection.execute("SELECT _derived.tensor_metrics()").fetchall()
    metrics, lacking = [], []
    for needed_by, names in inputs:
        usable = [name for name in names if offered is None or is_offered(name, offered)]
        is_rare = needed_by is None  # only some chips have it, and the others do not miss it
        if usable and not (is_rare and offered is None):
            metrics.append(usable[0])
        elif not is_rare:
            lacking.append(names[0])
    if "flop" in _PURPOSES[purpose]:
        if offered is None:
            metrics.append(tensor_pattern)
        else:
            names = [base + suffix for base in sorted(offered) for suffix in (".sum", ".sum.peak_sustained")]
            tensor = [name for name in names if re.search(tensor_pattern.removeprefix("regex:"), name)]
            by_instruction = [
                "sm__inst_executed_pipe_tensor.sum",
                "sm__inst_executed_pipe_tensor.sum.peak_sustained",
            ]
            metrics += tensor or [name for name in by_instruction if is_offered(name, offered)]
    return metrics, lacking


def is_offered(metric: str, offered: Collection[str]) -> bool:
    # Patterns, and names without a suffix, are ncu's own; the query does not list them.
    return ":" in metric or "." not in metric or metric.partition(".")[0] in offered


def offered_metrics(query_output: str) -> set[str]:
    return set(re.findall(r"^([a-z0-9]+__\w+)\s", query_output, re.MULTILINE))
