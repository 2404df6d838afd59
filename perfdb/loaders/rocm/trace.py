"""rocprofv3's kernel, copy, HIP and marker traces, as a timeline."""

import math
import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path

from perfdb.errors import EmptyProfile
from perfdb.loaders import shapes
from perfdb.loaders.formats import Options
from perfdb.loaders.profile import Builder, Profile
from perfdb.loaders.ranges import add_ranges
from perfdb.loaders.rocm import devices, layout, sheets
from perfdb.loaders.rocm.calls import Host

_LAUNCH = re.compile(r"hip\w*Launch(Cooperative)?Kernel\w*")


def read(path: Path, options: Options) -> Profile:
    builder, host = Builder(), Host(path)
    process = host.process_id or 0
    activities = [*_kernels(builder, path, process), *_copies(builder, path, process)]
    if not activities and host.process_id is None:
        raise EmptyProfile("has no events; collect it with `rocprofv3 --runtime-trace --output-format csv`")
    launchers = host.launchers({one.correlation for one in activities})
    for one in activities:
        builder.add(
            one._replace(correlation=launchers[one.correlation].correlation) if one.correlation in launchers else one
        )
    for call in dict.fromkeys([*host.calls, *launchers.values()]):
        builder.add(shapes.ApiCalls(*call[:5], builder.text(call.name)))
    add_ranges(builder, host.ranges())
    devices.of_agents(builder, layout.sibling(path, "agent_info"))
    _check_launches(builder, host, {call.correlation for call in launchers.values()})
    return builder.finish()


def _check_launches(builder: Builder, host: Host, fulfilled: set[int]) -> None:
    """A file that is cut between two rows shows only in the calls. Those that are captured into a graph run later."""
    launches = sorted((call for call in host.calls if _LAUNCH.fullmatch(call.name)), key=lambda call: call.start_ns)
    last = len(list(takewhile(lambda call: call.correlation not in fulfilled, reversed(launches))))
    if last and not any("BeginCapture" in call.name for call in host.calls):
        builder.issue(
            "cut_short", f"has no kernels for its last {last:,} launches; check --kernel-trace and any filter"
        )


def _kernels(builder: Builder, path: Path, process: int) -> Iterator[shapes.GpuActivities]:
    name_id = cache(lambda name: builder.kernel(sheets.signature(name)))
    for row in _rows(layout.sibling(path, "kernel_trace"), "GPU_ID", "Queue_ID", "Kernel_Name"):
        threads, sizes = ([int(row.get(f"{name}_Size_{axis}", 0)) for axis in "XYZ"] for name in ("Grid", "Workgroup"))
        blocks = (
            math.prod(-(-count // size) for count, size in zip(threads, sizes, strict=True)) if all(sizes) else None
        )
        stream = int(row.get("Stream_Id") or row["Queue_ID"])
        where = (sheets.agent(row["GPU_ID"]), stream, name_id(row["Kernel_Name"]))
        yield shapes.GpuActivities(process, *_when(row), *where, "kernel", blocks, math.prod(sizes) or None)


def _copies(builder: Builder, path: Path, process: int) -> Iterator[shapes.GpuActivities]:
    for row in _rows(layout.sibling(path, "memory_copy_trace"), "Direction", "Source_Agent_Id", "Destination_Agent_Id"):
        source, _, target = row["Direction"].removeprefix("MEMORY_COPY_").partition("_TO_")
        gpu = sheets.agent(row["Source_Agent_Id" if source == "DEVICE" else "Destination_Agent_Id"])
        if "DEVICE" in (source, target):
            name_id = builder.text(f"memcpy {source[:1]}to{target[:1]}")
            yield shapes.GpuActivities(process, *_when(row), gpu, int(row.get("Stream_Id") or 0), name_id, "memory")


def _rows(path: Path | None, *columns: str) -> Iterator[dict[str, str]]:
    if path:
        with sheets.opened(path) as sheet:
            sheet.at("Correlation_Id", "Start_Timestamp", "End_Timestamp", *columns)
            for row in sheet.records():
                _when(row)  # here, where an error gets its line
                yield row


def _when(row: dict[str, str]) -> tuple[int, int, int]:
    return int(row["Correlation_Id"]), int(row["Start_Timestamp"]), int(row["End_Timestamp"])
