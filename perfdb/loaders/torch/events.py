"""Reads one piece of a trace into compact columns. What needs the other pieces is left to `trace.py`."""

import math
import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from operator import add, attrgetter
from typing import Any

import msgspec

from perfdb.errors import BadProfile
from perfdb.loaders import spelling
from perfdb.loaders.profile import Builder, Profile, text_id

# Categories were capitalised before PyTorch 1.12.
_API_CALLS = {"cuda_runtime", "cuda_driver", "Runtime"}
_KERNELS = {"kernel", "Kernel"}
_MEMORY = {"gpu_memcpy", "gpu_memset", "Memcpy", "Memset"}
_OPERATORS = {"cpu_op", "Operator"}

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
    base_time_nanoseconds: int = 0


Thread = tuple[int, int]
Operator = tuple[str, bytes]  # its name, and its inputs' sizes, types and constants in JSON, with commas between
Collective = tuple[str, str | None, int | None, int | None, str | None]


@dataclass
class Piece:
    """Columns, whose times count from `base_ns`."""

    base_ns: int
    about: dict[str, Any]
    is_foreign: bool
    thread_names: dict[Thread, str]
    annotations: dict[str, Any]
    calls: dict[str, "array[int]"]
    outermost: dict[str, "array[int]"]  # as far as this piece shows
    on_gpu: dict[str, Any]
    gpu_collectives: dict[int, Collective]  # by place in `on_gpu`
    # By process and external id, the operator's place in `operators`.
    operator_calls: dict[int, tuple[list[Any], "array[int]"]] = field(default_factory=dict)
    operators: list[Operator] = field(default_factory=list)
    collectives: dict[tuple[int, Any], Collective] = field(default_factory=dict)


def read(content: bytes, progress: float) -> Profile:
    builder = Builder()
    try:
        piece = _piece(_decoded(content), builder)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise BadProfile(
            f"is cut short or is not valid JSON, as from some PyTorch versions ({error}); export it again"
        ) from error
    profile = builder.finish()
    profile.draft, profile.draft_cells, profile.progress = piece, len(content) // 20, progress
    return profile


def _decoded(content: bytes) -> _Trace:
    try:
        return msgspec.json.decode(content, type=_Trace, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if not re.search("escape|utf-8", str(error)):
            raise
    mended = _STRAY_BACKSLASH.sub(lambda found: found[1] or "\\\\", content.decode(errors="replace"))
    return msgspec.json.decode(mended, type=_Trace, strict=False)


def _piece(trace: _Trace, builder: Builder) -> Piece:
    by_category: dict[str, list[_Event]] = {}
    others = []
    for event in trace.trace_events:
        if event.ph == "X":
            (by_category.get(event.cat) or by_category.setdefault(event.cat, [])).append(event)
        elif event.ph == "M" and event.args:
            others.append(event)

    def of(categories: set[str]) -> list[_Event]:
        return [event for name, events in by_category.items() if name in categories for event in events if event.args]

    annotations = by_category.get("user_annotation", []) + list(
        filter(_is_old_annotation, by_category.get("Operator", []))
    )
    operators = of(_OPERATORS)
    if "Operator" in by_category:
        operators = [event for event in operators if not _is_old_annotation(event)]
    calls, on_gpu = of(_API_CALLS), of(_KERNELS | _MEMORY)
    outermost = [one for pid in {e.pid for e in operators} for one in _outermost(e for e in operators if e.pid == pid)]
    base = int(max((events[0].ts for events in by_category.values()), default=0))
    piece = Piece(
        base_ns=1000 * base,
        about={"devices": trace.device_properties, "job": trace.distributed_info, "base": trace.base_time_nanoseconds},
        is_foreign=any("/device:" in str(event.args and event.args.name) for event in others),
        thread_names={_thread(e): str(e.args.name) for e in others if e.name == "thread_name" and e.args},
        annotations=_on_host(annotations, base) | {"name": [event.name for event in annotations]},
        calls=_on_host(calls, base)
        | _named(calls, builder)
        | {"correlation": array("q", [e.args.correlation for e in calls if e.args])},
        outermost=_on_host(outermost, base) | _named(outermost, builder),
        on_gpu=_on_gpu(on_gpu, base, builder),
        gpu_collectives={at: _collective(e.args) for at, e in enumerate(on_gpu) if e.args and e.args.collective},
    )
    _add_operators(piece, operators)
    return piece


def _times(events: list[_Event], base: int) -> dict[str, "array[int]"]:
    """Nanoseconds since the microsecond `base`, since a double holds them only without the epoch."""
    starts = array("q", [round((event.ts - base) * 1000) for event in events])
    return {"start_ns": starts, "end_ns": array("q", map(add, starts, [round(event.dur * 1000) for event in events]))}


def _on_host(events: list[_Event], base: int) -> dict[str, "array[int]"]:
    return _times(events, base) | {
        "process_id": array("q", map(_number, [event.pid for event in events])),
        "thread_id": array("q", map(_number, [event.tid for event in events])),
    }


def _named(events: list[_Event], builder: Builder) -> dict[str, "array[int]"]:
    return {"name_id": array("q", map(cache(builder.text), [event.name for event in events]))}


def _on_gpu(events: list[Any], base: int, builder: Builder) -> dict[str, Any]:
    @cache
    def named(category: str, name: str) -> tuple[int, str, str | None, str | None]:
        if category in _KERNELS:
            return builder.kernel(spelling.demangled(name, "")), "kernel", None, None
        return builder.text(_memory_name(name)), "memory", *_memory_kinds(name)

    size = cache(_size)
    names, arguments = [named(event.cat, event.name) for event in events], [event.args for event in events]
    return _times(events, base) | {
        **dict(zip(("name_id", "activity", "source_memory", "target_memory"), zip(*names, strict=True), strict=False)),
        "correlation": array("q", [one.correlation for one in arguments]),
        "device": array("q", [one.device for one in arguments]),
        "stream": array("q", [one.stream for one in arguments]),
        "grid_size": [size(*one.grid) if one.grid else None for one in arguments],
        "block_size": [size(*one.block) if one.block else None for one in arguments],
        "bytes": [size(one.bytes) if one.bytes else None for one in arguments],
        "operator_call": [one.old_external_id if one.external_id is None else one.external_id for one in arguments],
    }


def _add_operators(piece: Piece, events: list[Any]) -> None:
    places: dict[Operator, int] = {}
    for pid in {event.pid for event in events}:
        own = [event for event in events if event.pid == pid and event.args.external_id is not None]
        described = [(e.name, b",".join(((a := e.args).shapes, a.types, a.constants))) for e in own]
        places.update(
            zip([one for one in dict.fromkeys(described) if one not in places], count(len(places)), strict=False)
        )
        piece.operator_calls[_number(pid)] = (
            [e.args.external_id for e in own],
            array("i", map(places.__getitem__, described)),
        )
        piece.collectives |= {(_number(pid), e.args.external_id): _collective(e.args) for e in own if e.args.collective}
    piece.operators = list(places)


def _is_old_annotation(event: _Event) -> bool:
    """Before PyTorch 1.12, annotations were operators without a namespace."""
    return event.cat == "Operator" and "::" not in event.name and not re.search(r"Backward\d*$", event.name)


def _outermost(operators: Iterable[_Event]) -> Iterator[_Event]:
    """A first sieve, which leaves those that began in another piece or at one moment to SQL."""
    busy_until: dict[int | str, float] = {}
    for event in sorted(operators, key=attrgetter("ts")):
        end = event.ts + event.dur
        if end > busy_until.get(event.tid, 0):
            busy_until[event.tid] = end
            yield event


def _collective(about: _Arguments) -> Collective:
    group, kind = (None if value is None else str(value) for value in (about.process_group, about.dtype))
    elements = _size(max(int(about.elements_in), int(about.elements_out)))
    return str(about.collective), group, about.group_size, elements, kind


def _thread(event: _Event) -> Thread:
    return _number(event.pid), _number(event.tid)


@cache
def _number(name: int | str) -> int:
    return int(name) if str(name).lstrip("-").isdigit() else text_id(str(name))


def _memory_kinds(name: str) -> tuple[str | None, str | None]:
    found = re.search(r"\((?:(\w+) -> )?(\w+)\)$", name.lower())
    return (found[1], found[2]) if found else (None, None)


def _size(*sides: int) -> int | None:
    size = math.prod(map(int, sides))
    return size if 0 < size < 1 << 63 else None


def _memory_name(name: str) -> str:
    """ "Memcpy HtoD (Pageable -> Device)" as Nsight Systems' copies are named here: "memcpy HtoD"."""
    operation, _, direction = name.partition(" (")[0].partition(" ")
    return f"{operation.lower()} {direction}".strip()
