"""Nests a timeline's ranges, which Nsight Systems and PyTorch record as flat intervals."""

from collections.abc import Iterable
from itertools import groupby

from perfdb.loaders.profile import DEFAULT_DOMAIN, NO_PATH, Builder
from perfdb.loaders.shapes import Names, OpenPaths, Ranges


def add_ranges(builder: Builder, ranges: Iterable[Ranges]) -> None:
    """Store the ranges, and for each thread the moments at which its stack of open ranges changes."""
    stacked: list[Ranges] = []
    for one in ranges:
        if (one.domain, one.style) == (DEFAULT_DOMAIN, "push_pop"):
            stacked.append(one)
        else:
            builder.add(one)
    stacked.sort(key=lambda one: (one.process_id, one.thread_id, one.start_ns, -one.end_ns))
    path_ids: dict[Names, int] = {}
    for (process, thread), of_thread in groupby(stacked, key=lambda one: (one.process_id, one.thread_id)):
        changes = _nest(builder, of_thread, path_ids)
        builder.add_rows(OpenPaths, [(process, thread, *change) for change in changes.items()])


def _nest(builder: Builder, ranges: Iterable[Ranges], path_ids: dict[Names, int]) -> dict[int, int]:
    changes: dict[int, int] = {}
    stack: list[tuple[int, Names, int]] = []  # end, path and its id

    def close_innermost() -> None:
        end = stack.pop()[0]
        changes[end] = stack[-1][2] if stack else NO_PATH

    for one in ranges:
        while stack and stack[-1][0] <= one.start_ns:
            close_innermost()
        # Rounded timestamps can let a range outlast the one around it.
        end, outer = (min(one.end_ns, stack[-1][0]), stack[-1][1]) if stack else (one.end_ns, ())
        path = (*outer, one.name)
        if path not in path_ids:
            path_ids[path] = builder.path(path)
        stack.append((end, path, path_ids[path]))
        changes[one.start_ns] = path_ids[path]
        builder.add(one._replace(path_id=path_ids[path]))
    while stack:
        close_innermost()
    return changes
