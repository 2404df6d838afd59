"""What ncu prints on the console: the details page, the raw page and summaries."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from perfdb.errors import BadProfile
from perfdb.loaders import limits, text
from perfdb.loaders.formats import Options
from perfdb.loaders.ncu.printed import PrintedLaunch, to_profiles, whole_number
from perfdb.loaders.profile import Profile
from perfdb.loaders.shapes import StackRanges

_PROCESS = re.compile(r"\[(\d{1,10})\] (.+)@\S+")
_KERNEL_FACT = re.compile(r", (Context|Stream|Device|CC|Invocations) ([\w.]+)")
_SIZES = re.compile(r" (\([\d, ]+\))x(\([\d, ]+\))$")
_DATE = re.compile(r", \d{4}-\w{3}-\d\d \d\d:\d\d:\d\d$")
_STACK = re.compile(r"NVTX (?:Push/Pop Stack for Thread (\d{1,10})|Start/End Ranges):|== NVTX State ==")
_RANGE = re.compile(r"<(?:\d+,)?(.*)>")
_ATTRIBUTE = re.compile(r"(RGB|Category|ASCII|UNICODE|REGISTERED|U?[Ii]nt\d\d|Double|Float|J[Ss]\w+): ?(.*)")
_RULE = re.compile(r"(INF|OPT|WRN|ERR) {2,}(?:Est\. (Local )?Speedup: ([\d.,]+)%)?(.*)")
_RULER = re.compile(r" *-+( -+){2,}")


def read(path: Path, options: Options) -> Iterator[Profile]:
    page = _Page()
    with text.streamed(path) as (lines, progress):
        yield from to_profiles(page.read(lines), options, progress, lambda: page.was_cut)


class _Page:
    """Reads line by line. `_continue` takes the lines of the table, stack or message that is open."""

    def __init__(self) -> None:
        self.launches: list[PrintedLaunch] = []
        self.in_table = self.was_cut = False
        self._ends_with_ruler = True
        self._continue: Callable[[str], bool] | None = None
        self._process: tuple[int | None, str] = (None, "")
        self._section = self._table = ""
        self._is_foreign = self._has_header = False
        self._columns: list[slice] = []
        self._rows: list[list[str]] = []
        self._shared_ranges: list[StackRanges] = []  # a per-NVTX summary prints them before its kernels
        self._ranges: list[StackRanges] = []
        self._next_range = StackRanges(0, "", "", None, "")

    def read(self, lines: Iterator[str]) -> Iterator[PrintedLaunch]:
        for number, line in enumerate(lines, 1):
            self.was_cut = line[-1] != "\n" and self.is_cut_in(line)
            if not self.was_cut:
                self.feed(number, line.rstrip())
            if len(self.launches) > 1:
                yield self.launches.pop(0)
        self.was_cut |= self.in_table
        self.end_table()
        yield from self.launches

    def feed(self, number: int, line: str) -> None:
        content = line.lstrip()
        if content.startswith(("==PROF==", "==WARNING==", "==ERROR==")):
            return
        if self._start_launch(number, content) or (self._continue and self._continue(line)):
            return
        self._continue = None
        if process := _PROCESS.fullmatch(content):
            self._process = (int(process[1]), process[2])
        elif stack := _STACK.fullmatch(content):
            self._start_stack(content, int(stack[1]) if stack[1] else None)
        elif not self.launches:
            return
        elif content.startswith("Section: "):
            self._section, self._table = content.removeprefix("Section: "), ""
        elif content.startswith("Table Name :"):
            self._table = content.removeprefix("Table Name :").strip()
        elif content.startswith("Metric Name "):
            self._ends_with_ruler = False  # the raw page has no frame around its table
        elif _RULER.fullmatch(line):
            self._columns = [slice(*dashes.span()) for dashes in re.finditer("-+", line)]
            self._rows, self._continue, self.in_table = [], self._table_line, self._ends_with_ruler
        elif rule := _RULE.fullmatch(content):
            scope = "local" if rule[2] else "global" if rule[3] else ""
            self.launches[-1].add_rule(self._section, rule[1], rule[4].strip(), rule[3] or "", scope)
            self._continue = self._rule_line

    def is_cut_in(self, line: str) -> bool:
        """Whether a last line without an ending is part of a longer one. Values reach their table's right edge."""
        if self._continue == self._table_line:
            return bool(line) and len(line.rstrip()) < self._columns[-1].stop
        return line.startswith("  ") and self._continue != self._rule_line and not _RULE.fullmatch(line.lstrip())

    def _start_launch(self, number: int, content: str) -> bool:
        facts = dict(_KERNEL_FACT.findall(content[-200:]))
        if "Context" not in facts and "Invocations" not in facts:
            return False
        if self.in_table:
            raise BadProfile(f"has a table that does not end before line {number}; export it again")
        self.end_table()
        name = _DATE.sub("", content[: content.rfind(f", {next(iter(facts))} ")])
        sizes = _SIZES.search(name[-100:])
        launch = PrintedLaunch(number, name.removesuffix(sizes[0]) if sizes else name)
        launch.grid, launch.block = sizes.groups() if sizes else ("", "")
        launch.process, launch.program = self._process
        launch.stream = whole_number(facts.get("Stream", ""))
        launch.invocations = whole_number(facts.get("Invocations", ""))
        launch.compute_capability = facts.get("CC", "")
        launch.ranges = list(self._shared_ranges)
        self.launches.append(launch)
        self._section, self._continue = "", None
        return True

    def _start_stack(self, title: str, thread: int | None) -> None:
        if title.startswith("=="):
            self._ranges = self._shared_ranges = []
        elif self.launches:
            self._ranges = self.launches[-1].ranges
            self.launches[-1].thread = thread or self.launches[-1].thread
        style = "start_end" if "Start/End" in title else "push_pop"
        self._next_range = StackRanges(0, "", style, None, "", thread)
        self._continue = self._stack_line

    def _stack_line(self, line: str) -> bool:
        content = line.lstrip()
        if not content or content.startswith(("Section: ", "Warning: ", "Metric Name", "---", "NVTX ", "==")):
            return False
        if content != "<default domain>" and (found := _RANGE.fullmatch(content)):
            depth = (self._next_range.depth or 0) + 1 if self._next_range.style == "push_pop" else None
            limits.check_nesting(depth or 0)
            self._next_range = self._next_range._replace(name=found[1], depth=depth)
            self._ranges.append(self._next_range)
        elif self._ranges and (found := _ATTRIBUTE.fullmatch(content)):
            self._ranges[-1] = _with_attribute(self._ranges[-1], found[1], found[2])
        else:
            self._next_range = self._next_range._replace(domain=content, depth=None)
        return True

    def _table_line(self, line: str) -> bool:
        if _RULER.fullmatch(line) and self._rows and self._rows[-1][0] == "Metric Name":
            self._rows, self._has_header = [], True
        elif _RULER.fullmatch(line) and self._table and not self._has_header:
            self._is_foreign = self._has_header = True  # such as the NUMA table, which holds no metrics
        elif _RULER.fullmatch(line) or not (line or self.in_table):
            self.end_table()
        elif line:
            cells = [line[column].strip() for column in self._columns]
            if "".join(cells).replace(" ", "") != line.replace(" ", ""):
                raise BadProfile(f'has a row that does not fit its table: "{line[:60].strip()}"; use --csv')
            if self._rows and not cells[0]:  # a value that was wrapped
                self._rows[-1] = [f"{a} {b}".strip() for a, b in zip(self._rows[-1], cells, strict=True)]
            else:
                self._rows.append(cells)
        return True

    def end_table(self) -> None:
        for label, unit, *_, value in [] if self._is_foreign else self._rows:
            self.launches[-1].add_value(self._section, label, unit, value, self._table)
        self._table, self._is_foreign, self._has_header = "", False, False
        self._rows, self._continue, self.in_table, self._ends_with_ruler = [], None, False, True

    def _rule_line(self, line: str) -> bool:
        if not line.startswith(" " * 8):
            return False
        rules = self.launches[-1].rules
        rule, severity, message, speedup, scope = rules[-1]
        rules[-1] = (rule, severity, f"{message[:4000]} {line.strip()}".strip(), speedup, scope)
        return True


def _with_attribute(described: StackRanges, attribute: str, value: str) -> StackRanges:
    if attribute == "RGB":
        return described._replace(color=int(value, 16) if re.fullmatch("0x[0-9a-f]{1,8}", value) else None)
    if attribute == "Category":
        return described._replace(category=whole_number(value))
    return described if attribute in ("ASCII", "UNICODE", "REGISTERED") else described._replace(payload=value)
