"""The forms in which some results are shown to people, where plain rows would not read well."""

import re
import shutil
import textwrap
from itertools import groupby
from typing import Any

from perfdb.messages import listed, printable, shortened_apart
from perfdb.present import comparison, diagnosis, formatting
from perfdb.present.formatting import seconds
from perfdb.rows import Answer, Rows

TREE_KEYS = ["path", "region", "kind", "name", "sampled"]
_MOST_RUN_COLUMNS = 12
_TITLES = {
    "gpu_time_inclusive_s": "GPU time",
    "cpu_time_inclusive_s": "CPU time",
    "launches_inclusive": "launches",
    "duration_inclusive_ns": "profiled time",
}
_CLOCKS = "GPU time is the call tree's. Profiled time is the counter tool's, which replays kernels.\n"


def render(name: str, answer: Answer, form: str, options: dict[str, Any]) -> str:
    """The answer of the command `name`."""
    rows = answer.rows
    match name, form:
        case "tree" | "demo", "table" | "markdown":
            clocks = {column.split(" [")[0] for column in rows.columns} >= {
                "gpu_time_inclusive_s",
                "duration_inclusive_ns",
            }
            return formatting.FORMATS[form](tree_table(rows)) + f"\n{_CLOCKS}" * clocks
        case "stats", "table":
            rows = stats_table(rows, options["metric"])
        case "runs", "table":
            return runs_text(rows, all_keys=options["all_keys"])
        case "describe", "table":
            return wrapped_text(rows)
        case "diagnose", "table":
            return diagnosis.text(answer)
        case "source", "table":
            return source_text(rows)
        case "compare", "table" | "markdown":
            return comparison.text(answer) if form == "table" else comparison.markdown(answer)
    return formatting.FORMATS[form](rows)


def cell(column: str, value: Any) -> Any:
    """Times get a unit that suits them."""
    unit = re.search(r"_(n?s)(?: \[.*)?$", column)
    if unit and isinstance(value, int | float) and not column.startswith("per_") and "_per_" not in column:
        return seconds(value / (1e9 if unit[1] == "ns" else 1))
    return value


def title(column: str) -> str:
    """Without the unit, since each cell has its own."""
    name, run = re.fullmatch(r"(.*?)( \[.*)?", column, re.DOTALL).groups("")  # type: ignore[union-attr]
    return _TITLES.get(name, re.sub(r"_n?s$", "", name) if cell(name, 0) == "0" else name) + run


def stats_table(stats: Rows, metric: str) -> Rows:
    """The statistics are in the metric's unit."""
    as_metric = [metric if name in ("mean", "std", "min", "median", "max") else "" for name in stats.columns[1:]]
    return Rows(stats.columns, [(region or "(root)", *map(cell, as_metric, rest)) for region, *rest in stats.rows])


def tree_table(tree: Rows) -> Rows:
    records = tree.records()
    depths = [len(record["path"]) + (record["kind"] != "region") for record in records]
    metrics = tree.columns[len(TREE_KEYS) :]
    short = shortened_apart((record["name"] for record in records), 60)
    rows = []
    continues: list[bool] = []  # at each level, whether a later sibling follows
    for record, depth in zip(reversed(records), reversed(depths), strict=True):
        continues = (continues + [False] * depth)[:depth]
        branches = ["│  " if more else "   " for more in continues[:-1]] + [
            "├─ " if more else "└─ " for more in continues[-1:]
        ]
        continues[-1:] = [True] * min(depth, 1)
        mark = {"region": "", "api": "· "}.get(record["kind"], "▸ ")
        name = "".join(branches) + mark + short[record["name"]] + (" *" if record["sampled"] else "")
        rows.append((name, *(cell(column, record[column]) for column in metrics)))
    return Rows(["", *map(title, metrics)], rows[::-1])


def runs_text(runs: Rows, *, all_keys: bool) -> str:
    if not all_keys:
        hidden = runs.columns[_MOST_RUN_COLUMNS:]
        more = f"Also differing (see --all): {printable(listed(hidden, 8))}\n" if hidden else ""
        return formatting.as_table(runs.pick(*runs.columns[:_MOST_RUN_COLUMNS]), 36) + more
    turned = [(name, *(row[at] for row in runs.rows)) for at, name in enumerate(runs.columns)]
    return formatting.as_table(Rows(["", *map(str, turned[0][1:])], turned[1:]), 50)


def wrapped_text(rows: Rows) -> str:
    width = min(shutil.get_terminal_size().columns, 110)
    lines = []
    for *head, description in rows.rows:
        lines.append(printable("  ".join(head)))
        lines += textwrap.wrap(printable(description or ""), width, initial_indent="    ", subsequent_indent="    ")
    return "\n".join(lines) + "\n"


def source_text(lines: Rows) -> str:
    """A table for each file, without the costs that it does not have."""
    parts = []
    for (run, region, kernel, file), rows in groupby(lines.rows, key=lambda row: row[:4]):
        cells = [
            (line, *(value or None for value in values), code and code.strip())
            for line, *values, code in (row[4:] for row in rows)
        ]
        table = Rows(lines.columns[4:], cells).without_empty_columns()
        heading = printable(f"{run}: {region or '(root)'} ▸ {kernel}, {file or 'without a line table'}")
        parts.append(f"{heading}\n{formatting.as_table(table)}")
    return "\n".join(parts)
