"""Parses the files of planned runs, and fingerprints them."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import xxhash

from perfdb.errors import BadProfile, EmptyProfile, PerfdbError
from perfdb.ingest.contents import Contents
from perfdb.ingest.grouping import Plan, about
from perfdb.ingest.workers import as_failure, results_of
from perfdb.loaders import formats, shapes
from perfdb.loaders.profile import Profile


@dataclass
class Parsed:
    """A plan with its files' contents. A file whose content the database has need not be parsed."""

    plan: Plan
    stamps: dict[Path, str] = field(default_factory=dict)
    digests: dict[Path, str] = field(default_factory=dict)
    contents: dict[Path, Contents] = field(default_factory=dict)
    error: PerfdbError | None = None


def stamp(path: Path) -> str:
    """Unlike the modification time, the change time cannot be set back by a copy."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def digest(path: Path) -> str:
    hashed = xxhash.xxh3_128()
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(1 << 18):
            hashed.update(chunk)
    return hashed.hexdigest()


@contextlib.contextmanager
def parsing(
    plans: Sequence[Plan], options: formats.Options, advance: Callable[[float], object]
) -> Iterator[Iterator[Parsed]]:
    """Parsing starts at once. `advance` is told each share of the work as it is done."""
    pending = [(Parsed(plan), list[tuple[Path, float]]()) for plan in plans]
    tasks: list[tuple[formats.Part, float]] = []
    for parsed, pieces in pending:
        for source in parsed.plan.sources:
            with _blaming(source.path, parsed):
                parsed.stamps[source.path] = stamp(source.path)
                if source.format is formats.EMPTY:
                    continue
                parts = formats.parts(source, options)
                size = source.path.stat().st_size / len(parts)
                tasks += [(part, size) for part in parts]
                pieces += [(source.path, size)] * len(parts)
    total = sum(size for _, size in tasks) or 1

    def gather(results: Iterator[Profile | BadProfile | OSError]) -> Iterator[Parsed]:
        while pending:
            parsed, pieces = pending.pop(0)  # so that a stored run's memory is freed
            for path in parsed.stamps:
                with _blaming(path, parsed):
                    parsed.digests[path] = digest(path)
            ranks = {source.path for source in parsed.plan.sources if source.rank is not None}
            empty = {source.path for source in parsed.plan.sources if source.format is formats.EMPTY}
            for (path, size), result in zip(pieces, results, strict=False):
                if isinstance(result, EmptyProfile) and path in ranks:
                    empty.add(path)
                elif isinstance(result, Exception):
                    parsed.error = parsed.error or about(path, result)
                else:
                    parsed.contents.setdefault(path, Contents()).add(result)
                advance(size / total)
            _mark_empty(parsed, empty)
            for path, contents in parsed.contents.items():
                _name_metric_list(contents, options)
                with _blaming(path, parsed):
                    if stamp(path) != parsed.stamps[path]:
                        raise BadProfile("changed while it was read; load it once its job has finished")
            yield parsed

    with results_of(tasks) as results:
        yield gather(results)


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


def _name_metric_list(contents: Contents, options: formats.Options) -> None:
    """A short name for the list of metrics, by which runs that collected different ones are told apart."""
    if metric_ids := sorted(contents.metric_ids):
        name = f"{len(metric_ids)} ({xxhash.xxh32_hexdigest(repr(metric_ids).encode())})"
        kept = f", kept by {' '.join(options.metrics)}" if options.metrics else ""
        contents.add(Profile({shapes.Metadata: [{"key": ["ncu.metrics"], "value": [name + kept]}]}))
