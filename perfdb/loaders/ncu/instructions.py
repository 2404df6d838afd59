"""A report's metrics per instruction, and the source lines that its binaries give them."""

import contextlib
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress
from operator import add
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perfdb.loaders import shapes, text
from perfdb.loaders.ncu.container import CutShort, open_report
from perfdb.loaders.ncu.messages import MESSAGES, string
from perfdb.loaders.profile import Builder, text_id

if TYPE_CHECKING:
    from perfdb.loaders.ncu.line_table import Chain

_BASE, _OPCODES = "launch__function_pcs", "sass__inst_executed_per_opcode"
_CODES = ("memory_type", "memory_access_type")
_COUNTS = re.compile(
    r"(thread_)?inst_executed(_true)?|memory_l1_wavefronts_shared(_ideal)?|memory_l2_theoretical_sectors_\w+"
    r"|smsp__pcsamp_sample_count|smsp__pcsamp_warps_issue_stalled_\w+(?<!_not_issued)"
)
_CONTEXT_LINES = 2


class Instructions:
    """Sums the launches of each kernel and stack. Names may be resolved only by later blocks."""

    def __init__(self, builder: Builder, names: list[str]) -> None:
        self._builder = builder
        self._names = names
        self._waiting: list[tuple[shapes.Launches, str, Sequence[int], bytes]] = []
        self._wanted: dict[int, dict[str, int]] = {}
        # By the launches' stack, kernel, binary, symbol and address; then by metric and its addresses.
        self._sums: dict[tuple[int, int, int, str, int], dict[tuple[str, tuple[int, ...]], list[float]]] = defaultdict(
            dict
        )
        self._launches: Counter[tuple[int, int]] = Counter()
        self._opcodes: Counter[tuple[int, int, str]] = Counter()

    def add(self, launch: shapes.Launches, symbol: str, name_ids: Sequence[int], encoded: bytes) -> None:
        """Launches with the same metrics must give the same `name_ids` object."""
        if self._wanted.get(id(name_ids), True):
            self._waiting.append((launch, symbol, name_ids, encoded))
            self._drain()

    def _drain(self) -> None:
        while self._waiting:
            launch, symbol, name_ids, encoded = self._waiting[-1]
            if id(name_ids) not in self._wanted:
                if max(name_ids, default=-1) >= len(self._names):
                    return
                places = {self._names[name_id]: place for place, name_id in enumerate(name_ids)}
                counts = [name for name in places if _COUNTS.fullmatch(name) or name == _OPCODES]
                kept = [name for name in (*counts, *_CODES, _BASE) if counts and name in places]
                self._wanted[id(name_ids)] = {name: places[name] for name in kept}
            self._waiting.pop()
            if wanted := self._wanted[id(name_ids)]:
                self._sum(launch, symbol, wanted, MESSAGES["KernelSource"].FromString(encoded))

    def _sum(self, launch: shapes.Launches, symbol: str, wanted: dict[str, int], result: Any) -> None:
        self._launches[launch.path_id, launch.name_id] += 1
        lists = {name: MESSAGES["Instanced"].FromString(result.metrics[at]).instances for name, at in wanted.items()}
        if opcodes := lists.pop(_OPCODES, None):
            for opcode, count in zip(opcodes.ids.texts, _numbers(opcodes.values), strict=False):
                self._opcodes[launch.path_id, launch.name_id, string(opcode)] += count
        base = next(iter(_numbers(lists.pop(_BASE).values)), 0) if _BASE in lists else 0
        sums = self._sums[launch.path_id, launch.name_id, result.source.reference, symbol, int(base)]
        for name, instances in lists.items():
            key, values = (name, tuple(instances.ids.wide)), _numbers(instances.values)
            if len(values) == len(key[1]):
                sums[key] = list(map(add, sums[key], values)) if key in sums and name not in _CODES else values

    def finish(self, path: Path) -> None:
        self._drain()
        builder = self._builder
        builder.add_rows(shapes.InstructionLaunches, [(*key, count) for key, count in self._launches.items()])
        builder.add_rows(shapes.OpcodeCounts, [(*key, count) for key, count in self._opcodes.items() if count])
        references = {key[2] for key, sums in self._sums.items() if any(addresses for _, addresses in sums)}
        sources = _sources(path, references) if references else {}
        locators = {reference: _Locator(builder, sources.get(reference)) for reference in references}
        metric_id = cache(builder.metric)
        totals: dict[tuple[int, int, int, int | None, int], float] = defaultdict(float)
        for (path_id, name_id, reference, symbol, base), sums in self._sums.items():
            if reference not in locators:
                continue
            locate = locators[reference].for_kernel(symbol, base)
            for (name, addresses), values in sums.items():
                # Only memory instructions are kept apart within a line, since their codes tell atomics from the rest.
                is_apart, metric = name.startswith("memory_"), metric_id(name)
                if not is_apart and not locators[reference].has_lines:
                    totals[path_id, name_id, 0, None, metric] += sum(values)
                    continue
                if name.startswith("memory_l") and not any(values):
                    totals[path_id, name_id, 0, None, metric] += 0  # counted, though no line has any
                for address, value in compress(zip(addresses, values, strict=True), values):
                    instruction, site_id = locate(address)
                    key = (path_id, name_id, instruction * is_apart, site_id, metric)
                    totals[key] = value + totals[key] * (name not in _CODES)
        builder.add_rows(shapes.InstructionValues, [(*key, value) for key, value in totals.items()])
        for locator in locators.values():
            locator.add_texts()


class _Locator:
    """Finds the lines of the addresses in one binary."""

    def __init__(self, builder: Builder, source: Any) -> None:
        self._builder, self._source = builder, source
        self._site_ids: dict[Chain, int] = {}
        self._table = None
        if source is not None and source.binary:
            from perfdb.loaders.ncu.line_table import LineTable

            try:
                self._table = LineTable(source.binary)
            except Exception as error:  # pyelftools raises errors of many kinds, and none may cost the load
                builder.issue(
                    "no_source_lines", f"has a binary whose line table cannot be read ({type(error).__name__})"
                )

    @property
    def has_lines(self) -> bool:
        return bool(self._table and self._table.functions)

    def for_kernel(self, symbol: str, base: int) -> Callable[[int], tuple[int, int | None]]:
        """A function from an address to an id of the instruction, the same in every process, and that of its line."""
        functions = self._source.relocations.functions if self._source is not None else []
        symbols = {function.address: string(function.symbol) for function in functions} | (
            {base: symbol} if base else {}
        )
        starts = sorted(symbols)

        @cache
        def locate(address: int) -> tuple[int, int | None]:
            at = bisect_right(starts, address)
            name, offset = (symbols[starts[at - 1]], address - starts[at - 1]) if at else ("", address)
            chain: Chain = ()
            if self._table and name in self._table.functions:
                place, size = self._table.functions[name]
                if place.offset + offset < size:
                    chain = self._table.chain(place._replace(offset=place.offset + offset))
            return text_id(f"{name}+{offset}"), self._site_id(chain) if chain else None

        return locate

    def _site_id(self, chain: "Chain") -> int:
        if chain not in self._site_ids:
            self._site_ids[chain] = text_id(repr(chain))
            for depth, (file, line) in enumerate(chain, 1):
                self._builder.add(shapes.SourceSites(self._site_ids[chain], depth, file, line))
        return self._site_ids[chain]

    def add_texts(self) -> None:
        used: dict[str, set[int]] = defaultdict(set)
        for file, line in {frame for chain in self._site_ids for frame in chain}:
            used[file].update(range(line - _CONTEXT_LINES, line + _CONTEXT_LINES + 1))
        for embedded in self._source.files.files if used else []:
            if embedded.content and (numbers := used.get(string(embedded.name))):
                for number, code in enumerate(text.lines(text.decoded(embedded.content)), 1):
                    if number in numbers:
                        self._builder.add(shapes.SourceTexts(string(embedded.name), number, code[:500]))


def _numbers(merged: Any) -> Any:
    return merged.wide[:] or merged.narrow[:] or merged.doubles[:]


def _sources(path: Path, references: set[int]) -> dict[int, Any]:
    """Read in a pass of their own, which most reports do not need. Later entries add to earlier ones."""
    from google.protobuf.message import DecodeError

    sources: dict[int, Any] = defaultdict(MESSAGES["Source"])
    with contextlib.suppress(CutShort), open_report(path) as container:
        for _, header in container.blocks():
            for encoded in (container.entry() for _ in range(header.sources)):
                with contextlib.suppress(DecodeError):
                    if (source := MESSAGES["Source"].FromString(encoded)).reference in references:
                        sources[source.reference].MergeFrom(source)
    return sources
