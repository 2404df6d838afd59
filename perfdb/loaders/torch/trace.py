"""Puts a trace together from its pieces, which are read side by side: a kernel's operator is often far from it."""

import contextlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import compress, repeat
from operator import add
from pathlib import Path
from typing import Any

import msgspec

from perfdb.errors import BadProfile, EmptyProfile
from perfdb.loaders import limits, shapes, text
from perfdb.loaders.formats import Options, Part
from perfdb.loaders.profile import DEFAULT_DOMAIN, DEVICE_PREFIX, Builder, Profile, text_id
from perfdb.loaders.ranges import add_ranges
from perfdb.loaders.torch import events, pieces
from perfdb.loaders.torch.events import Collective, Piece, Thread

_DEVICE_ATTRIBUTES = {
    "id": "device_index",
    "name": "display_name",
    "numSms": "multiprocessor_count",
    "computeMajor": "compute_capability_major",
    "computeMinor": "compute_capability_minor",
    "totalGlobalMem": "total_memory",
}
_LOST_NS = 10**16  # a lost timestamp is 0, decades before the others


def parts(path: Path, options: Options) -> list[Part]:
    shares = options.shares(path.stat().st_size * (15 if text.is_packed(path) else 1), 8 * pieces.PIECE_BYTES)
    return [partial(_read, path, share, shares) for share in range(shares)]


def _read(path: Path, share: int, shares: int) -> Iterator[Profile]:
    with _as_bad_events():
        for content, progress in pieces.pieces(path, share, shares):
            yield events.read(content, progress)


@contextlib.contextmanager
def _as_bad_events() -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, OverflowError, msgspec.MsgspecError) as error:
        raise BadProfile(f"has an event that PyTorch would not write ({error}); export it again") from error


def combine(drafts: Iterable[Profile]) -> Iterator[Profile]:
    """Goes over the drafts three times, rather than hold them all."""
    whole = _Whole()
    with _as_bad_events():
        for draft in drafts:
            whole.survey(draft.draft)
        whole.check()
        for draft in drafts:
            whole.find_operators(draft.draft)
        for draft in drafts:
            yield Profile(draft.tables)
            yield whole.events(draft.draft)
        yield whole.finish()


class _Whole:
    def __init__(self) -> None:
        self._builder = Builder()
        self._about: dict[str, Any] = {}
        self._is_foreign = False
        self._thread_names: dict[Thread, str] = {}
        self._threads: set[Thread] = set()
        self._ranges: list[shapes.Ranges] = []
        self._starts: list[int] = []
        self._origin = self._count = 0
        self._callers: list[tuple[Sequence[int], Sequence[int]]] = []  # correlations and processes
        self._launched: list[tuple[Sequence[int], Sequence[int]]] = []  # correlations and devices
        self._launching: set[Any] = set()
        self._operators: dict[int, dict[Any, tuple[int, int | None]]] = defaultdict(dict)
        self._collectives: dict[tuple[int, Any], Collective] = {}
        self._described = cache(self._describe_operator)

    def survey(self, piece: Piece) -> None:
        calls, on_gpu = piece.calls, piece.on_gpu
        self._about |= {key: value for key, value in piece.about.items() if value}
        self._is_foreign |= piece.is_foreign
        self._thread_names |= piece.thread_names
        for columns in (calls, piece.annotations):
            self._threads.update(zip(columns["process_id"], columns["thread_id"], strict=True))
        if starts := calls["start_ns"] + piece.annotations["start_ns"]:
            first, last = min(starts), max(starts)
            found = min(filter((last - _LOST_NS).__lt__, starts)) if first <= last - _LOST_NS else first
            self._starts += [piece.base_ns + start for start in (first, found, last)]
        self._callers.append((calls["correlation"], calls["process_id"]))
        self._launched.append((on_gpu["correlation"], on_gpu["device"]))
        self._launching.update(on_gpu["operator_call"])
        self._collectives |= piece.collectives
        self._count += len(calls["start_ns"])
        limits.check(self._count, limits.EVENTS, "events")

    def check(self) -> None:
        if not self._threads and self._is_foreign:
            raise BadProfile("is from JAX's or TensorFlow's profiler; use `nsys profile -t cuda,nvtx --export sqlite`")
        if not self._threads:
            raise EmptyProfile("has neither CUDA calls nor annotations; profile with ProfilerActivity.CUDA")
        middle = sorted(self._starts)[len(self._starts) // 2] or max(self._starts)
        self._origin = min(start for start in self._starts if start > middle - _LOST_NS) // 1000 * 1000
        self._process_of = _process_finder(self._callers, self._launched, min(self._threads)[0])

    def find_operators(self, piece: Piece) -> None:
        for process, (calls, places) in piece.operator_calls.items():
            launching = list(map(self._launching.__contains__, calls))
            used = list(compress(places, launching))
            described = {place: self._described(*piece.operators[place]) for place in set(used)}
            self._operators[process].update(
                zip(compress(calls, launching), map(described.__getitem__, used), strict=True)
            )

    def events(self, piece: Piece) -> Profile:
        builder, on_gpu = Builder(), piece.on_gpu
        for shape, columns in ((shapes.ApiCalls, piece.calls), (shapes.HostOperators, piece.outermost)):
            if columns["start_ns"]:
                builder.add_columns(shape, self._shifted(columns, piece))
        annotated = self._shifted(piece.annotations, piece)
        self._ranges += map(
            shapes.Ranges,
            *(annotated[name] for name in shapes.Ranges._fields[:5]),
            repeat(DEFAULT_DOMAIN),
            repeat("push_pop"),
        )
        if not on_gpu["start_ns"]:
            return builder.finish()
        processes = self._process_of(on_gpu["correlation"], on_gpu["device"])
        calls = list(zip(processes, on_gpu["operator_call"], strict=True))
        found = [self._operators[process].get(call) for process, call in calls]
        linked = {
            "process_id": processes,
            "operator_id": [one and one[0] for one in found],
            "inputs_id": [one and one[1] for one in found],
            "operator_call": [one and call for one, (_, call) in zip(found, calls, strict=True)],
        }
        builder.add_columns(shapes.GpuActivities, self._shifted(on_gpu, piece) | linked)
        for at, call in enumerate(calls) if self._collectives or piece.gpu_collectives else ():
            if about := piece.gpu_collectives.get(at) or self._collectives.get(call):
                builder.add(shapes.Collectives(call[0], on_gpu["correlation"][at], *about))
        return builder.finish()

    def finish(self) -> Profile:
        builder, origin = self._builder, self._origin
        add_ranges(builder, self._ranges)
        builder.add_rows(shapes.Threads, [(*one, self._thread_names.get(one)) for one in sorted(self._threads)])
        if abs(since := self._about.get("base", 0) + origin) < 1 << 62:
            builder.add(shapes.Clocks(since))
        used = {device for _, devices in self._launched for device in set(devices)}
        for device in (one for one in self._about.get("devices", []) if one.get("id") in used):
            builder.device({DEVICE_PREFIX + name: device.get(key) for key, name in _DEVICE_ATTRIBUTES.items()})
        for key in ("backend", "world_size"):
            builder.metadata(f"torch.{key}", self._about.get("job", {}).get(key))
        return builder.finish()

    def _shifted(self, columns: dict[str, Any], piece: Piece) -> dict[str, Any]:
        shift = repeat(piece.base_ns - self._origin)
        return columns | {name: array("q", map(add, columns[name], shift)) for name in ("start_ns", "end_ns")}

    def _describe_operator(self, name: str, recorded: bytes) -> tuple[int, int | None]:
        return self._builder.text(name), _add_inputs(self._builder, recorded)


def _process_finder(
    calls: list[tuple[Sequence[int], Sequence[int]]], on_gpu: list[tuple[Sequence[int], Sequence[int]]], default: int
) -> Callable[[Sequence[int], Sequence[int]], Sequence[int]]:
    """A GPU event's pid is its device; its process is that of its launch call. Merged traces repeat the calls' ids."""
    processes = sorted({process for _, own in calls for process in set(own)}) or [default]
    if len(processes) == 1:
        return lambda correlations, _: array("q", processes) * len(correlations)
    callers = defaultdict(set)
    for correlation, process in (pair for columns in calls for pair in zip(*columns, strict=True)):
        callers[correlation].add(process)
    launched = [pair for columns in on_gpu for pair in zip(*columns, strict=True)]
    votes = Counter(
        (device, *callers[correlation]) for correlation, device in launched if len(callers[correlation]) == 1
    )
    in_order = set(zip(sorted({device for _, device in launched}), processes, strict=False))

    def process_of(correlation: int, device: int) -> int:
        candidates = callers[correlation] or processes
        return max(candidates, key=lambda process: (votes[device, process], (device, process) in in_order))

    return lambda correlations, devices: list(map(process_of, correlations, devices))


def _add_inputs(builder: Builder, recorded: bytes) -> int | None:
    sizes, types, constants = (part or [] for part in msgspec.json.decode(b"[%b]" % recorded))
    if not sizes:
        return None
    inputs_id = text_id(repr(recorded))
    sides = tuple("x".join(map(str, size)) if all(isinstance(side, int) for side in size) else "" for size in sizes)
    builder.once(shapes.OperatorInputs(inputs_id, sides, tuple(map(str, types)), tuple(map(str, constants))))
    return inputs_id
