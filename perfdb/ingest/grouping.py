"""Finds the profiles under some paths and groups them into runs."""

import os
import re
import stat
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from perfdb.errors import BadProfile, EmptyProfile, PerfdbError
from perfdb.ingest.naming import RanksInNames, stem_of
from perfdb.loaders import formats
from perfdb.loaders.formats import Source
from perfdb.storage.open_files import FileId, file_id, open_databases

_LEADS = ("tree", "survey")


@dataclass
class Plan:
    """Files that make one run."""

    name: str
    sources: list[Source]
    is_named: bool = False  # by the user
    searched: Path | None = None  # the folder whose search found them


@dataclass
class Scan:
    plans: list[Plan] = field(default_factory=list)
    skipped: int = 0
    failures: list[PerfdbError] = field(default_factory=list)


def about(path: Path, error: Exception) -> PerfdbError:
    """An error that names its file, as briefly as the working directory allows."""
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    if isinstance(error, OSError):
        return PerfdbError(f"{shown}: {error.strerror or error}; check the path and its permissions")
    return PerfdbError(f"{shown} {error}" if isinstance(error, BadProfile) else f"{shown}: {error}")


def scan(paths: Sequence[Path], run: str | None, *, ranks: bool) -> Scan:
    """A named file that is no profile is an error at once; a bad file in a folder spoils only its own run."""
    found = Scan()
    origins: dict[Source, Path | None] = {}
    spoiled: set[tuple[Path, str]] = set()
    skipped: set[Path] = set()
    found_paths: set[Path] = set()
    named_ranks, databases = RanksInNames(), open_databases()
    for given in paths:
        root = Path(os.path.abspath(given))  # noqa: PTH100 - a link's own name is the one the user knows
        searched = root if root.is_dir() else None
        for path in _walk(root, found) if searched else [root]:
            rank = None
            try:
                rank = named_ranks.of(path, declared=ranks)
                source = _identify(path, rank, databases, named=not searched)
            except (BadProfile, OSError) as error:
                if not searched or run:
                    raise about(path, error) from error
                found.failures.append(about(path, error))
                spoiled.add((path.parent, stem_of(path.name, rank)))
            else:
                if source and source.path not in found_paths:
                    found_paths.add(source.path)
                    origins.setdefault(source, searched)
                elif not source:
                    skipped.add(path)
    found.skipped = len(skipped.difference(*(source.files for source in origins)))
    exported = {source.path.with_suffix("") for source in origins if source.format is formats.NSYS_SQLITE}
    sources = [s for s in origins if s.format is not formats.NSYS_REPORT or s.path.with_suffix("") not in exported]
    if run and sources:
        found.plans = [Plan(run, _with_best_tree(sources), is_named=True)]
    elif sources:
        healthy = [source for source in sources if (source.path.parent, _stem(source)) not in spoiled]
        found.plans = _group(healthy, origins, {folder for folder, _ in spoiled}, ranks=ranks)
    elif not found.failures:
        raise PerfdbError(f"found no profiles in {', '.join(map(str, paths))}; check the path")
    return found


def _with_best_tree(sources: list[Source]) -> list[Source]:
    """A trace that was taken along with counters is the call tree only where there is no other."""
    others = [source for source in sources if source.format is not formats.ROCPROF_PASS_TRACE]
    return others if any(source.format.role == "tree" for source in others) else sources


def _identify(path: Path, named_rank: int | None, databases: set[FileId], *, named: bool) -> Source | None:
    if not stat.S_ISREG(path.stat().st_mode):
        raise BadProfile("is not a regular file; save it to one first")
    # Another thread may open a database at any moment, so its name is reason enough to leave it alone.
    if path.suffix in (".duckdb", ".wal") or file_id(path) in databases:
        if named:
            raise BadProfile("is a database, not a profile; name it with --db")
        return None
    try:
        source = formats.identify(path, named=named)
    except EmptyProfile:
        if named_rank is None:
            raise
        source = Source(path, formats.EMPTY, None)
    return replace(source, rank=named_rank) if source and source.rank is None else source


def _stem(source: Source) -> str:
    return stem_of(source.home.name, source.rank)


def _walk(folder: Path, found: Scan) -> Iterator[Path]:
    def note(error: OSError) -> None:
        found.failures.append(about(Path(error.filename), error))

    for parent, folders, names in os.walk(folder, onerror=note):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if path.is_file())


def _group(sources: list[Source], origins: dict[Source, Path | None], spoiled: set[Path], *, ranks: bool) -> list[Plan]:
    by_folder: dict[Path, list[Source]] = defaultdict(list)
    for source in sources:
        by_folder[source.home.parent].append(source)
    plans = []
    for folder, in_folder in by_folder.items():
        of_folder = list(_pair(in_folder, ranks=ranks))
        for plan in of_folder:
            plan.searched = origins[plan.sources[0]]
            if plan.searched and len(of_folder) == 1 and folder not in spoiled:
                inside = _relative(folder, plan.searched)
                plan.name = inside or (
                    plan.name if folder.parent.parent.name == "workloads" else folder.name or plan.name
                )
        plans += of_folder
    repeats = Counter(plan.name for plan in plans)
    for plan in plans:
        folder = plan.sources[0].home.parent
        if repeats[plan.name] > 1:
            plan.name = f"{_relative(folder, plan.searched or folder) or folder.name}/{plan.name}"
    return plans


def _relative(folder: Path, root: Path) -> str:
    return "/".join(folder.relative_to(root).parts) if folder.is_relative_to(root) else ""


def _pair(sources: list[Source], *, ranks: bool) -> Iterator[Plan]:
    traces = [source for source in sources if source.format is formats.TORCH and source.rank is not None]
    # PyTorch names each rank's trace after its host and the time, so only the ranks show that they belong together.
    is_one_job = len(traces) > 1 and len({trace.rank for trace in traces}) == len(traces)
    by_stem: dict[str, list[Source]] = defaultdict(list)
    for source in sources:
        stem = _stem(traces[0]) if is_one_job and source in traces else _stem(source)
        by_stem[(re.sub(r"[-_.]*\d+$", "", stem) or "ranks") if ranks else stem].append(source)
    plans = [plan for stem, shared in by_stem.items() for plan in _split_by_tree(stem, shared, ranks=ranks)]
    leading = [plan for plan in plans if all(source.format.role in _LEADS for source in plan.sources)]
    following = [plan for plan in plans if _is_one_report(plan.sources, ranks=ranks)]
    if len(plans) == 2 and len(leading) == len(following) == 1:
        is_gpu = leading[0].sources[0].format.role == "tree"
        if is_gpu == (following[0].sources[0].format.role == "report"):
            plans = [Plan(leading[0].name, leading[0].sources + following[0].sources)]
    yield from plans


def _is_one_report(sources: list[Source], *, ranks: bool) -> bool:
    return all(source.format.role not in _LEADS for source in sources) and _are_ranks(sources, ranks=ranks)


def _are_ranks(sources: Sequence[Source], *, ranks: bool) -> bool:
    distinct = {source.rank for source in sources if source.rank is not None}
    return len({source.format for source in sources}) == 1 and (ranks or len(sources) in (1, len(distinct)))


def _split_by_tree(stem: str, sources: list[Source], *, ranks: bool) -> Iterable[Plan]:
    """Two call trees under one stem make a run each, both with the reports."""
    others = [source for source in sources if source.format.role not in _LEADS]
    by_format: dict[formats.Format, list[Source]] = defaultdict(list)
    for source in sources:
        if source.format.role in _LEADS:
            by_format[source.format].append(source)
    trees: list[list[Source]] = []
    for alike in by_format.values():
        trees += [alike] if _are_ranks(alike, ranks=ranks) else [[source] for source in alike]
    if len(trees) <= 1:
        return [Plan(stem, [*(trees[0] if trees else []), *others])]
    return [Plan(tree[0].path.name, tree + others) for tree in trees]


def with_ranks(sources: Sequence[Source], taken: set[tuple[str, int]]) -> list[Source]:
    """Number files that the user declared to be ranks, in the order of the numbers in their names."""

    def numbers(source: Source) -> list[int]:
        return [int(digits) for digits in re.findall(r"[0-9]+", str(source.path))]

    taken = taken | {(source.format.role, source.rank) for source in sources if source.rank is not None}
    given: dict[tuple[str, Path, str], int] = {}  # a report and its export are one rank
    ranked = []
    for source in sorted(sources, key=numbers):
        rank = source.rank
        if rank is None:
            role = source.format.role
            free = next(rank for rank in range(len(taken) + 1) if (role, rank) not in taken)
            rank = given.setdefault((role, source.home.parent, _stem(source)), free)
            taken.add((role, rank))
        ranked.append(replace(source, rank=rank))
    return ranked
