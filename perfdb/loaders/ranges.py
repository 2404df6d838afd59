"""Nests a timeline's ranges, which profilers record as flat intervals."""

from collections.abc import Callable, Iterable
from itertools import groupby

from perfdb.loaders import limits
from perfdb.loaders.profile import DEFAULT_DOMAIN, NO_PATH, Builder
from perfdb.loaders.shapes import Names, OpenPaths, Ranges

_ROUNDING_NS = 2000
_YEAR_NS = 365 * 86400 * 10**9


def add_ranges(
    builder: Builder, ranges: Iterable[Ranges], *, keep: bool = True
) -> dict[tuple[int, int], dict[int, int]]:
    """Each thread's path from each moment at which that changes. `keep` stores these, and the ranges."""
    store = builder.add if keep else lambda _: None
    given = list(ranges)
    possible = [one for one in given if -_YEAR_NS < one.start_ns <= one.end_ns < one.start_ns + _YEAR_NS]
    if impossible := len(given) - len(possible):
        builder.issue("unknown_time", f"has ranges whose times cannot be true, which were left out: {impossible:,}")
    # Start/end ranges give the regions only of a program that has no others.
    style = "push_pop" if any((r.domain, r.style) == (DEFAULT_DOMAIN, "push_pop") for r in possible) else "start_end"
    stacked: list[Ranges] = []
    for one in possible:
        if (one.domain, one.style) == (DEFAULT_DOMAIN, style):
            stacked.append(one)
        else:
            store(one)
    stacked.sort(key=lambda one: (one.process_id, one.thread_id, one.start_ns, -one.end_ns))
    path_ids: dict[Names, int] = {(): NO_PATH}
    stacks = {}
    for thread, of_thread in groupby(stacked, key=lambda one: (one.process_id, one.thread_id)):
        stacks[thread] = _nest(builder, of_thread, path_ids, store)
        builder.add_rows(OpenPaths, [(*thread, *change) for change in stacks[thread].items() if keep])
    return stacks


def _nest(
    builder: Builder, ranges: Iterable[Ranges], path_ids: dict[Names, int], store: Callable[[Ranges], None]
) -> dict[int, int]:
    """Of ranges that overlap without nesting, the longer is the outer one for as long as both are open."""
    changes: dict[int, int] = {}
    ends: list[int] = []
    lengths: list[int] = []
    names: list[str] = []

    def path_id(path: Names) -> int:
        if path not in path_ids:
            path_ids[path] = builder.path(path)
        return path_ids[path]

    def close_until(now: float) -> None:
        while ends and (end := min(ends)) <= now:
            at = ends.index(end)
            del ends[at], lengths[at], names[at]
            changes[end] = path_id(tuple(names))

    for one in ranges:
        close_until(one.start_ns)
        end = one.end_ns
        # Rounded timestamps can let a range outlast the one around it, or reach into the next.
        while ends and (first := min(ends)) < end and min(first - one.start_ns, end - first) <= _ROUNDING_NS:
            if end - first <= first - one.start_ns:
                end = first
            else:
                ends[ends.index(first)] = one.start_ns
                close_until(one.start_ns)
        depth = sum(length >= end - one.start_ns for length in lengths)
        limits.check_nesting(len(names) + 1)
        ends.insert(depth, end)
        lengths.insert(depth, end - one.start_ns)
        names.insert(depth, one.name)
        changes[one.start_ns] = path_id(tuple(names))
        store(one._replace(path_id=path_id(tuple(names[: depth + 1]))))
    close_until(float("inf"))
    return changes
