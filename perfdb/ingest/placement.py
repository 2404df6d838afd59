"""Decides which run a plan's files go into, given what the database holds. Touches nothing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from perfdb.errors import PerfdbError
from perfdb.ingest.grouping import Plan, with_ranks
from perfdb.loaders.formats import Source, stem_of


@dataclass(frozen=True)
class Settings:
    tags: Mapping[str, str]
    gpu: str | None
    replace: bool
    new: bool
    ranks: bool


class StoredFile(NamedTuple):
    file: str
    role: str
    rank: int | None
    digest: str
    stamp: str


@dataclass
class StoredRun:
    name: str
    family: str
    is_named: bool
    number: int
    files: list[StoredFile] = field(default_factory=list)


@dataclass
class Placement:
    run: str
    family: str
    action: str  # created, added, rerun, replaced or unchanged
    fresh: list[Source] = field(default_factory=list)
    stale: list[Source] = field(default_factory=list)


class Catalog:
    """The stored runs, indexed by all that can tie a plan to one."""

    def __init__(self, runs: Iterable[StoredRun] = ()) -> None:
        self.runs: dict[str, StoredRun] = {}
        self._index: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._digests: dict[tuple[str, str], str] = {}
        for run in runs:
            self.record(run)

    def record(self, run: StoredRun) -> None:
        self.runs[run.name] = run
        self._index["family", run.family].add(run.name)
        for stored in run.files:
            self._index["origin", _origin(stored.file)].add(run.name)
            self._index["digest", stored.digest].add(run.name)
            self._digests[stored.file, stored.stamp] = stored.digest

    def digest_of(self, path: Path, stamp: str) -> str | None:
        return self._digests.get((stored_name(path), stamp))

    def place(self, plan: Plan, digests: Mapping[Path, str], settings: Settings) -> Placement:
        replace, ranks = settings.replace, settings.ranks
        sources = list({digests[source.path]: source for source in reversed(plan.sources)}.values())[::-1]
        if ranks or all(source.rank is not None for source in plan.sources):
            sources = plan.sources  # ranks may happen to be alike
        if plan.is_named and replace and plan.name in self.runs:
            placement = Placement(plan.name, self.runs[plan.name].family, "replaced", sources)
        elif settings.new:
            placement = self._apart(plan, sources, digests)
        else:
            placement = self._among_kin(plan, sources, digests, replace=replace)
        held = self.runs[placement.run].files if placement.action == "added" else []
        if ranks:
            placement.fresh = with_ranks(placement.fresh, {(stored.role, stored.rank or 0) for stored in held})
        _check_one_tree(placement, held)
        return placement

    def _apart(self, plan: Plan, sources: list[Source], digests: Mapping[Path, str]) -> Placement:
        """A run of its own, unless an earlier load made one of these very files."""
        given = {(stored_name(source.path), digests[source.path]) for source in sources}
        for run in self._kin(plan, set()):
            if given == {(stored.file, stored.digest) for stored in run.files}:
                return Placement(run.name, run.family, "unchanged")
        return Placement(self._free_name(plan.name), plan.name, "created", sources)

    def _among_kin(self, plan: Plan, sources: list[Source], digests: Mapping[Path, str], *, replace: bool) -> Placement:
        kin = self._kin(plan, set(digests.values()))
        if not kin:
            return Placement(self._free_name(plan.name), plan.name, "created", sources)
        # Naming a file for a run is how the user says that it is not stale.
        holders = {f.digest: run for run in kin for f in run.files if not (plan.is_named and f.role == "stale")}
        fresh = [source for source in sources if digests[source.path] not in holders]
        if not fresh:
            holder = max((holders[digest] for digest in digests.values()), key=lambda run: run.number)
            return Placement(holder.name, holder.family, "unchanged")
        names = {stored_name(source.path) for source in sources}
        target = kin[-1]
        if plan.is_named and not any(stored.file in names for run in kin for stored in run.files):
            target = self.runs.get(plan.name, target)
        held = {stored.file for stored in target.files if stored.role != "stale"}
        if not any(stored_name(source.path) in held for source in fresh):
            return Placement(target.name, target.family, "added", fresh)
        stale = [source for source in sources if source not in fresh]
        if replace:
            return Placement(target.name, target.family, "replaced", fresh, stale)
        return Placement(self._free_name(target.family), target.family, "rerun", fresh, stale)

    def _kin(self, plan: Plan, digests: set[str]) -> list[StoredRun]:
        """The earlier loads of what the plan stands for, oldest first."""
        family = self._index["family", plan.name]
        if plan.is_named:
            names = family | ({plan.name} & self.runs.keys())
        else:
            moved = family.intersection(*(self._index["digest", digest] for digest in digests))
            nearby = set[str]().union(*(self._index["origin", _origin(stored_name(s.path))] for s in plan.sources))
            names = moved | {name for name in nearby if _may_continue(self.runs[name], plan)}
        return sorted((self.runs[name] for name in names), key=lambda run: run.number)

    def _free_name(self, name: str) -> str:
        candidates = (name if number == 1 else f"{name}~{number}" for number in count(1))
        return next(candidate for candidate in candidates if candidate not in self.runs)


def stored_name(path: Path) -> str:
    return str(path).encode(errors="backslashreplace").decode()


def _origin(file: str) -> str:
    folder, _, name = file.replace("\\", "/").rpartition("/")
    return f"{folder}/{stem_of(name)}"


def _may_continue(run: StoredRun, plan: Plan) -> bool:
    """Not if the user named the run, or if it has another call tree that is not just another rank."""
    theirs = {stored.file: stored.rank for stored in run.files if stored.role == "tree"}
    ours = {stored_name(source.path): source.rank for source in plan.sources if source.format.role == "tree"}
    are_ranks = None not in {*theirs.values(), *ours.values()} and not {*theirs.values()} & {*ours.values()}
    return not run.is_named and (not theirs or not ours or bool(theirs.keys() & ours.keys()) or are_ranks)


def _check_one_tree(placement: Placement, held: list[StoredFile]) -> None:
    for role, noun in (("tree", "call tree"), ("survey", "survey"), ("roofs", "set of roofs")):
        files = [(stored.file, stored.rank) for stored in held if stored.role == role]
        files += [(str(source.path), source.rank) for source in placement.fresh if source.format.role == role]
        if len({rank or 0 for _, rank in files}) < len(files):
            raise PerfdbError(
                f"{files[-1][0]} would be a second {noun} in run {placement.run}, beside {files[0][0]}; "
                "give it its own --run, add --ranks if they are ranks of one job, or --replace the run"
            )
