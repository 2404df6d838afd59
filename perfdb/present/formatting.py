"""Rows as text: a table for the terminal, CSV, JSON or Markdown."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import chain
from operator import itemgetter
from types import NoneType

from perfdb.messages import printable, shortened_apart
from perfdb.present.csv_cells import as_csv
from perfdb.rows import Column, Rows

_NOT_ASCII = re.compile(r"[^\x00-\x7e]+")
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


def as_table(rows: Rows, widest: int = _WIDEST_CELL) -> str:
    return table_of(rows.columns, _columns(rows), widest)


def table_of(names: list[str], columns: Sequence[Column], widest: int = _WIDEST_CELL) -> str:
    def aligned(name: str, column: Column) -> Iterator[str]:
        title, cells = printable(name), list(map(readable, column.distinct))
        if max(map(len, cells), default=0) > widest:
            cells = list(map(shortened_apart(set(cells), widest).__getitem__, cells))
        cells += [title, ""]
        lengths = list(map(len if "".join(cells).isascii() else _width, cells))
        width, pad = max(lengths), str.rjust if _is_numeric(column.distinct) else str.ljust
        *padded, heading, _ = (
            pad(cell, width + len(cell) - length) for cell, length in zip(cells, lengths, strict=True)
        )
        return chain([heading, "─" * width], map(padded.__getitem__, column.places))

    return "\n".join(map(str.rstrip, map("  ".join, zip(*map(aligned, names, columns), strict=True)))) + "\n"


def as_markdown(rows: Rows) -> str:
    return markdown_of(rows.columns, _columns(rows))


def markdown_of(names: list[str], columns: Sequence[Column]) -> str:
    def cells(column: Column) -> Iterator[str]:
        texts = [readable(v) if type(v) in (int, float) else markdown_text(readable(v)) for v in column.distinct]
        return map(texts.__getitem__, column.places)

    heading = f"| {' | '.join(markdown_text(printable(name)) for name in names)} |\n"
    rule = "|" + "|".join("--:" if _is_numeric(column.distinct) else "---" for column in columns) + "|\n"
    body = " |\n| ".join(map(" | ".join, zip(*map(cells, columns), strict=True)))
    return heading + rule + f"| {body} |\n" * any(len(column.places) for column in columns)


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def as_json(rows: Rows) -> str:
    return json_of(rows.columns, _columns(rows))


def json_of(names: list[str], columns: Sequence[Column]) -> str:
    """JSON has no infinity or NaN, so they are null."""
    import msgspec

    encode = msgspec.json.Encoder(enc_hook=str, decimal_format="number").encode

    def members(key: str, column: Column) -> Iterator[bytes]:
        prefix = encode(key) + b": "
        return map([prefix + encode(_plain(value)) for value in column.distinct].__getitem__, column.places)

    objects = b"},\n {".join(map(b", ".join, zip(*map(members, Rows(names, []).keys(), columns), strict=True)))
    text = objects.decode()
    # A terminal would act on a control character that JSON leaves as it is.
    return (
        ("[{" + (text if text.isascii() else _NOT_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], text)) + "}]\n")
        if objects
        else "[]\n"
    )


FORMATS: dict[str, Callable[[Rows], str]] = {
    "table": as_table,
    "csv": as_csv,
    "json": as_json,
    "markdown": as_markdown,
}
BY_COLUMN: dict[str, Callable[[list[str], Sequence[Column]], str]] = {
    "table": table_of,
    "json": json_of,
    "markdown": markdown_of,
}


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value if isinstance(value, float | int | str | Decimal | NoneType) else str(value)


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _is_numeric(values: Sequence[object]) -> bool:
    kinds = set(map(type, values)) - {NoneType, int, float, Decimal}
    return not kinds or (kinds == {str} and all(map(_AMOUNT.fullmatch, (v for v in values if isinstance(v, str)))))


def _columns(rows: Rows) -> list[Column]:
    return [Column.of(list(map(itemgetter(at), rows.rows))) for at in range(len(rows.columns))]
