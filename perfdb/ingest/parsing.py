"""Parses the files of planned runs, and fingerprints them."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import xxhash

from perfdb.errors import BadProfile, EmptyProfile, PerfdbError
from perfdb.ingest.contents import Contents
from perfdb.ingest.grouping import Plan, about
from perfdb.ingest.workers import Outcome, as_failure, cores, results_of
from perfdb.loaders import formats, shapes
from perfdb.loaders.formats import Source
from perfdb.loaders.profile import Profile


@dataclass
class Parsed:
    """A plan with its files' contents. A file whose content the database has need not be parsed."""

    plan: Plan
    stamps: dict[Path, str] = field(default_factory=dict)
    digests: dict[Path, str] = field(default_factory=dict)
    contents: dict[Path, Contents] = field(default_factory=dict)
    error: PerfdbError | None = None


def stamp(source: Source) -> str:
    """Unlike the modification time, the change time cannot be set back by a copy."""
    statuses = (path.stat() for path in source.files)
    return " ".join(f"{one.st_size}:{one.st_mtime_ns}:{one.st_ctime_ns}:{one.st_ino}" for one in statuses)


def digest(source: Source) -> str:
    hashed = xxhash.xxh3_128()
    for path in source.files:
        with path.open("rb", buffering=0) as file:
            while chunk := file.read(1 << 18):
                hashed.update(chunk)
    return hashed.hexdigest()


@contextlib.contextmanager
def parsing(
    plans: Sequence[Plan], options: formats.Options, advance: Callable[[float], object]
) -> Iterator[Iterator[Parsed]]:
    """Parsing starts at once. `advance` is told each share of the work as it is done."""
    pending = [(Parsed(plan), list[Path]()) for plan in plans]
    tasks: list[tuple[formats.Part, float]] = []
    uncombined: dict[Path, formats.Combiner] = {}
    sizes = {source: _size(source) for plan in plans for source in plan.sources}
    per_core = sum(sizes.values()) / cores() or 1
    for parsed, pieces in pending:
        for source in parsed.plan.sources:
            with _blaming(source.path, parsed):
                parsed.stamps[source.path] = stamp(source)
                if source.format is formats.EMPTY:
                    continue
                parts = formats.parts(source, replace(options, cores=math.ceil(sizes[source] / per_core)))
                if (combine := formats.combiner(source)) and len(parts) == 1:
                    parts = [partial(_combined, combine, parts[0])]
                elif combine:
                    uncombined[source.path] = combine
                tasks += [(part, sizes[source] / len(parts)) for part in parts]
                pieces += [source.path] * len(parts)
    total = sum(size for _, size in tasks) or 1

    def gather(results: Iterator[Outcome]) -> Iterator[Parsed]:
        while pending:
            parsed, pieces = pending.pop(0)  # so that a stored run's memory is freed
            sources = {source.path: source for source in parsed.plan.sources}
            for path in parsed.stamps:
                with _blaming(path, parsed):
                    parsed.digests[path] = digest(sources[path])
            empty = {path for path, source in sources.items() if source.format is formats.EMPTY}
            for path, result in zip(pieces, results, strict=False):
                if isinstance(result, EmptyProfile) and sources[path].rank is not None:
                    empty.add(path)
                elif isinstance(result, Exception):
                    parsed.error = parsed.error or about(path, result)
                else:
                    parsed.contents.setdefault(path, Contents()).extend(result)
            for path in uncombined.keys() & parsed.contents.keys() if not parsed.error else ():
                with _blaming(path, parsed):
                    parsed.contents[path] = Contents(uncombined[path](parsed.contents[path]))
            _mark_empty(parsed, empty)
            for path, contents in parsed.contents.items():
                _name_metric_list(contents, sources[path], options)
                with _blaming(path, parsed):
                    if stamp(sources[path]) != parsed.stamps[path]:
                        raise BadProfile("changed while it was read; load it once its job has finished")
            yield parsed

    with results_of([(part, size / total) for part, size in tasks], advance) as results:
        yield gather(results)


def _size(source: Source) -> int:
    with contextlib.suppress(OSError):  # its stamp will fail too, and say so
        return sum(path.stat().st_size for path in source.files)
    return 0


def _combined(combine: formats.Combiner, part: formats.Part) -> Iterator[Profile]:
    drafts = Contents()
    for draft in formats.profiles_of(part):
        drafts.add(draft)
        yield Profile(progress=draft.progress)
    yield from combine(drafts)


def _mark_empty(parsed: Parsed, paths: set[Path]) -> None:
    plan = parsed.plan
    plan.sources = [replace(one, format=formats.EMPTY) if one.path in paths else one for one in plan.sources]
    parsed.contents |= {path: Contents() for path in paths}


@contextlib.contextmanager
def _blaming(path: Path, parsed: Parsed) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        parsed.error = parsed.error or about(path, as_failure(error))


def _name_metric_list(contents: Contents, source: Source, options: formats.Options) -> None:
    """A short name for the list of metrics, by which runs that collected different ones are told apart."""
    if metric_ids := sorted(contents.metric_ids):
        name = f"{len(metric_ids)} ({xxhash.xxh32_hexdigest(repr(metric_ids).encode())})"
        kept = f", kept by {' '.join(options.metrics)}" if options.metrics else ""
        contents.add(
            Profile(
                {
                    shapes.Metadata: [
                        {"key": [f"{source.format.name.partition('-')[0]}.metrics"], "value": [name + kept]}
                    ]
                }
            )
        )
