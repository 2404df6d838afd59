"""The NVTX ranges that were open at a launch."""

from collections.abc import Iterator, Sequence
from typing import Any

from perfdb.loaders.ncu.messages import string
from perfdb.loaders.profile import DEFAULT_DOMAIN, Builder
from perfdb.loaders.shapes import StackRanges


class Stacks:
    """Stores each distinct set of open ranges once."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._by_ranges: dict[tuple[tuple[StackRanges, ...], int | None], int] = {}
        self._by_state: dict[tuple[bytes, int], int] = {}

    def path_id(self, ranges: Sequence[StackRanges], thread: int | None) -> int:
        """The launch's path is the default domain's stack on `thread`; the rest is kept beside it."""
        key = (tuple(ranges), thread)
        if key not in self._by_ranges:
            own = (DEFAULT_DOMAIN, "push_pop", thread)
            path = tuple(r.name for r in ranges if (r.domain, r.style, r.thread_id) == own)
            self._by_ranges[key] = self._builder.path(path, tell_apart=repr(key) if ranges else "")
            for open_range in ranges:
                self._builder.add(open_range._replace(path_id=self._by_ranges[key]))
        return self._by_ranges[key]

    def path_id_of_state(self, state: Any, thread: int) -> int:
        state.DiscardUnknownFields()  # call counters, which make every state differ
        key = (state.SerializeToString(), thread)
        if key not in self._by_state:
            ranges = list(_ranges(state))
            pushers = {r.thread_id for r in ranges if r.style == "push_pop"}
            # With --nvtx-push-pop-scope process, the one stack belongs to every thread.
            owner = pushers.pop() if state.process_scope and len(pushers) == 1 else thread
            self._by_state[key] = self.path_id(ranges, owner)
        return self._by_state[key]


def _ranges(state: Any) -> Iterator[StackRanges]:
    domains = {domain.id: string(domain.name) for domain in state.domains}
    domains[state.default_domain] = DEFAULT_DOMAIN
    for thread in state.threads:
        for domain in thread.domains:
            for depth, pushed in enumerate(domain.ranges, 1):
                yield _range(pushed, domains.get(domain.id, str(domain.id)), "push_pop", depth, thread.id)
    for domain in state.start_end:
        for started in domain.ranges:
            name = domains.get(domain.id, str(domain.id))
            yield _range(started, name, "start_end", None, started.thread or None)


def _range(message: Any, domain: str, style: str, depth: int | None, thread: int | None) -> StackRanges:
    attributes = message.attributes
    payloads = [string(v) if isinstance(v, bytes) else str(v) for _, v in attributes.payload.ListFields()]
    return StackRanges(
        path_id=0,
        domain=domain,
        style=style,
        depth=depth,
        name=string(message.name),
        thread_id=thread,
        color=attributes.color.argb if attributes.color.type else None,
        payload=payloads[0] if payloads else None,
        category=attributes.category or None,
    )
