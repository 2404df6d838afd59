"""Nsight Compute reports (.ncu-rep, .ncu-repz), read as a stream."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from perfdb.errors import BadProfile, EmptyProfile
from perfdb.loaders import limits, shapes, spelling
from perfdb.loaders.formats import Options, Part
from perfdb.loaders.ncu.container import Container, CutShort, is_compressed_report, open_report
from perfdb.loaders.ncu.instructions import Instructions
from perfdb.loaders.ncu.messages import MESSAGES, string
from perfdb.loaders.ncu.nvtx import Stacks
from perfdb.loaders.ncu.session import describe_session
from perfdb.loaders.ncu.values import MetricValues
from perfdb.loaders.profile import Builder, Profile

PART_BYTES = 20 << 20
STRIPE = 128  # launches in a row that go to one part
_MOST_EMPTY_BLOCKS = 200_000
_SEVERITIES = {1: "info", 2: "warning", 3: "error", 4: "optimization"}
_SPEEDUP_SCOPES = {1: "local", 2: "global"}
_LINK = re.compile(r"@(?:section|metric):[^:@]+:([^@]*)@|@url:([^:@]*):[^@]*@")


def parts(path: Path, options: Options) -> list[Part]:
    """Each part goes through all the blocks, since a compressed report can only be read from its start."""
    size = path.stat().st_size * (100 if is_compressed_report(path) else 1)
    shares = 1 if options.partial else options.shares(size, PART_BYTES)
    return [partial(_read, path, options, share, shares) for share in range(shares)]


def _read(path: Path, options: Options, share: int, shares: int) -> Iterator[Profile]:
    reader = _Reader(options, share, shares)
    try:
        with open_report(path) as container:
            try:
                yield from reader.read_blocks(container)
            except (CutShort, EOFError):
                if not options.partial:
                    raise
                reader.cut_short = True
            reader.instructions.finish(path)
            yield reader.finish()
    except OverflowError as error:
        raise BadProfile("is damaged: a number is out of range; copy or collect it again") from error


class _Reader:
    def __init__(self, options: Options, share: int, shares: int) -> None:
        self._share, self._shares = share, shares
        self._results = 0
        self._is_partial = options.partial
        self._builder = Builder()
        self._names: list[str] = []
        self._values = MetricValues(self._builder, self._names, options.keeps)
        self.instructions = Instructions(self._builder, self._names)
        self._stacks = Stacks(self._builder)
        self._session = MESSAGES["Session"]()
        self._launches: list[shapes.Launches] = []
        self._rule_messages: list[tuple[Any, ...]] = []
        self._name_ids: dict[tuple[bytes, bytes], int] = {}
        self._programs: set[bytes] = set()
        self._clocks_locked: set[bool] = set()
        self.cut_short = False

    def read_blocks(self, container: Container) -> Iterator[Profile]:
        """Hands on what has grown large."""
        for count, (_, header) in enumerate(container.blocks()):
            limits.check(count - 4 * self._results, _MOST_EMPTY_BLOCKS, "blocks without results")
            if header.HasField("session"):
                self._session.MergeFrom(header.session)
            self._names += map(string, header.strings.strings)
            limits.check(header.sources, _MOST_EMPTY_BLOCKS, "sources in a block", "the file is damaged")
            for _ in range(header.sources):
                container.skip_entry()
            for kind in _kinds(header):
                if self._results // STRIPE % self._shares == self._share:
                    self._add(self._results, kind, container.entry(), header.process)
                else:
                    container.skip_entry()
                self._results += 1
            if series := self._values.take():
                yield Profile(series=series, progress=container.progress())

    def _add(self, ordinal: int, kind: str, encoded: bytes, process: Any) -> None:
        limits.check(ordinal, limits.LAUNCHES, "launches")
        result = MESSAGES[kind].FromString(encoded)
        if not result.HasField("thread"):
            raise BadProfile(f"is damaged: result {ordinal} lacks its required fields; collect it again")
        is_kernel = kind == "kernel"
        names = (result.mangled, result.demangled) if is_kernel else (b"", kind.encode())
        if names not in self._name_ids:
            self._name_ids[names] = self._builder.kernel(spelling.demangled(*map(string, names)))
        self._launches.append(
            shapes.Launches(
                ordinal,
                kind,
                self._name_ids[names],
                self._stacks.path_id_of_state(result.nvtx, result.thread),
                None,
                _size(result.grid) if is_kernel else None,
                _size(result.block) if is_kernel else None,
                process.id,
                result.thread,
                None if kind == "range" else result.stream,
            )
        )
        name_ids = self._values.add(ordinal, kind, result.metrics, encoded)
        if is_kernel:
            self.instructions.add(self._launches[-1], string(names[0]), name_ids, encoded)
        self._rule_messages += [(ordinal, *said) for rule in result.rules for said in _rule_messages(rule)]
        self._programs.add(process.name)
        if result.HasField("clock"):
            self._clocks_locked.add(result.clock.locked)

    def finish(self) -> Profile:
        builder = self._builder
        unnamed = self._values.finish()
        if unnamed and not self.cut_short:
            raise BadProfile("is cut short or damaged: it lacks the names of its metrics; collect it again")
        devices = self._values.device_keys
        launches = [(*r[:4], devices.get(r.ordinal), *r[5:]) for r in self._launches if r[0] not in unnamed]
        if not launches and not self._share:
            raise EmptyProfile("holds no whole launch; check that the program launches kernels under ncu")
        builder.add_rows(shapes.Launches, launches)
        builder.add_rows(shapes.RuleMessages, self._rule_messages)
        describe_session(self._session, builder)
        for program in self._programs:
            builder.metadata("program", string(program))
        for locked in self._clocks_locked:
            builder.metadata("ncu.clocks_locked", str(locked).lower())
        if self._is_partial:  # even where it ends between two blocks
            builder.profile.complete = False
        if self.cut_short:
            builder.issue("cut_short", f"is cut short; loaded its {len(launches):,} whole launches")
        return builder.finish()


def _kinds(header: Any) -> Iterator[str]:
    """The kind of each result in a block, in the order of the header's fields."""
    counts = (header.kernels, header.ranges, header.cmdlists, header.graphs)
    for kind, count in zip(("kernel", "range", "cmdlist", "graph"), counts, strict=True):
        for _ in range(count):
            yield kind


def _size(size: Any) -> int | None:
    product: int = size.x * size.y * size.z
    return product if 0 < product < 1 << 63 else None


def _link_text(link: re.Match[str]) -> str:
    return link[1] or link[2] or ""


@lru_cache(maxsize=1024)
def _rule_messages(encoded: bytes) -> list[tuple[Any, ...]]:
    rule = MESSAGES["Rule"].FromString(encoded)
    return [
        (
            string(rule.id),
            _SEVERITIES.get(item.message.type, "info"),
            _LINK.sub(_link_text, string(item.message.text)),
            string(item.message.title) or None,
            item.speedup.value if item.speedup.type else None,
            _SPEEDUP_SCOPES.get(item.speedup.type),
        )
        for item in rule.body.items
        if item.HasField("message")
    ]
