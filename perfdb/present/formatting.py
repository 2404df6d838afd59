"""Rows as text: a table for the terminal, CSV, JSON or Markdown."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal
from operator import add, itemgetter
from types import NoneType
from typing import NamedTuple

from perfdb.messages import printable, shortened_apart
from perfdb.present.csv_cells import as_csv
from perfdb.rows import Rows

Columns = Sequence[Sequence[object]]
# `readable` for the DOUBLE `$`, in SQL.
READABLE_DOUBLE = "if(abs($) >= 1000 AND abs($) < 1e15, format('{:,.0f}', $), if(isnan($), 'nan', format('{:.4g}', $)))"
_AMOUNT = re.compile(r"[-+]?[\d.,]+( ?[nµm]?s|×|%)?( ± .*)?\*?|")
_WIDEST_CELL = 100
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$@]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")


def readable(value: object) -> str:
    """A value for people: four significant digits, whole numbers in full."""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        return ", ".join(map(readable, value))
    return printable(str(value))


def seconds(value: float | None) -> str:
    if value is None:
        return ""
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if abs(value) >= size * 0.9995:
            return f"{value / size:.{max(0, 2 - int(math.log10(max(abs(value / size), 1))))}f} {unit}"
    return f"{value * 1e9:.0f} ns" if value else "0"


class Layout(NamedTuple):
    """A line is a start, each cell with what comes `before` it, and an end."""

    head: str
    cells: list[list[str]]  # by column
    before: list[str]
    starts: tuple[str, str] = ("", "")  # of the first line, and of the others
    ends: tuple[str, str] = ("", "")  # of the others, and of the last line
    empty: str = ""

    def text(self) -> str:
        rows = ["".join(map(add, self.before, row)) for row in zip(*self.cells, strict=True)]
        lines = (
            f"{self.starts[at > 0]}{row}{self.ends[at == len(rows) - 1]}".rstrip(" ") + "\n"
            for at, row in enumerate(rows)
        )
        return self.head + ("".join(lines) or self.empty)


def as_table(rows: Rows, widest: int = _WIDEST_CELL) -> str:
    return _table(rows.columns, _columns(rows), widest).text()


def as_markdown(rows: Rows) -> str:
    return _markdown(rows.columns, _columns(rows)).text()


def as_json(rows: Rows) -> str:
    return _json(rows.columns, _columns(rows)).text()


def _table(names: list[str], columns: Columns, widest: int = _WIDEST_CELL) -> Layout:
    def aligned(name: str, values: Sequence[object]) -> list[str]:
        title, cells = printable(name), list(map(readable, values))
        cells = list(map(shortened_apart(set(cells), widest).__getitem__, cells))
        width, pad = max(map(_width, [title, *cells])), str.rjust if _is_numeric(values) else str.ljust
        return [pad(cell, width + len(cell) - _width(cell)) for cell in (title, "─" * width, *cells)]

    padded = list(map(aligned, names, columns))
    head = "".join("  ".join(column[line] for column in padded).rstrip() + "\n" for line in (0, 1))
    return Layout(head, [column[2:] for column in padded], ["", *["  "] * len(names)][: len(names)])


def _markdown(names: list[str], columns: Columns) -> Layout:
    heading = f"| {' | '.join(markdown_text(printable(name)) for name in names)} |\n"
    rule = "|" + "|".join("--:" if _is_numeric(values) else "---" for values in columns) + "|\n"
    cells = [[markdown_text(readable(value)) for value in values] for values in columns]
    return Layout(heading + rule, cells, ["| ", *[" | "] * len(names)][: len(names)], ends=(" |", " |"))


def _json(names: list[str], columns: Columns) -> Layout:
    before = [f"{', ' * bool(at)}{json.dumps(key)}: " for at, key in enumerate(Rows(names, []).keys())]
    cells = [[json.dumps(_finite(value), default=_plain) for value in values] for values in columns]
    return Layout("", cells, before, ("[{", " {"), ("},", "}]"), "[]\n")


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


FORMATS: dict[str, Callable[[Rows], str]] = {"table": as_table, "csv": as_csv, "json": as_json, "markdown": as_markdown}
LAYOUTS: dict[str, Callable[[list[str], Columns], Layout]] = {"table": _table, "json": _json, "markdown": _markdown}


def _plain(value: object) -> object:
    return float(value) if isinstance(value, Decimal) else str(value)


def _finite(value: object) -> object:
    """JSON has no infinity or NaN."""
    if isinstance(value, dict):
        return {str(key): _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _is_numeric(values: Sequence[object]) -> bool:
    kinds = set(map(type, values)) - {NoneType, int, float, Decimal}
    return not kinds or (kinds == {str} and all(map(_AMOUNT.fullmatch, (v for v in values if isinstance(v, str)))))


def _columns(rows: Rows) -> Columns:
    return [list(map(itemgetter(at), rows.rows)) for at in range(len(rows.columns))]
