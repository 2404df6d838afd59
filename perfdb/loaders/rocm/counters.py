"""AMD's counters, from rocprof-compute or rocprofv3: a column or a row for each, in one file or one for each pass."""

import math
import re
import statistics
from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from operator import itemgetter
from pathlib import Path

from perfdb.errors import BadProfile, EmptyProfile
from perfdb.loaders import limits, shapes
from perfdb.loaders.formats import Options
from perfdb.loaders.profile import DISPATCH_DURATION, NO_PATH, Builder, Profile, Series
from perfdb.loaders.ranges import add_ranges
from perfdb.loaders.rocm import devices, layout, sheets
from perfdb.loaders.rocm.calls import Host
from perfdb.messages import listed, shortened

_CHUNK_CELLS = 1_000_000
_SETTINGS = ("LDS_Per_Workgroup", "Scratch_Per_Workitem", "Arch_VGPR", "Accum_VGPR", "SGPR")
_TIMES = ("Start_Timestamp", "End_Timestamp")
_IDS = ("GPU_ID", "Queue_ID", "Process_Id", "Thread_Id", "Correlation_Id")
_DESCRIBING = ("Dispatch_ID", "Kernel_Name", "Grid_Size", "Workgroup_Size", *_IDS, *_TIMES, *_SETTINGS)
# Merging the passes leaves copies of these, with a number.
_NO_COUNTER = re.compile(rf"({'|'.join(_DESCRIBING)}|[a-z][\w-]*|\w+Ns|\w+_I[dD]|GUID|Unnamed.*|)(_\d+)?")


@dataclass(slots=True)
class _Dispatch:
    ordinal: int
    kernel: str
    threads: int
    workgroup_size: int
    ids: dict[str, int]
    first_counter: str
    durations: list[int] = field(default_factory=list)  # one for each pass


def read(path: Path, options: Options) -> Iterator[Profile]:
    is_v3 = layout.sibling(path, "counter_collection") is not None
    files = layout.passes_of(path) if is_v3 else layout.workload(path).files
    about = [file for file in files if file.name.startswith(("sysinfo.", "roofline."))]
    passes = [file for file in files if file not in about]
    reader = _Reader(options, by_gpu=not is_v3)
    for number, file in enumerate(passes):
        with sheets.opened(file) as sheet:
            for series in reader.read(sheet):
                yield Profile(series=series, progress=(number + sheet.progress()) / len(passes))
    if not reader.dispatches:
        raise EmptyProfile("has no dispatches; check that the program ran kernels, and the profiler's filters")
    builder = reader.builder
    if absent := layout.absent_passes(passes):
        builder.issue("missing_pass", f"lacks pass {listed(list(map(str, absent)))}, whose counters are unknown")
    agents = devices.of_agents(builder, layout.sibling(path, "agent_info"))
    reader.finish(agents, devices.of_workload(builder, about), _paths(builder, path, reader) if is_v3 else {})
    yield builder.finish()


def _paths(builder: Builder, path: Path, reader: "_Reader") -> dict[int, int]:
    """By correlation id, the ranges that were open when the launch call began."""
    host = Host(path)
    stacks = add_ranges(builder, host.ranges(), keep=False)
    correlations = {one.ids.get("Correlation_Id", -1) for one in reader.dispatches.values()} if stacks else set()
    moments = {thread: sorted(changes) for thread, changes in stacks.items()}
    paths = {}
    for correlation, call in host.launchers(correlations).items():
        thread = call.process_id, call.thread_id
        if before := bisect_right(moments.get(thread, []), call.start_ns):
            paths[correlation] = stacks[thread][moments[thread][before - 1]]
    return paths


class _Reader:
    """Each pass runs the same program, so a dispatch has one number in all. A counter's first value counts."""

    def __init__(self, options: Options, *, by_gpu: bool) -> None:
        self.builder = Builder()
        self.dispatches: dict[tuple[str, str, int], _Dispatch] = {}
        self._options, self._by_gpu = options, by_gpu
        self._settings: dict[str, Series] = {}
        self._taken: set[str] = set()
        self._signature = cache(sheets.signature)
        self._values = 0

    def read(self, sheet: sheets.Sheet) -> Iterator[list[Series]]:
        sheet.at("Dispatch_ID", "Kernel_Name", "Grid_Size", "Workgroup_Size")
        is_long = "Counter_Name" in sheet.columns
        for series in self._long(sheet) if is_long else self._wide(sheet):
            self._values += sum(len(one.values) for one in series)
            limits.check(self._values, limits.VALUES, "values", "load fewer of them with --metrics")
            yield series
        if not sheet.ends_whole and not _NO_COUNTER.fullmatch(sheet.columns[-1]):
            raise BadProfile(
                f"may be cut short: {sheet.name} ends in a counter without a line break; "
                "copy it again, or add the break"
            )

    def finish(self, agents: Mapping[int, int | None], device: int | None, paths: Mapping[int, int]) -> None:
        builder, dispatches = self.builder, self.dispatches.values()
        # Processes number their dispatches alike, and only their GPUs tell them apart.
        if len({(key[0], one.first_counter) for key, one in self.dispatches.items()}) > len(
            {key[0] for key in self.dispatches}
        ):
            raise BadProfile(
                "has passes that ran on different GPUs; choose one with ROCR_VISIBLE_DEVICES, and collect it again"
            )
        name_id = cache(builder.kernel)
        for one in dispatches:
            ids = one.ids
            blocks = -(-one.threads // one.workgroup_size) if one.workgroup_size else None
            builder.add(
                shapes.Launches(
                    one.ordinal,
                    "kernel",
                    name_id(one.kernel),
                    paths.get(ids.get("Correlation_Id", -1), NO_PATH),
                    agents.get(ids.get("GPU_ID", -1), device),
                    blocks,
                    one.workgroup_size,
                    ids.get("Process_Id"),
                    ids.get("Thread_Id"),
                    ids.get("Queue_ID"),
                )
            )
        durations = self._series(DISPATCH_DURATION)
        for one in (one for one in dispatches if one.durations):
            durations.ordinals.append(one.ordinal)
            durations.values.append(statistics.median(one.durations))
        builder.profile.series += [durations, *self._settings.values()]
        # The profiler numbers every dispatch, so one that was filtered out leaves a gap.
        numbers = {int(number) for number, _, _ in self.dispatches}
        builder.profile.complete = False if min(numbers) > 1 or max(numbers) - min(numbers) >= len(numbers) else None

    def _series(self, name: str) -> Series:
        return Series(self.builder.metric(name, vendor="amd"), array("i"))

    def _wanted(self, name: str) -> bool:
        return name not in self._taken and self._options.keeps(name)

    def _dispatch(self, cells: Mapping[str, str], occurrence: int, counter: str, file: str) -> _Dispatch:
        """Notes one pass of it."""
        key = (str(sheets.whole(cells["Dispatch_ID"])), cells.get("GPU_ID", "") * self._by_gpu, occurrence)
        kernel, threads = self._signature(cells["Kernel_Name"]), sheets.whole(cells["Grid_Size"])
        if (one := self.dispatches.get(key)) is None:
            limits.check(len(self.dispatches) + 1, limits.LAUNCHES, "launches")
            ids = {name: sheets.agent(cells[name]) for name in _IDS if cells.get(name)}
            one = self.dispatches[key] = _Dispatch(
                len(self.dispatches), kernel, threads, sheets.whole(cells["Workgroup_Size"]), ids, counter
            )
            for name in (name for name in _SETTINGS if cells.get(name) and self._options.keeps(name)):
                series = self._settings.get(name) or self._settings.setdefault(name, self._series(name))
                series.ordinals.append(one.ordinal)
                series.values.append(float(cells[name]))
        elif (one.kernel, one.threads) != (kernel, threads):
            raise BadProfile(
                f"has passes that ran different kernels: dispatch {key[0]} is {shortened(one.kernel, 60)} with "
                f"{one.threads:,} threads, but in {file} {shortened(kernel, 60)} with {threads:,}; "
                "make the program repeatable"
            )
        if all(map(cells.get, _TIMES)):
            start, end = (sheets.whole(cells[name]) for name in _TIMES)
            if end < start and len(cells[_TIMES[1]]) < len(cells[_TIMES[0]]):
                raise ValueError("a dispatch ends before it starts")
            one.durations += [end - start] * (0 < start < end)
        return one

    def _wide(self, sheet: sheets.Sheet) -> Iterator[list[Series]]:
        counters = [name for name in dict.fromkeys(sheet.columns) if not _NO_COUNTER.fullmatch(name)]
        if not counters and not self._taken:
            raise BadProfile(f"has no counters in {sheet.name}; load the workload's pmc_perf.csv")
        wanted = list(filter(self._wanted, counters))
        describing = [name for name in _DESCRIBING if name in sheet.columns]
        described, places = itemgetter(*sheet.at(*describing)), sheet.at(*wanted)
        counted = itemgetter(*places, *places[:1]) if places else lambda _: ()  # a tuple, even for one
        seen: Counter[tuple[str, str]] = Counter()
        rows = iter(sheet)
        while True:
            # Row by row into one array, while the cells are in the processor's cache.
            ordinals, values = array("i"), array("d")
            for row in islice(rows, max(1, _CHUNK_CELLS // len(sheet.columns))):
                cells = dict(zip(describing, described(row), strict=True))
                seen[key := (cells["Dispatch_ID"], cells.get("GPU_ID", ""))] += 1
                ordinals.append(self._dispatch(cells, seen[key] - 1, "".join(counters[:1]), sheet.name).ordinal)
                values.fromlist(_numbers(counted(row)))
            if not ordinals:
                break
            yield [
                Series(self.builder.metric(name, vendor="amd"), ordinals, values[at :: len(wanted) + 1])
                for at, name in enumerate(wanted)
            ]
        self._taken.update(counters)

    def _long(self, sheet: sheets.Sheet) -> Iterator[list[Series]]:
        """Rows of one pass that repeat a counter are its instances, and add up."""
        name_at, value_at = sheet.at("Counter_Name", "Counter_Value")
        describing = [name for name in _DESCRIBING if name in sheet.columns]
        described = itemgetter(*sheet.at(*describing))
        passes: dict[tuple[str, int], tuple[int, int]] = {}
        values: dict[str, dict[int, float]] = defaultdict(dict)
        owners: dict[str, dict[int, int]] = defaultdict(dict)
        last, ordinal, number = (), 0, 0
        for row in sheet:
            if (cells := described(row)) != last:
                last, key = cells, (cells[0], hash(cells))
                if key not in passes:
                    passes[key] = (
                        self._dispatch(dict(zip(describing, cells, strict=True)), 0, row[name_at], sheet.name).ordinal,
                        len(passes),
                    )
                ordinal, number = passes[key]
            name = row[name_at]
            if owners[name].setdefault(ordinal, number) == number:
                values[name][ordinal] = values[name].get(ordinal, 0) + float(row[value_at] or "nan")
        if len({number for of_counter in owners.values() for number in of_counter.values()}) < len(passes):
            raise BadProfile(
                f"repeats a dispatch with the same counters in {sheet.name}, as from two processes or runs; "
                "profile each into a folder of its own"
            )
        yield [
            Series(self.builder.metric(name, vendor="amd"), array("i", counted), array("d", counted.values()))
            for name, counted in values.items()
            if self._wanted(name)
        ]
        self._taken.update(values)


def _numbers(cells: Sequence[str]) -> list[float]:
    return list(map(float, cells)) if "" not in cells else [float(cell) if cell else math.nan for cell in cells]
