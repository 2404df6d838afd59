"""The forms in which some results are shown to people, where plain rows would not read well."""

from __future__ import annotations

import re
import shutil
import textwrap
from collections import Counter
from itertools import groupby
from typing import TYPE_CHECKING, Any

from perfdb import formatting
from perfdb.formatting import readable, seconds
from perfdb.messages import listed, printable, shortened
from perfdb.rows import Rows

if TYPE_CHECKING:
    from perfdb.commands.compare import Comparison

_COUNTS = {"instructions_ratio": "instructions", "l1_ratio": "L1", "l2_ratio": "L2", "dram_ratio": "DRAM"}
_CLOCKS = {"calltree": "the call tree's GPU time", "ncu": "Nsight Compute's time", "cpu": "the call tree's CPU time"}
_MEASURES = {"gpu": "GPU time", "cpu": "CPU time", "wall": "wall time", "busiest_rank": "busiest rank"}
_MOST_RUN_COLUMNS = 12


def cell(column: str, value: Any) -> Any:
    """Times get a unit that suits them."""
    unit = re.search(r"_(n?s)(?: \[.*)?$", column)
    if unit and isinstance(value, int | float) and not column.startswith("per_") and "_per_" not in column:
        return seconds(value / (1e9 if unit[1] == "ns" else 1))
    return value


def with_units(rows: Rows) -> Rows:
    titles = [re.sub(r"_n?s$", "", column).replace("_", " ") for column in rows.columns]
    return Rows(titles, [tuple(map(cell, rows.columns, row)) for row in rows.rows])


def stats_table(stats: Rows, metric: str) -> Rows:
    """The statistics are in the metric's unit."""
    as_metric = [metric if name in ("mean", "std", "min", "median", "max") else "" for name in stats.columns[1:]]
    return Rows(stats.columns, [(region or "(root)", *map(cell, as_metric, rest)) for region, *rest in stats.rows])


def tree_table(tree: Rows) -> Rows:
    from perfdb.commands.tree import IDENTITY

    records = tree.records()
    depths = [len(record["path"]) + (record["kind"] != "region") for record in records]
    metrics = tree.columns[len(IDENTITY) :]
    rows = []
    continues: list[bool] = []  # at each level, whether a later sibling follows
    for record, depth in zip(reversed(records), reversed(depths), strict=True):
        continues = (continues + [False] * depth)[:depth]
        branches = ["│  " if more else "   " for more in continues[:-1]] + [
            "├─ " if more else "└─ " for more in continues[-1:]
        ]
        continues[-1:] = [True] * min(depth, 1)
        mark = {"region": "", "api": "· "}.get(record["kind"], "▸ ")
        name = "".join(branches) + mark + shortened(record["name"], 60) + (" *" if record["sampled"] else "")
        rows.append((name, *(cell(column, record[column]) for column in metrics)))
    return Rows(["", *metrics], rows[::-1])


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


def diagnosis_text(findings: Rows) -> str:
    lines = []
    for run, of_run in groupby(findings.records(), key=lambda record: record["run"]):
        records = list(of_run)
        clock = "the call tree's" if any(record["clock"] == "calltree" for record in records) else "Nsight Compute's"
        lines.append(f"{run}: kernels by the time they could save, in {clock} time")
        for rank, of_kernel in groupby(records, key=lambda record: record["kernel_rank"]):
            first, *causes = of_kernel
            share = "" if first["pct_of_run"] is None else f", {first['pct_of_run']:.0f}% of kernel time"
            place = shortened(first["region"] or "(root)", 50)
            time = cell("_ns", first["run_time_ns"]) or "time unknown"
            if first["clock"] == "ncu" and clock == "the call tree's":
                time += " by Nsight Compute: not in the call tree"
            lines += ["", f"{rank}. {place}  ▸ {shortened(first['kernel'], 50)}  ({time}{share})"]
            for record in (first, *causes):
                has_advice = record is not first or not causes
                saves = has_advice and record["saving_ns"]
                saving = f"; could save {cell('_ns', record['saving_ns'])}" if saves else ""
                lines.append(f"   {record['finding']}: {record['evidence']}{saving}")
                lines += [f"   → {record['advice']}"] * has_advice
        lines.append("")
    return "\n".join(map(printable, lines))


def comparison_table(comparison: Comparison) -> Rows:
    rows = [
        (
            shortened(record["region"] or "(root)", 60),
            shortened(record["kernel"] or "", 40) if comparison.by == "kernel" else None,
            record["change"],
            _time_with_spread(record["a_time_s"], record["a_std_s"]),
            _time_with_spread(record["b_time_s"], record["b_std_s"]),
            *(None if record[name] is None else f"{record[name]:.2f}×" for name in ("speedup", "time_ratio")),
            _launches(record["a_launches"], record["b_launches"]),
            _explanation(record) or None,
        )
        for record in comparison.rows.records()
    ]
    columns = ["region", "kernel", "change", "A", "B", "speed-up", "B/A", "launches", "what changed"]
    return Rows(columns, rows).without_empty_columns()


def totals_table(comparison: Comparison) -> Rows:
    """The totals, then the largest regions that hold others."""
    records = comparison.totals.records()
    holders = {tuple(record["path"][:-1]) for record in records if len(record["path"]) > 1}
    inclusive = [record for record in records if len(record["path"]) == 1 or tuple(record["path"]) in holders]
    largest = sorted(inclusive, key=lambda record: -max(record["a_time_s"] or 0, record["b_time_s"] or 0))[:8]
    rows = [
        (
            f"in {shortened(record['region'], 60)}" if record["path"] else _MEASURES[record["measure"]],
            record["change"],
            _time_with_spread(record["a_time_s"], record["a_std_s"]),
            _time_with_spread(record["b_time_s"], record["b_std_s"]),
            None if record["time_ratio"] is None else f"{record['time_ratio']:.2f}×",
        )
        for record in [record for record in records if not record["path"]] + [r for r in inclusive if r in largest]
    ]
    return Rows(["total", "change", "A", "B", "B/A"], rows)


def comparison_summary(comparison: Comparison) -> str:
    records = comparison.rows.records()
    changes = Counter(record["change"] for record in records)
    parts = [", ".join(f"{count} {change}" for change, count in changes.items()) or "no rows"]
    parts += [f"by {_CLOCKS[one['clock']]}{' per launch' * (one['basis'] != 'total')}" for one in records[:1]]
    return (
        f"A is {listed(comparison.a)}; B is {listed(comparison.b)}. {comparison.by.capitalize()}s: {'; '.join(parts)}."
    )


def verdict_lines(comparison: Comparison) -> list[str]:
    reasons = [record for record in comparison.verdict.records() if record["reason"]]
    lines = [
        f"{one['reason']}{' (accepted)' * one['accepted']}: {shortened(one['message'], 150)}" for one in reasons[:10]
    ]
    more = [f"and {len(reasons) - 10} more, in compare_verdict"] * (len(reasons) > 10)
    return ["Check fails" if comparison.failure else "No regression", *lines, *more]


def comparison_text(comparison: Comparison) -> str:
    verdict, *reasons = map(printable, verdict_lines(comparison))
    tables = [
        formatting.as_table(rows) for rows in (totals_table(comparison), comparison_table(comparison)) if rows.rows
    ]
    return "\n".join([*tables, printable(comparison_summary(comparison)), "\n  ".join([verdict, *reasons])]) + "\n"


def comparison_markdown(comparison: Comparison) -> str:
    def bullets(lines: list[str]) -> str:
        return "\n".join(f"- {formatting.markdown_text(printable(line))}" for line in lines)

    table = comparison_table(comparison)
    at = table.columns.index("change")
    changed = Rows(table.columns, [row for row in table.rows if row[at] != "same"])
    verdict, *reasons = verdict_lines(comparison)
    tables = (formatting.as_markdown(rows).rstrip() for rows in (totals_table(comparison), changed) if rows.rows)
    summary = formatting.markdown_text(printable(comparison_summary(comparison)))
    return (
        "\n\n".join(filter(None, [f"**{verdict}**", bullets(reasons), summary, *tables, bullets(comparison.notes)]))
        + "\n"
    )


def _time_with_spread(time: float | None, spread: float | None) -> str:
    return seconds(time) + ("" if spread is None else f" ± {seconds(spread)}")


def _launches(a: float | None, b: float | None) -> str | None:
    if a == b:
        return None if a is None else readable(a)
    return " → ".join("?" if count is None else readable(count) for count in (a, b))


def _explanation(record: dict[str, Any]) -> str:
    parts = [f"from {shortened(record['a_region'], 50)}"] if record["a_region"] else []
    if record["change"] in ("slower", "faster") and record["speedup"]:
        copies = record["copy_change_s"]
        if abs(copies) > 0.1 * abs(record["b_time_s"] - record["a_time_s"]):
            parts.append(f"copies {'+' if copies > 0 else '−'}{seconds(abs(copies))}")
        moved = {name: record[column] for column, name in _COUNTS.items() if abs((record[column] or 1) - 1) > 0.1}
        parts += [f"{name} ×{ratio:.3g}" for name, ratio in moved.items()]
        parts += [f"−{finding}" for finding in record["findings_lost"] or []]
        parts += [f"+{finding}" for finding in record["findings_gained"] or []]
    if record["kernels_added"] or record["kernels_missing"]:
        parts.append(f"kernels +{record['kernels_added']} −{record['kernels_missing']}")
    return ", ".join(parts)
