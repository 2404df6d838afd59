"""PyTorch profiler traces, plain or gzipped."""

import math
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from perfdb.errors import BadProfile, EmptyProfile
from perfdb.loaders import shapes, spelling, text
from perfdb.loaders.formats import Options
from perfdb.loaders.profile import DEFAULT_DOMAIN, DEVICE_PREFIX, Builder, Profile, text_id
from perfdb.loaders.ranges import add_ranges

# Categories were capitalised before PyTorch 1.12.
_API_CALLS = {"cuda_runtime", "cuda_driver", "Runtime"}
_KERNELS = {"kernel", "Kernel"}
_MEMORY = {"gpu_memcpy", "gpu_memset", "Memcpy", "Memset"}
_OPERATORS = {"cpu_op", "Operator"}
_DEVICE_ATTRIBUTES = {
    "id": "device_index",
    "name": "display_name",
    "numSms": "multiprocessor_count",
    "computeMajor": "compute_capability_major",
    "computeMinor": "compute_capability_minor",
    "totalGlobalMem": "total_memory",
}


class _Arguments(msgspec.Struct, gc=False):
    external_id: Any = msgspec.field(default=None, name="External id")
    correlation: Any = -1
    device: Any = 0
    stream: Any = 0
    grid: Any = None
    block: Any = None
    bytes: Any = None


class _Event(msgspec.Struct, gc=False):
    ph: str = ""
    cat: str = ""
    name: str = ""
    pid: int | str = 0
    tid: int | str = 0
    ts: int | float = 0
    dur: int | float = 0
    args: _Arguments | None = None


class _Trace(msgspec.Struct, rename="camel"):
    trace_events: list[_Event]
    device_properties: list[dict[str, Any]] = []
    distributed_info: dict[str, Any] = {}


def read(path: Path, options: Options) -> Profile:
    try:
        return _to_profile(msgspec.json.decode(text.read_text(path), type=_Trace, strict=False))
    except (msgspec.MsgspecError, RecursionError) as error:
        raise BadProfile(
            f"is cut short or is not valid JSON, as from some PyTorch versions ({error}); export it again"
        ) from error
    except (TypeError, ValueError, OverflowError) as error:
        raise BadProfile(f"has an event that PyTorch would not write ({error}); export it again") from error


def _to_profile(trace: _Trace) -> Profile:
    builder = Builder()
    events = [event for event in trace.trace_events if event.ph == "X"]
    calls = [event for event in events if event.cat in _API_CALLS]
    annotations = [event for event in events if event.cat == "user_annotation"]
    if not calls and not annotations:
        raise EmptyProfile("has neither CUDA calls nor annotations; profile with ProfilerActivity.CUDA")
    # Doubles hold nanoseconds only once the epoch is taken off.
    origin = int(min(event.ts for event in calls + annotations))

    def interval(event: _Event) -> tuple[int, int]:
        start = round((event.ts - origin) * 1000)
        return start, start + round(event.dur * 1000)

    add_ranges(
        builder,
        (shapes.Ranges(*_thread(e), *interval(e), e.name, DEFAULT_DOMAIN, "push_pop") for e in annotations),
    )
    name_id = cache(builder.text)
    kernel_id = cache(lambda name: builder.kernel(spelling.demangled(name, "")))
    api_calls = [(*_thread(e), *interval(e), e.args.correlation, name_id(e.name)) for e in calls if e.args]
    builder.add_rows(shapes.ApiCalls, api_calls)
    # A GPU event's pid is its device; its process is that of the call that launched it.
    processes = {call[4]: call[0] for call in api_calls}
    operators = {e.args.external_id: e.name for e in events if e.cat in _OPERATORS and e.args}
    operators.pop(None, None)
    activities = []
    for event in events:
        if (event.cat in _KERNELS or event.cat in _MEMORY) and (arguments := event.args):
            operator = operators.get(arguments.external_id)
            is_kernel = event.cat in _KERNELS
            activities.append(
                shapes.GpuActivities(
                    processes.get(arguments.correlation, _thread((calls or annotations)[0])[0]),
                    arguments.correlation,
                    *interval(event),
                    arguments.device,
                    arguments.stream,
                    kernel_id(event.name) if is_kernel else name_id(_memory_name(event.name)),
                    "kernel" if is_kernel else "memory",
                    _size(arguments.grid),
                    _size(arguments.block),
                    _size([arguments.bytes or 0]),
                    name_id(operator) if operator else None,
                )
            )
    builder.add_rows(shapes.GpuActivities, activities)
    _describe(trace, {activity.device for activity in activities}, builder)
    return builder.finish()


def _thread(event: _Event) -> tuple[int, int]:
    process, thread = (
        int(number) if str(number).lstrip("-").isdigit() else text_id(str(number)) for number in (event.pid, event.tid)
    )
    return process, thread


def _size(sides: list[int] | None) -> int | None:
    size = math.prod(map(int, sides)) if sides else 0
    return size if 0 < size < 1 << 63 else None


def _memory_name(name: str) -> str:
    """ "Memcpy HtoD (Pageable -> Device)" as Nsight Systems' copies are named here: "memcpy HtoD"."""
    operation, _, direction = name.partition(" (")[0].partition(" ")
    return f"{operation.lower()} {direction}".strip()


def _describe(trace: _Trace, used_devices: set[int], builder: Builder) -> None:
    for device in trace.device_properties:
        if device.get("id") in used_devices:
            builder.device({DEVICE_PREFIX + name: device.get(key) for key, name in _DEVICE_ATTRIBUTES.items()})
    for key in ("backend", "world_size"):
        builder.metadata(f"torch.{key}", trace.distributed_info.get(key))
