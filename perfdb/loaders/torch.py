"""PyTorch profiler traces, plain or gzipped."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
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


# A backslash that starts no escape, as in a Windows path in the name of a Python frame.
_STRAY_BACKSLASH = re.compile(r'(\\["\\/]|\\u[0-9a-fA-F]{4})|\\')
_UNRECORDED = msgspec.Raw(b"null")


class _Arguments(msgspec.Struct, gc=False):
    external_id: Any = msgspec.field(default=None, name="External id")
    old_external_id: Any = msgspec.field(default=None, name="external id")
    correlation: Any = -1
    device: Any = 0
    stream: Any = 0
    grid: Any = None
    block: Any = None
    bytes: Any = None
    name: Any = None
    # Left unparsed, since most operators launch nothing.
    shapes: msgspec.Raw = msgspec.field(default=_UNRECORDED, name="Input Dims")
    types: msgspec.Raw = msgspec.field(default=_UNRECORDED, name="Input type")
    constants: msgspec.Raw = msgspec.field(default=_UNRECORDED, name="Concrete Inputs")
    collective: Any = msgspec.field(default=None, name="Collective name")
    process_group: Any = msgspec.field(default=None, name="Process Group Name")
    group_size: Any = msgspec.field(default=None, name="Group size")
    elements_in: Any = msgspec.field(default=0, name="In msg nelems")
    elements_out: Any = msgspec.field(default=0, name="Out msg nelems")
    dtype: Any = None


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
        return _to_profile(_decoded(text.read_text(path)))
    except (msgspec.MsgspecError, RecursionError) as error:
        raise BadProfile(
            f"is cut short or is not valid JSON, as from some PyTorch versions ({error}); export it again"
        ) from error
    except (TypeError, ValueError, OverflowError) as error:
        raise BadProfile(f"has an event that PyTorch would not write ({error}); export it again") from error


def _decoded(content: str) -> _Trace:
    try:
        return msgspec.json.decode(content, type=_Trace, strict=False)
    except msgspec.DecodeError as error:
        if "escape" not in str(error):
            raise
    return msgspec.json.decode(
        _STRAY_BACKSLASH.sub(lambda found: found[1] or "\\\\", content), type=_Trace, strict=False
    )


def _to_profile(trace: _Trace) -> Profile:
    builder = Builder()
    events = [event for event in trace.trace_events if event.ph == "X"]
    calls = [event for event in events if event.cat in _API_CALLS and event.args]
    operators = [event for event in events if event.cat in _OPERATORS and event.args and not _is_annotation(event)]
    annotations = list(filter(_is_annotation, events))
    if not calls and not annotations:
        if any(event.args and "/device:" in str(event.args.name) for event in trace.trace_events):
            raise BadProfile("is from JAX's or TensorFlow's profiler; use `nsys profile -t cuda,nvtx --export sqlite`")
        raise EmptyProfile("has neither CUDA calls nor annotations; profile with ProfilerActivity.CUDA")
    # Doubles hold nanoseconds only once the epoch is taken off. A lost timestamp is 0, decades before the others.
    starts = [event.ts for event in calls + annotations]
    middle = starts[len(starts) // 2] or max(starts)
    origin = int(min(start for start in starts if start > middle - 1e13))

    def interval(event: _Event) -> tuple[int, int]:
        start = round(max(event.ts - origin, -1e15) * 1000)
        return start, start + round(event.dur * 1000)

    add_ranges(
        builder,
        (shapes.Ranges(*_thread(e), *interval(e), e.name, DEFAULT_DOMAIN, "push_pop") for e in annotations),
    )
    name_id = cache(builder.text)
    api_calls = [(*_thread(e), *interval(e), e.args.correlation, name_id(e.name)) for e in calls if e.args]
    builder.add_rows(shapes.ApiCalls, api_calls)
    builder.add_rows(
        shapes.HostOperators, [(*_thread(e), *interval(e), name_id(e.name)) for e in _outermost(operators)]
    )
    names = {_thread(e): str(e.args.name) for e in trace.trace_events if e.name == "thread_name" and e.args}
    threads = {call[:2] for call in api_calls} | set(map(_thread, annotations))
    builder.add_rows(shapes.Threads, [(*thread, names.get(thread)) for thread in sorted(threads)])

    on_gpu = [(e, e.args) for e in events if (e.cat in _KERNELS or e.cat in _MEMORY) and e.args]
    process_of = _process_finder(api_calls, [arguments for _, arguments in on_gpu], min(threads)[0])
    by_id = {
        (_thread(e)[0], e.args.external_id): (e.name, e.args)
        for e in operators
        if e.args and e.args.external_id is not None
    }
    kernel_id = cache(lambda name: builder.kernel(spelling.demangled(name, "")))
    inputs_id = cache(lambda *recorded: _add_inputs(builder, *recorded))
    activities = []
    for event, arguments in on_gpu:
        process, is_kernel = process_of(arguments), event.cat in _KERNELS
        call = arguments.old_external_id if arguments.external_id is None else arguments.external_id
        operator, inputs = by_id.get((process, call), (None, None))
        activities.append(
            shapes.GpuActivities(
                process,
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
                call if operator else None,
                inputs_id(bytes(inputs.shapes), bytes(inputs.types), bytes(inputs.constants)) if inputs else None,
                *((None, None) if is_kernel else _memory_kinds(event.name)),
            )
        )
        if about := arguments if arguments.collective else inputs if inputs and inputs.collective else None:
            builder.add(_collective(process, arguments.correlation, about))
    builder.add_rows(shapes.GpuActivities, activities)
    _describe(trace, {activity.device for activity in activities}, builder)
    return builder.finish()


def _is_annotation(event: _Event) -> bool:
    """Before PyTorch 1.12, annotations were operators without a namespace."""
    return event.cat == "user_annotation" or (
        event.cat == "Operator" and "::" not in event.name and not re.search(r"Backward\d*$", event.name)
    )


def _outermost(operators: list[_Event]) -> Iterator[_Event]:
    busy_until: dict[tuple[int | str, int | str], float] = {}
    for event in sorted(operators, key=lambda event: (event.ts, -event.dur)):
        if event.ts >= busy_until.get((event.pid, event.tid), -math.inf):
            busy_until[event.pid, event.tid] = event.ts + event.dur
            yield event


def _process_finder(
    api_calls: Sequence[tuple[int, ...]], on_gpu: list[_Arguments], default: int
) -> Callable[[_Arguments], int]:
    """A GPU event's pid is its device; its process is that of its launch call. Merged traces repeat the calls' ids."""
    processes = sorted({call[0] for call in api_calls})
    if len(processes) < 2:
        return lambda _: processes[0] if processes else default
    callers = defaultdict(set)
    for call in api_calls:
        callers[call[4]].add(call[0])
    devices = sorted({arguments.device for arguments in on_gpu})
    votes = Counter((one.device, *callers[one.correlation]) for one in on_gpu if len(callers[one.correlation]) == 1)
    in_order = set(zip(devices, processes, strict=False))

    def process_of(one: _Arguments) -> int:
        candidates = callers[one.correlation] or processes
        return max(candidates, key=lambda process: (votes[one.device, process], (one.device, process) in in_order))

    return process_of


def _add_inputs(builder: Builder, *recorded: bytes) -> int | None:
    sizes, types, constants = (msgspec.json.decode(part) or [] for part in recorded)
    if not sizes:
        return None
    inputs_id = text_id(repr(recorded))
    sides = tuple("x".join(map(str, size)) if all(isinstance(side, int) for side in size) else "" for size in sizes)
    builder.add(shapes.OperatorInputs(inputs_id, sides, tuple(map(str, types)), tuple(map(str, constants))))
    return inputs_id


def _collective(process: int, correlation: int, about: _Arguments) -> shapes.Collectives:
    group, kind = (None if value is None else str(value) for value in (about.process_group, about.dtype))
    elements = _size([max(int(about.elements_in), int(about.elements_out))])
    return shapes.Collectives(process, correlation, str(about.collective), group, about.group_size, elements, kind)


def _thread(event: _Event) -> tuple[int, int]:
    return _number(event.pid), _number(event.tid)


@cache
def _number(name: int | str) -> int:
    return int(name) if str(name).lstrip("-").isdigit() else text_id(str(name))


@cache
def _memory_kinds(name: str) -> tuple[str | None, str | None]:
    found = re.search(r"\((?:(\w+) -> )?(\w+)\)$", name.lower())
    return (found[1], found[2]) if found else (None, None)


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
