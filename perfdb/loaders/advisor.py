"""Intel Advisor's survey and roofs, exported as CSV."""

import unicodedata
from pathlib import Path

from perfdb.errors import BadProfile
from perfdb.loaders import shapes, tables, text
from perfdb.loaders.formats import Options
from perfdb.loaders.numbers import Numbers
from perfdb.loaders.profile import Builder, Profile

_LOOP = "function call sites and loops"
# In the order of `CpuLoops`; the second title of a pair is from 2016.
_QUANTITIES = (
    ("self time",),
    ("self elapsed time", "elapsed time"),
    ("self gflop", "gflop"),
    ("self memory gb", "l1 gb"),
    ("self l2 gb",),
    ("self l3 gb",),
    ("self dram gb",),
)


def read(path: Path, options: Options) -> Profile:
    content = unicodedata.normalize("NFKC", text.read_text(path))  # spreadsheets leave non-breaking spaces in names
    builder = Builder()
    if _LOOP in content.lower():
        # A [child] row is one version of the loop above it, whose counts include it. A nameless one is a total.
        loops = [(line, row) for line, row in _table(content, _LOOP) if row[_LOOP] and row[_LOOP][:7] != "[child]"]
        printed = [[next((row[t] for t in titles if t in row), "") for titles in _QUANTITIES] for _, row in loops]
        numbers = _numbers([cell for cells in printed for cell in cells])
        for position, ((line, row), cells) in enumerate(zip(loops, printed, strict=True)):
            values = [_quantity(numbers, cell, line) for cell in cells]
            builder.add(shapes.CpuLoops(position, row[_LOOP], row.get("data types"), *values))
    else:
        roofs = [(line, row) for line, row in _table(content, "bandwidth") if row.get("targetdevice") != "GPU"]
        numbers = _numbers([row["bandwidth"] for _, row in roofs])
        for line, row in roofs:
            if per_second := _quantity(numbers, row["bandwidth"], line):
                builder.add(shapes.CpuRoofs(row.get("name", ""), per_second))
    return builder.finish()


def _table(content: str, column: str) -> list[tuple[int, dict[str, str]]]:
    lines = text.lines(content)
    start, _, delimiter = tables.find_header(lines, column)
    (_, header), *rows = tables.rows([line.strip(" ") for line in lines[start:]], delimiter, start)
    while not header[-1].strip():
        header.pop()
    header = [title.strip().lower() for title in header]
    if not rows or column not in header:
        raise BadProfile("has no rows below its header; export it again")
    for line, row in rows:
        if len(row) < len(header) or any(row[len(header) :]):
            raise BadProfile(f"is cut short or damaged: line {line} does not fit the header; export it again")
    return [(line, dict(zip(header, map(str.strip, row), strict=False))) for line, row in rows]


def _numbers(cells: list[str]) -> Numbers:
    # Advisor prints three decimals and no thousands, so "1.200" alone is not ambiguous here.
    uses_commas = any("," in cell and "." not in cell for cell in cells)
    return Numbers(["0,5" if uses_commas else "0.5", *(cell.removesuffix("s") for cell in cells)])


def _quantity(numbers: Numbers, cell: str, line: int) -> float | None:
    """ "< 0.001" is below what Advisor prints, and so unknown."""
    value = None if cell.startswith("<") else numbers.read(cell.removesuffix("s"))
    if isinstance(value, str):
        raise BadProfile(f'has "{cell[:40]}" at line {line}, which is not a number; export it again')
    return None if value is None else float(value)
