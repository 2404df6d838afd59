"""The ranked findings, as text."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from perfdb.messages import printable, shortened_apart
from perfdb.present.formatting import seconds
from perfdb.rows import Answer

Record = dict[str, Any]


def text(answer: Answer) -> str:
    budgets = {record["run"]: record for record in answer.more["budget"].records()}
    findings = answer.rows.records()
    names = (record[column] or "" for record in findings for column in ("region", "kernel"))
    short = shortened_apart(names, 50)
    lines = []
    for run in dict.fromkeys([*(record["run"] for record in findings), *budgets]):
        records = [record for record in findings if record["run"] == run]
        by_tree = any(record["clock"] == "calltree" for record in records)
        if run in budgets:
            lines += [f"{run}: {budget_text(budgets[run])}"]
            lines += ["By the wall-clock time that could be saved:" if records else "No wait is worth fixing."]
        else:
            clock = "the call tree's" if by_tree else "profiled"
            lines.append(f"{run}: kernels by the time they could save, in {clock} time")
        for rank, entry in groupby(records, key=lambda record: record["kernel_rank"]):
            lines += ["", *_entry(rank, list(entry), short, by_tree=by_tree)]
        lines.append("")
    return "\n".join(map(printable, lines))


def budget_text(budget: Record) -> str:
    parts = [
        f"{name} {budget[name]:.0f}%"
        for name in ("compute", "communication", "copy", "idle")
        if (budget[name] or 0) >= 0.5
    ]
    mean = f", mean of {budget['gpus']} GPUs" * (budget["gpus"] > 1)
    return f"{_time(budget['span_ns'])} from the first GPU event to the last{mean}: {', '.join(parts)}"


def _entry(rank: int, records: list[Record], short: dict[str, str], *, by_tree: bool) -> Iterator[str]:
    first, *causes = records
    heading = f"{rank}. {short[first['region']] or '(root)'}"
    if first["kernel"] is not None:
        share = "" if first["pct_of_run"] is None else f", {first['pct_of_run']:.0f}% of kernel time"
        time = _time(first["run_time_ns"]) or "time unknown"
        if first["clock"] == "ncu" and by_tree:
            time += " as profiled: not in the call tree"
        heading += f"  ▸ {short[first['kernel']]}  ({time}{share})"
    yield heading
    for record in records:
        has_advice = bool(record["advice"]) and (record is not first or not causes)
        saving = f"; could save {_time(record['saving_ns'])}" if has_advice and record["saving_ns"] else ""
        yield f"   {record['finding']}: {record['evidence']}{saving}"
        if record["line"]:
            yield f"   {record['file']}:{record['line']}: {(record['line_text'] or '').strip()}".rstrip(": ")
        if has_advice:
            yield f"   → {record['advice']}"


def _time(ns: float | None) -> str:
    return seconds(ns and ns / 1e9)
