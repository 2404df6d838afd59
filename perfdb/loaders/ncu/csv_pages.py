"""The output of `ncu --csv`: the details page, the raw page and per-kernel summaries."""

import re
from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path

from perfdb.errors import BadProfile
from perfdb.loaders import tables, text
from perfdb.loaders.formats import Options
from perfdb.loaders.ncu.printed import PrintedLaunch, metric_name, to_profiles, whole_number
from perfdb.loaders.profile import Profile
from perfdb.loaders.shapes import StackRanges

_PUSH_POP = "thread Domain:Push/Pop_Range"
_START_END = "Id:Domain:Start/Stop_Range"
_SUMMARY_RANGES = "Range:PL_Type"
_IDENTITY = ["ID", "Process ID", "Host Name", "Domain", _SUMMARY_RANGES, "Kernel Name", "Device"]
_IDENTITY += ["Block Size", "Grid Size"]
_RULE = ["Rule Name", "Rule Type", "Rule Description", "Estimated Speedup", "Estimated Speedup Type"]
_OTHERS = ["Process Name", "Stream", "CC", "Invocations", "Average", "Section Name", "Body Item Label"]
_OTHERS += ["Metric Name", "Metric Unit", "Metric Value"]
_TITLES = {title.lower(): title for title in (*_IDENTITY, *_RULE, *_OTHERS)}

_NVTX_CELL = re.compile(r'(?<=",")(\d* {1,2}"")(.*?)("" )(?=",")')
_ENTRY = re.compile(
    r"(?P<name>.*?):(?P<payload_type>none|U?Int\d\d|Uint\d\d|Double|Float|J[Ss]\w+):(?P<payload>.*?)"
    r":(?:none|A?RGB):(?P<color>none|0x[0-9a-fA-F]{1,8}|0):(?:none|[A-Z]+):.*",
    re.DOTALL,
)


def read(path: Path, options: Options) -> Iterator[Profile]:
    with text.streamed(path) as (ended, progress):
        lines = (line.removesuffix("\n") for line in ended)
        blank, first = next(((number, line) for number, line in enumerate(lines) if line.strip()), (0, ""))
        lines = chain([first], lines)  # type: ignore[assignment]
        if turned := re.match(r'\s*"?ID"?([,;\t])"?\d', first):
            launches = _turned_launches(list(tables.rows(lines, turned[1], blank)))
            yield from to_profiles(launches, options, progress, lambda: False)
            return
        start, header, delimiter = tables.find_header(lines, "Kernel Name")
        body = _Body(header, delimiter)
        rows = tables.rows(body.lines(ended), delimiter, blank + start)
        yield from to_profiles(_launches(rows), options, progress, lambda: body.was_cut)


class _Body:
    def __init__(self, header: str, delimiter: str) -> None:
        self._header, self._delimiter, self.was_cut = header, delimiter, False

    def lines(self, ended: Iterator[str]) -> Iterator[str]:
        """ncu ends each line. An editor may drop the last ending, but leaves no row shorter than all the others."""
        quoted, between = self._header.lstrip().startswith('"'), f'"{self._delimiter}"'
        fewest = self._header.count(between)
        yield _data_line(self._header, quoted)
        for raw in ended:
            line = _data_line(raw.removesuffix("\n"), quoted)
            if line and quoted:
                cells = line.count(between)
                self.was_cut = raw[-1] != "\n" and (cells < fewest or line[-1] not in ('"', self._delimiter))
                fewest = min(fewest, cells)
            if not self.was_cut:
                yield line


def _turned_launches(rows: list[tuple[int, list[str]]]) -> list[PrintedLaunch]:
    """The GUI's raw page has a column for each launch, and each unit in brackets after its name."""
    (_, header), launches = rows[0], []
    for line, row in rows:
        if len(row) != len(header):
            raise BadProfile(f"is cut short or damaged: line {line} does not fit the first; export it again")
    titles = [row[0].strip().removesuffix("]").partition(" [")[::2] for _, row in rows]
    for column in range(1, len(header)):
        cells = {name: row[column].strip() for (name, _), (_, row) in zip(titles, rows, strict=True)}
        launch = _launch(1, cells | {"Kernel Name": cells.get("Demangled Name") or cells.get("Function Name", "")})
        for name, unit in (title for title in titles if "__" in title[0] and ":" not in title[0]):
            launch.add_value("", name, unit, re.sub(r" \{\d+\}$", "", cells[name]))
        launches.append(launch)
    return launches


def _data_line(line: str, quoted: bool) -> str:
    """Blank if the line is ncu's or the program's chatter. ncu quotes every cell, but not quotes in names."""
    line = line.strip(" ")
    if line.startswith("==") or (quoted and not line.startswith('"')):
        return ""
    return _NVTX_CELL.sub(_escape_names, line) if '"" ","' in line else line


def _escape_names(cell: re.Match[str]) -> str:
    entries = cell[2].split('""  ""')
    if not any('"' in entry.replace('""', "") for entry in entries):
        return cell[0]
    return cell[1] + '""  ""'.join(entry.replace('"', '""') for entry in entries) + cell[3]


def _launches(rows: Iterator[tuple[int, list[str]]]) -> Iterator[PrintedLaunch]:
    _, titles = next(rows, (0, ["(no header)"]))
    header = [_title(title) for title in titles]
    value_column = next((name for name in ("Metric Value", "Average") if name in header), None)
    needed = header.index(value_column) if value_column else max(i for i, name in enumerate(header) if name)
    if value_column and not {"Metric Name", "Metric Unit"} <= set(header):
        raise BadProfile('lacks the column "Metric Name" or "Metric Unit"; export it again')
    launches: dict[tuple[object, ...], PrintedLaunch] = {}
    units: dict[str, str] | None = None
    pages, foreign_width = 0, None
    current: PrintedLaunch | None = None
    raw_columns = [name for name in dict.fromkeys(header) if "_" in name and ":" not in name]
    raw_names: list[str] = []
    raw_units: list[str] = []
    for line, row in rows:
        if not row[0].isdigit() and [_title(title) for title in row[:3]] == header[:3]:
            if row != titles:
                raise BadProfile(f"has a second table, with other columns, at line {line}; split the file")
            pages, units = pages + 1, None  # another ncu wrote to the same log, and numbers its launches anew
            continue
        # With --print-details all, a section can have a narrow table of its own, under its own header.
        if (
            len(row) <= needed
            and "Body Item Label" in header
            and (whole_number(row[0]) is None or len(row) == foreign_width)
        ):
            foreign_width = len(row)
            continue
        foreign_width = None
        cells = dict(zip(header, map(str.strip, row), strict=False))
        is_launch = whole_number(cells.get("ID", cells.get("Invocations", ""))) is not None
        if not is_launch and not value_column and not cells.get("Kernel Name"):
            if units is not None and not launches:
                raise BadProfile(f"has a second row of units at line {line}; export it again")
            units = units or cells
            raw_units = [units.get(column, "") for column in raw_columns]
            raw_names = list(map(metric_name, repeat(""), raw_columns, raw_units))
        if not is_launch:
            continue
        is_rule = value_column and cells.get("Rule Name") and not cells.get("Metric Name")
        if len(row) <= needed and not is_rule:
            raise BadProfile(f"is cut short or damaged: line {line} has too few columns; export it again")
        if any(row[len(header) :]):
            raise BadProfile(f"has more cells than columns at line {line}; export it again")
        key = (pages, *map(cells.get, _IDENTITY))
        if key not in launches:
            launches[key] = _launch(line, cells)
        if current and current is not launches[key]:
            yield current
        current = launches[key]
        if value_column:
            _add_long_row(current, cells, value_column)
        elif units is None:
            raise BadProfile("lacks the row of units below its header; export it again")
        elif not current.values:
            current.values = dict(
                zip(raw_names, zip(raw_units, map(cells.__getitem__, raw_columns), strict=True), strict=True)
            )
    if current:
        yield current


def _title(title: str) -> str:
    """As ncu spells it, whatever a script did to its case."""
    title = title.strip()
    for known in (_PUSH_POP, _START_END, _SUMMARY_RANGES):
        if re.match(known.replace("_", "[_ ]"), title, re.IGNORECASE):
            return known
    return _TITLES.get(title.lower(), title.lower() if title.isupper() else title)


def _add_long_row(launch: PrintedLaunch, cells: dict[str, str], value_column: str) -> None:
    if cells.get("Metric Name"):
        section, table = cells.get("Section Name", ""), cells.get("Body Item Label", "")
        launch.add_value(section, cells["Metric Name"], cells.get("Metric Unit", ""), cells[value_column], table)
    elif cells.get("Rule Name"):
        launch.add_rule(*(cells.get(column, "") for column in _RULE))


def _launch(line: int, cells: dict[str, str]) -> PrintedLaunch:
    if not cells.get("Kernel Name"):
        raise BadProfile(f"names no kernel at line {line}; export it again")
    thread = whole_number(cells.get(_PUSH_POP, "").partition(" ")[0])
    launch = PrintedLaunch(
        line,
        cells["Kernel Name"],
        grid=cells.get("Grid Size", ""),
        block=cells.get("Block Size", ""),
        process=whole_number(cells.get("Process ID", "")),
        program=cells.get("Process Name", ""),
        thread=thread,
        stream=whole_number(cells.get("Stream", "")),
        compute_capability=cells.get("CC", ""),
        invocations=whole_number(cells.get("Invocations", "")),
    )
    pushed = [entry.partition(":")[::2] for entry in _entries(cells.get(_PUSH_POP, ""))]
    pushed += [(cells.get("Domain", ""), entry) for entry in _entries(cells.get(_SUMMARY_RANGES, ""))]
    depths: dict[str, int] = {}
    for domain, entry in pushed:
        depths[domain] = depths.get(domain, 0) + 1
        launch.ranges.append(_range(line, entry, StackRanges(0, domain, "push_pop", depths[domain], "", thread)))
    for entry in _entries(cells.get(_START_END, "")):
        domain, _, rest = entry.partition(":")[2].partition(":")
        launch.ranges.append(_range(line, rest, StackRanges(0, domain, "start_end", None, "")))
    return launch


def _entries(cell: str) -> list[str]:
    inside = cell[cell.find('"') + 1 : cell.rfind('"')]
    return re.split(r'" {1,2}"', inside) if '"' in cell else []


def _range(line: int, entry: str, place: StackRanges) -> StackRanges:
    found = _ENTRY.fullmatch(entry) if entry.count(":") < 1000 else None
    if not found:
        raise BadProfile(f"has an NVTX range at line {line} that cannot be read; load the report itself")
    return place._replace(
        name=found["name"],
        color=None if found["color"] == "none" else int(found["color"], 16),
        payload=None if found["payload_type"] == "none" else found["payload"],
    )
