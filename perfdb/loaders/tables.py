"""Finds a CSV table by its header, among whatever else was written to the file."""

import csv
import re
from collections.abc import Iterable, Iterator

from perfdb.errors import BadProfile
from perfdb.loaders import limits


def find_header(lines: Iterable[str], column: str) -> tuple[int, str, str]:
    """The first line that has `column` as a cell: its index, itself, and the delimiter beside it."""
    cell = re.compile(rf'(^|[,;\t]) ?"? ?{re.escape(column)} ?"? ?([,;\t]|$)', re.IGNORECASE)
    for index, line in enumerate(lines):
        if (found := cell.search(line)) and (delimiter := found[2] or found[1]):
            return index, line, delimiter
    raise BadProfile(f'has no header row with the column "{column}"; export it again')


def rows(lines: Iterable[str], delimiter: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with its line number."""
    csv.field_size_limit(max(csv.field_size_limit(), 10 * limits.NAME_CHARACTERS))
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield first_line + reader.line_num, row
    except csv.Error as error:
        line = first_line + reader.line_num
        raise BadProfile(f"is cut short or damaged at line {line} ({error}); export it again") from error
