"""Rows as text: a table for the terminal, CSV, JSON or Markdown."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal
from operator import itemgetter
from types import NoneType
from typing import Any, TypeVar

from perfdb.messages import printable, shortened_apart
from perfdb.present.csv_cells import as_csv
from perfdb.rows import Rows

T = TypeVar("T")
_AMOUNT = re.compile(r"[-+]?[\d.,]+( ?[nµm]?s|×|%)?( ± .*)?\*?|")
_WIDEST_CELL = 100
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$@]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")


def readable(value: object) -> str:
    """A value for people: four significant digits, whole numbers in full."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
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


def as_table(rows: Rows, widest: int = _WIDEST_CELL) -> str:
    def aligned(name: str, values: Sequence[object]) -> list[str]:
        title, cells = printable(name), _converted(values, readable)
        cells = list(map(shortened_apart(set(cells), widest).__getitem__, cells))
        width, is_numeric = max(map(_width, {title, *cells})), _is_numeric(values)

        def padded(cell: str) -> str:
            padding = " " * (width - _width(cell))
            return padding + cell if is_numeric else cell + padding

        return _converted([title, "─" * width, *cells], padded)

    columns = map(aligned, rows.columns, _columns(rows))
    return "\n".join(map(str.rstrip, map("  ".join, zip(*columns, strict=True)))) + "\n"


def as_markdown(rows: Rows) -> str:
    def line(values: tuple[object, ...] | list[str]) -> str:
        return "| " + " | ".join(markdown_text(readable(value)) for value in values) + " |\n"

    rule = "|" + "|".join("--:" if right else "---" for right in numeric_columns(rows)) + "|\n"
    return line(rows.columns) + rule + "".join(map(line, rows.rows))


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def as_json(rows: Rows) -> str:
    objects = (json.dumps(_finite(record), default=_plain) for record in rows.records())
    return "[" + ",\n ".join(objects) + "]\n"


FORMATS: dict[str, Callable[[Rows], str]] = {
    "table": as_table,
    "csv": as_csv,
    "json": as_json,
    "markdown": as_markdown,
}


def _plain(value: object) -> object:
    return float(value) if isinstance(value, Decimal) else str(value)


def _finite(value: object) -> object:
    """JSON has no infinity or NaN."""
    if isinstance(value, dict):
        return {str(key): _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def numeric_columns(rows: Rows) -> list[bool]:
    return list(map(_is_numeric, _columns(rows)))


def _is_numeric(values: Sequence[object]) -> bool:
    kinds = set(map(type, values)) - {NoneType, int, float, Decimal}
    return not kinds or (kinds == {str} and all(map(_AMOUNT.fullmatch, (v for v in values if isinstance(v, str)))))


def _columns(rows: Rows) -> list[list[object]]:
    return [list(map(itemgetter(at), rows.rows)) for at in range(len(rows.columns))]


def _converted(values: Sequence[Any], convert: Callable[[Any], T]) -> list[T]:
    """Long results repeat their values, so each distinct one is converted once."""
    are_keys = set(map(type, values)) - {NoneType} in ({str}, {int}, {float})
    keys = values if are_keys else list(map(repr, values))
    results = {key: convert(value) for key, value in dict(zip(keys, values, strict=True)).items()}
    return list(map(results.__getitem__, keys))
