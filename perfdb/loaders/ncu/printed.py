"""What ncu's CSV and console text have in common: launches with labelled, scaled values."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from perfdb.errors import BadProfile
from perfdb.loaders import limits, shapes, spelling
from perfdb.loaders.formats import Options
from perfdb.loaders.ncu import labels
from perfdb.loaders.ncu.nvtx import Stacks
from perfdb.loaders.numbers import Numbers
from perfdb.loaders.profile import DEVICE_PREFIX, Builder, Profile, Scalar, Series

BATCH_VALUES = 300_000
_SIZES = ("launch__grid_size", "launch__block_size")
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
    # What remains of its values and rules once they are converted.
    ordinals: range = range(0)
    metrics: tuple[str, ...] = ()
    kept: dict[str, Scalar] = field(default_factory=dict)

    def add_value(self, section: str, label: str, unit: str, value: str, table: str = "") -> None:
        self.values.setdefault(metric_name(section, label, unit, table), (unit, value))

    def add_rule(self, rule: str, severity: str, message: str, speedup: str, scope: str) -> None:
        self.rules.append((rule, _SEVERITIES.get(severity, severity.lower()), message, speedup, scope))


@lru_cache(maxsize=1 << 14)
def metric_name(section: str, label: str, unit: str, table: str = "") -> str:
    """A section's tables use the same labels for different things, so the table is part of the name."""
    return labels.metric_name(section, f"{table}: {label}" if table and "__" not in label else label, unit)


def whole_number(text: str) -> int | None:
    digits = re.sub(r"[.,]0{1,2}$|[\s,.']", "", text)
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 18 else None


def to_profiles(
    launches: Iterable[PrintedLaunch], options: Options, progress: Callable[[], float], was_cut: Callable[[], bool]
) -> Iterator[Profile]:
    """A launch comes again if its rows are apart. `was_cut` says at the end whether a line had to be left off."""
    converter = _Converter(options)
    waiting: dict[int, PrintedLaunch] = {}
    values = 0
    for launch in launches:
        if values > BATCH_VALUES:
            values = 0
            if converter.can_read(waiting.values()):
                yield converter.convert(waiting.values(), progress())
                waiting = {}
        converter.register(launch)
        waiting[id(launch)] = launch
        values += len(launch.values)
    if was_cut() and not options.partial:
        raise BadProfile("is cut short; add --partial to load the launches that are whole")
    if cut := converter.drop_cut_launch():
        waiting.pop(id(cut), None)
    converter.can_read(waiting.values())
    converter.numbers.conclude()
    yield converter.convert(waiting.values(), 1)
    yield converter.finish(is_cut=bool(cut) or was_cut())


class _Converter:
    """Works a metric at a time, on each distinct text once."""

    def __init__(self, options: Options) -> None:
        self.numbers = Numbers()
        self._builder = Builder()
        self._options = options
        self._launches: list[PrintedLaunch] = []
        self._metric_lists: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._kept: dict[tuple[tuple[str, Scalar], ...], dict[str, Scalar]] = {}
        self._values = 0

    def register(self, launch: PrintedLaunch) -> None:
        if not launch.ordinals:
            first = self._launches[-1].ordinals.stop if self._launches else 0
            launch.ordinals = range(first, first + (launch.invocations or 1))
            limits.check(launch.ordinals.stop, limits.LAUNCHES, "launches")
            self._launches.append(launch)

    def can_read(self, launches: Iterable[PrintedLaunch]) -> bool:
        """Not while a number could be meant in either decimal convention."""
        printed = {(unit, _plain(text)) for unit, text in set().union(*(one.values.values() for one in launches))}
        self.numbers.see(text for _, text in printed)
        # Bytes are whole, so that a point before three digits groups thousands.
        self.numbers.see(
            f"{text},0"
            for unit, text in printed
            if unit == "byte" and _THOUSANDS.fullmatch(text) and text[-4:] != ".000"
        )
        return self.numbers.is_settled

    def drop_cut_launch(self) -> PrintedLaunch | None:
        """A file cut between lines shows only in its last launch, whose metrics stop early."""
        *others, last = [one.metrics + tuple(one.values) if one.values else one.metrics for one in self._launches] or [
            ()
        ]
        if not last and not any(others):
            raise BadProfile("holds no launch with metrics; check that ncu finished, and export it again")
        if not others or last in others or not any(names[: len(last)] == last for names in others):
            return None
        if not self._options.partial:
            raise BadProfile(
                f"is cut short: the launch at line {self._launches[-1].line} lacks its last metrics; "
                "add --partial to load the launches that are whole"
            )
        return self._launches.pop()

    def convert(self, launches: Iterable[PrintedLaunch], progress: float) -> Profile:
        alike: dict[tuple[str, ...], list[PrintedLaunch]] = defaultdict(list)
        batch = Builder()
        for launch in launches:
            for metric in launch.values.keys() & launch.metrics if launch.metrics else ():
                del launch.values[metric]
            alike[tuple(launch.values)].append(launch)
            for rule, severity, message, speedup, scope in launch.rules:
                known = None if isinstance(percent := self.numbers.read(speedup), str) else percent
                batch.add(shapes.RuleMessages(launch.ordinals[0], rule, severity, message, None, known, scope or None))
        for metrics, group in alike.items():
            batch.profile.series += self._series(metrics, group)
            for launch in group:
                seen = launch.metrics + metrics
                launch.metrics, launch.values, launch.rules = self._metric_lists.setdefault(seen, seen), {}, []
        batch.profile.progress = progress
        return batch.finish()

    def _series(self, metrics: tuple[str, ...], launches: list[PrintedLaunch]) -> Iterator[Series]:
        self._values += len(metrics) * sum(len(launch.ordinals) for launch in launches)
        limits.check(self._values, limits.VALUES, "printed values", "load the report itself")
        ordinals = array("i", (ordinal for launch in launches for ordinal in launch.ordinals))
        kept: dict[str, list[Scalar]] = {}
        for metric, cells in zip(metrics, zip(*(one.values.values() for one in launches), strict=True), strict=True):
            is_attribute = metric.startswith(DEVICE_PREFIX)
            if not (is_attribute or metric in _SIZES or self._options.keeps(metric)):
                continue
            values = {cell: self._value(metric, cell, cells, launches) for cell in set(cells)}
            if is_attribute or metric in _SIZES:
                kept[metric] = list(map(values.__getitem__, cells))
            if is_attribute or not self._options.keeps(metric):
                continue
            series = Series(self._builder.metric(metric, labels.base_unit(cells[0][0])[0] or None), ordinals)
            exact = {cell: v for cell, v in values.items() if isinstance(v, int | float) and abs(v) < 1 << 53}
            if len(ordinals) == len(cells) and len(exact) == len(values):
                series.values.extend(map(exact.__getitem__, cells))
            else:
                for launch, cell in zip(launches, cells, strict=True):
                    series.repeat(values[cell], len(launch.ordinals), self._builder)
            yield series
        for launch, row in zip(launches, zip(*kept.values(), strict=True), strict=False):
            items = (*launch.kept.items(), *zip(kept, row, strict=True))
            launch.kept = self._kept.get(items) or self._kept.setdefault(items, dict(items))

    def _value(
        self, metric: str, cell: tuple[str, str], cells: Sequence[object], launches: list[PrintedLaunch]
    ) -> Scalar:
        unit, text = cell
        value = self.numbers.read(_plain(text))
        if isinstance(value, str) and (unit or metric.endswith(".sum")):
            raise BadProfile(
                f'has "{text[:40]}" for {metric} in the launch at line {launches[cells.index(cell)].line}, '
                "which is not a number; export it again"
            )
        factor = labels.base_unit(unit)[1]
        if value is None or isinstance(value, str) or factor == 1:
            return value
        return float(f"{value * factor:.15g}")  # 254.82 us is 254820 ns, not 254819.99999999997

    def finish(self, *, is_cut: bool) -> Profile:
        builder, stacks = self._builder, Stacks(self._builder)
        devices: dict[tuple[int, str], int | None] = {}
        for launch in self._launches:
            if any("\ufffd" in name for name in (launch.name, *(r.name for r in launch.ranges))):
                raise BadProfile(f"has a name at line {launch.line} that is not UTF-8; save the file as UTF-8")
            if (device := (id(launch.kept), launch.compute_capability)) not in devices:
                devices[device] = builder.device(_attributes(launch))
            described = shapes.Launches(
                ordinal=0,
                kind=launch.name if launch.name in ("range", "graph", "cmdlist") else "kernel",
                name_id=builder.kernel(spelling.demangled(launch.name, "")),
                path_id=stacks.path_id(launch.ranges, launch.thread),
                device_key=devices[device],
                grid_size=_size(launch.grid, launch.kept.get(_SIZES[0])),
                block_size=_size(launch.block, launch.kept.get(_SIZES[1])),
                process_id=launch.process,
                thread_id=launch.thread,
                stream=launch.stream,
                is_average=len(launch.ordinals) > 1,
            )
            for ordinal in launch.ordinals:
                builder.add(described._replace(ordinal=ordinal))
        for program in {launch.program for launch in self._launches}:
            builder.metadata("program", program)
        if is_cut:
            builder.issue("cut_short", f"is cut short; loaded its {len(self._launches):,} whole launches")
        builder.profile.complete = False if self._options.partial else None
        return builder.finish()


def _plain(text: str) -> str:
    return _INSTANCES.sub("", text) if text[-1:] == ")" else text


def _attributes(launch: PrintedLaunch) -> dict[str, Scalar]:
    attributes: dict[str, Scalar] = {}
    if capability := re.fullmatch(r"(\d{1,2})(?:[.,](\d)0*)?", launch.compute_capability):
        attributes[f"{DEVICE_PREFIX}compute_capability_major"] = int(capability[1])
        attributes[f"{DEVICE_PREFIX}compute_capability_minor"] = int(capability[2] or 0)
    return attributes | {name: value for name, value in launch.kept.items() if name not in _SIZES}


def _size(dimensions: str, recorded: Scalar) -> int | None:
    """A failed launch has a size of zero, which is unknown."""
    sides = re.findall(r"[0-9]{1,10}", dimensions)[:3]
    size = math.prod(map(int, sides)) if sides else recorded if isinstance(recorded, int | float) else 0
    return int(size) if 0 < size < 1 << 63 else None
