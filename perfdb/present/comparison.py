"""A comparison as text."""

from collections import Counter
from pathlib import PurePath
from typing import Any

from perfdb.messages import listed, printable, shortened, shortened_apart
from perfdb.present import formatting
from perfdb.present.formatting import readable, seconds
from perfdb.rows import Answer, Rows

_COUNTS = {
    "instructions_ratio": "instructions",
    "l1_ratio": "L1 traffic",
    "l2_ratio": "L2 traffic",
    "dram_ratio": "DRAM traffic",
}
_CLOCKS = {"calltree": "the call tree's GPU time", "ncu": "profiled time", "cpu": "the call tree's CPU time"}
_MEASURES = {"gpu": "GPU time", "cpu": "CPU time", "wall": "wall time", "busiest_rank": "busiest rank"}


def table(answer: Answer) -> Rows:
    on_other_device = any(key == "device" for key, *_ in answer.more["differences"].rows)
    kernels = shortened_apart((record["kernel"] or "" for record in answer.rows.records()), 40)
    rows = [
        (
            shortened(record["region"] or "(root)", 60),
            kernels[record["kernel"] or ""] if answer.more["sides"].rows[0][2] == "kernel" else None,
            record["change"],
            _time_with_spread(record["a_time_s"], record["a_std_s"]),
            _time_with_spread(record["b_time_s"], record["b_std_s"]),
            *(None if record[name] is None else f"{record[name]:.2f}×" for name in ("speedup", "time_ratio")),
            _launches(record["a_launches"], record["b_launches"]),
            *(
                f"{record[name]:.0f}%" if on_other_device and record[name] is not None else None
                for name in ("a_pct_of_roof", "b_pct_of_roof")
            ),
            explanation(record) or None,
        )
        for record in answer.rows.records()
    ]
    columns = [
        "region",
        "kernel",
        "change",
        "A",
        "B",
        "speed-up",
        "B/A",
        "launches",
        "A of roof",
        "B of roof",
        "what changed (× is B/A)",
    ]
    return Rows(columns, rows).without_empty_columns()


def total_title(total: dict[str, Any]) -> str:
    if total["measure"] == "gpu" and total["clock"] == "ncu":
        return "profiled time, one launch of each" if total["basis"] != "total" else "profiled time"
    return _MEASURES[total["measure"]]


def _totals(answer: Answer) -> Rows:
    """The totals, then the largest regions that hold others."""
    records = answer.more["totals"].records()
    holders = {tuple(record["path"][:-1]) for record in records if len(record["path"]) > 1}
    inclusive = [record for record in records if len(record["path"]) == 1 or tuple(record["path"]) in holders]
    largest = sorted(inclusive, key=lambda record: -max(record["a_time_s"] or 0, record["b_time_s"] or 0))[:8]
    rows = [
        (
            f"in {shortened(record['region'], 60)}" if record["path"] else total_title(record),
            record["change"],
            _time_with_spread(record["a_time_s"], record["a_std_s"]),
            _time_with_spread(record["b_time_s"], record["b_std_s"]),
            None if record["time_ratio"] is None else f"{record['time_ratio']:.2f}×",
        )
        for record in [record for record in records if not record["path"]] + [r for r in inclusive if r in largest]
    ]
    return Rows(["total", "change", "A", "B", "B/A"], rows)


def summary(answer: Answer) -> str:
    records = answer.rows.records()
    ((a, b, by),) = answer.more["sides"].rows
    changes = Counter(record["change"] for record in records)
    parts = [", ".join(f"{count} {change}" for change, count in changes.items()) or "no rows"]
    parts += [f"by {_CLOCKS[one['clock']]}{' per launch' * (one['basis'] != 'total')}" for one in records[:1]]
    return f"A is {listed(a)}; B is {listed(b)}. {by.capitalize()}s: {'; '.join(parts)}."


def verdict_lines(answer: Answer) -> list[str]:
    reasons = [record for record in answer.more["verdict"].records() if record["reason"]]
    lines = [
        f"{one['reason']}{' (accepted)' * one['accepted']}: {shortened(one['message'], 150)}" for one in reasons[:10]
    ]
    more = [f"and {len(reasons) - 10} more, in compare_verdict"] * (len(reasons) > 10)
    return ["Check fails" if answer.more["verdict"].rows[0][0] == "fail" else "No regression", *lines, *more]


def _lines(answer: Answer) -> Rows:
    """Without their text, since a comparison is passed on."""
    rows = [
        (
            one["kernel"],
            PurePath(one["file"]).name,
            one["a_line"],
            one["b_line"],
            one["cost"],
            one["a_value"],
            one["b_value"],
        )
        for one in answer.more["lines"].records()[:8]
    ]
    return Rows(["kernel", "file", "line in A", "line in B", "cost a launch", "A", "B"], rows)


def text(answer: Answer) -> str:
    verdict, *reasons = map(printable, verdict_lines(answer))
    tables = [formatting.as_table(rows) for rows in (_totals(answer), table(answer), _lines(answer)) if rows.rows]
    return "\n".join([*tables, printable(summary(answer)), "\n  ".join([verdict, *reasons])]) + "\n"


def markdown(answer: Answer) -> str:
    def bullets(lines: list[str]) -> str:
        return "\n".join(f"- {formatting.markdown_text(printable(line))}" for line in lines)

    whole = table(answer)
    at = whole.columns.index("change")
    changed = Rows(whole.columns, [row for row in whole.rows if row[at] != "same"])
    verdict, *reasons = verdict_lines(answer)
    tables = (formatting.as_markdown(rows).rstrip() for rows in (_totals(answer), changed) if rows.rows)
    outline = formatting.markdown_text(printable(summary(answer)))
    return (
        "\n\n".join(filter(None, [f"**{verdict}**", bullets(reasons), outline, *tables, bullets(answer.notes)])) + "\n"
    )


def _time_with_spread(time: float | None, spread: float | None) -> str:
    return seconds(time) + ("" if spread is None else f" ± {seconds(spread)}")


def _launches(a: float | None, b: float | None) -> str | None:
    if a == b:
        return None if a is None else readable(a)
    return " → ".join("?" if count is None else readable(count) for count in (a, b))


def explanation(record: dict[str, Any]) -> str:
    parts = [f"from {shortened(record['a_region'], 50)}"] if record["a_region"] else []
    if record["change"] in ("slower", "faster") and record["speedup"]:
        copies = record["copy_change_s"]
        if abs(copies) > 0.1 * abs(record["b_time_s"] - record["a_time_s"]):
            parts.append(f"copies {'+' if copies > 0 else '−'}{seconds(abs(copies))}")
        moved = {name: record[column] for column, name in _COUNTS.items() if abs((record[column] or 1) - 1) > 0.1}
        parts += [f"{name} ×{ratio:.3g}" for name, ratio in moved.items()]
        parts += [f"no longer {finding}" for finding in record["findings_lost"] or []]
        parts += [f"now {finding}" for finding in record["findings_gained"] or []]
    if record["kernels_added"] or record["kernels_missing"]:
        parts.append(f"kernels: {record['kernels_added']} new, {record['kernels_missing']} gone")
    return ", ".join(parts)
