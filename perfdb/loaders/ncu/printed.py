"""What ncu's CSV and console text have in common: launches with labelled, scaled values."""

import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field

from perfdb.errors import BadProfile
from perfdb.loaders import limits, shapes, spelling
from perfdb.loaders.formats import Options
from perfdb.loaders.ncu import labels
from perfdb.loaders.ncu.nvtx import Stacks
from perfdb.loaders.numbers import Numbers
from perfdb.loaders.profile import DEVICE_PREFIX, Builder, Profile, Scalar, Series

_SEVERITIES = {"INF": "info", "OPT": "optimization", "WRN": "warning", "ERR": "error"}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
# Instance lists follow a value in parentheses.
_INSTANCES = re.compile(r"(?<=\d) \(.*\)$")


@dataclass
class PrintedLaunch:
    line: int
    name: str
    grid: str = ""
    block: str = ""
    process: int | None = None
    program: str = ""
    thread: int | None = None
    stream: int | None = None
    compute_capability: str = ""
    invocations: int | None = None  # given by summaries, whose values are averages
    ranges: list[shapes.StackRanges] = field(default_factory=list)
    values: dict[str, tuple[str, str]] = field(default_factory=dict)
    rules: list[tuple[str, str, str, str, str]] = field(default_factory=list)

    def add_value(self, section: str, label: str, unit: str, value: str, table: str = "") -> None:
        """A section's tables use the same labels for different things, so the table is part of the name."""
        name = labels.metric_name(section, f"{table}: {label}" if table and "__" not in label else label, unit)
        self.values.setdefault(name, (unit, _INSTANCES.sub("", value)))

    def add_rule(self, rule: str, severity: str, message: str, speedup: str, scope: str) -> None:
        self.rules.append((rule, _SEVERITIES.get(severity, severity.lower()), message, speedup, scope))


def whole_number(text: str) -> int | None:
    digits = re.sub(r"[.,]0{1,2}$|[\s,.']", "", text)
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 18 else None


def to_profile(launches: list[PrintedLaunch], options: Options, *, was_cut: bool) -> Profile:
    """`was_cut` says that a line had to be left off the end."""
    if was_cut and not options.partial:
        raise BadProfile("is cut short; add --partial to load the launches that are whole")
    is_cut = _drop_cut_launch(launches, options)
    limits.check(sum(launch.invocations or 1 for launch in launches), limits.LAUNCHES, "launches")
    values = sum((launch.invocations or 1) * len(launch.values) for launch in launches)
    limits.check(values, limits.VALUES // 10, "printed values", "load the report itself")
    converter = _Converter(Numbers(_printed_values(launches)), options)
    for launch in launches:
        converter.add(launch)
    if is_cut or was_cut:
        converter.builder.issue("cut_short", f"is cut short; loaded its {len(launches):,} whole launches")
    profile = converter.finish()
    profile.complete = False if options.partial else None
    return profile


def _printed_values(launches: list[PrintedLaunch]) -> Iterator[str]:
    for launch in launches:
        for unit, text in launch.values.values():
            yield text
            # Bytes are whole, so that a point before three digits groups thousands.
            if unit == "byte" and _THOUSANDS.fullmatch(text) and not text.endswith(".000"):
                yield f"{text},0"


def _drop_cut_launch(launches: list[PrintedLaunch], options: Options) -> bool:
    """A file cut between lines shows only in its last launch, whose metrics stop early."""
    if not any(launch.values for launch in launches):
        raise BadProfile("holds no launch with metrics; check that ncu finished, and export it again")
    *others, last = (list(launch.values) for launch in launches)
    if not others or last in others or not any(names[: len(last)] == last for names in others):
        return False
    if not options.partial:
        raise BadProfile(
            f"is cut short: the launch at line {launches[-1].line} lacks its last metrics; "
            "add --partial to load the launches that are whole"
        )
    launches.pop()
    return True


class _Converter:
    def __init__(self, numbers: Numbers, options: Options) -> None:
        self.builder = Builder()
        self._stacks = Stacks(self.builder)
        self._numbers = numbers
        self._options = options
        self._series: dict[str, Series] = {}
        self._programs: set[str] = set()
        self._count = 0

    def add(self, launch: PrintedLaunch) -> None:
        builder = self.builder
        if any("\ufffd" in name for name in (launch.name, *(r.name for r in launch.ranges))):
            raise BadProfile(f"has a name at line {launch.line} that is not UTF-8; save the file as UTF-8")
        ordinals = range(self._count, self._count + (launch.invocations or 1))
        self._count = ordinals.stop
        attributes: dict[str, Scalar] = {}
        if capability := re.fullmatch(r"(\d{1,2})(?:[.,](\d)0*)?", launch.compute_capability):
            attributes[f"{DEVICE_PREFIX}compute_capability_major"] = int(capability[1])
            attributes[f"{DEVICE_PREFIX}compute_capability_minor"] = int(capability[2] or 0)
        for metric, (unit, text) in launch.values.items():
            if metric.startswith(DEVICE_PREFIX):
                attributes[metric] = self._value(launch, metric, unit, text)
            elif self._options.keeps(metric):
                self._store(metric, unit, ordinals, self._value(launch, metric, unit, text))
        described = shapes.Launches(
            ordinal=0,
            kind=launch.name if launch.name in ("range", "graph", "cmdlist") else "kernel",
            name_id=builder.kernel(spelling.demangled(launch.name, "")),
            path_id=self._stacks.path_id(launch.ranges, launch.thread),
            device_key=builder.device(attributes),
            grid_size=_size(launch, launch.grid, "launch__grid_size"),
            block_size=_size(launch, launch.block, "launch__block_size"),
            process_id=launch.process,
            thread_id=launch.thread,
            stream=launch.stream,
            is_average=(launch.invocations or 1) > 1,
        )
        for ordinal in ordinals:
            builder.add(described._replace(ordinal=ordinal))
        for rule, severity, message, speedup, scope in launch.rules:
            percent = self._numbers.read(speedup)
            known = None if isinstance(percent, str) else percent
            builder.add(shapes.RuleMessages(ordinals[0], rule, severity, message, None, known, scope or None))
        self._programs.add(launch.program)

    def finish(self) -> Profile:
        for program in self._programs:
            self.builder.metadata("program", program)
        self.builder.profile.series += self._series.values()
        return self.builder.finish()

    def _value(self, launch: PrintedLaunch, metric: str, unit: str, text: str) -> Scalar:
        value = self._numbers.read(text)
        if isinstance(value, str) and (unit or metric.endswith(".sum")):
            raise BadProfile(
                f'has "{text[:40]}" for {metric} in the launch at line {launch.line}, '
                "which is not a number; export it again"
            )
        factor = labels.base_unit(unit)[1]
        if value is None or isinstance(value, str) or factor == 1:
            return value
        return float(f"{value * factor:.15g}")  # 254.82 us is 254820 ns, not 254819.99999999997

    def _store(self, metric: str, unit: str, ordinals: range, value: Scalar) -> None:
        if metric not in self._series:
            metric_id = self.builder.metric(metric, labels.base_unit(unit)[0] or None)
            self._series[metric] = Series(metric_id, array("i"))
        self._series[metric].ordinals.extend(ordinals)
        self._series[metric].repeat(value, len(ordinals), self.builder)


def _size(launch: PrintedLaunch, dimensions: str, metric: str) -> int | None:
    """A failed launch has a size of zero, which is unknown."""
    if sides := re.findall(r"[0-9]{1,10}", dimensions)[:3]:
        size = math.prod(map(int, sides))
        return size if 0 < size < 1 << 63 else None
    return whole_number(launch.values.get(metric, ("", ""))[1]) or None
