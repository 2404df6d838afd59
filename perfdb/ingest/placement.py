"""Decides which run a plan's files go into, given what the database holds. Touches nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from perfdb.errors import PerfdbError
from perfdb.ingest.grouping import Plan, with_ranks
from perfdb.ingest.naming import stem_of
from perfdb.loaders.formats import Source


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
    action: str  # created, added, rerun, replaced, restored or unchanged
    fresh: list[Source] = field(default_factory=list)
    stale: list[Source] = field(default_factory=list)
    renames: dict[str, str] = field(default_factory=dict)  # to be made first, in order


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
            self._index["origin", _origin(stored.file, stored.rank)].add(run.name)
            self._index["digest", stored.digest].add(run.name)
            self._digests[stored.file, stored.stamp] = stored.digest

    def digest_of(self, path: Path, stamp: str) -> str | None:
        return self._digests.get((stored_name(path), stamp))

    def rename(self, old: str, new: str) -> None:
        run = self.runs.pop(old)
        for names in self._index.values():
            names.discard(old)
        run.name = new
        self.record(run)

    def place(
        self,
        plan: Plan,
        digests: Mapping[Path, str],
        settings: Settings,
        repeats: Callable[[StoredRun, Source], bool] = lambda *_: False,
    ) -> Placement:
        """`repeats` says whether a report measures again what a run already holds."""
        offer = _Offer(plan, digests, settings.ranks, repeats)
        placement = (self._under_name if plan.is_named else self._by_origin)(offer, settings)
        held = self.runs[placement.run].files if placement.action == "added" else []
        if settings.ranks:
            placement.fresh = with_ranks(placement.fresh, {(stored.role, stored.rank or 0) for stored in held})
        _check_one_tree(placement, held)
        return placement

    def _under_name(self, offer: "_Offer", settings: Settings) -> Placement:
        """The name goes to the newest load, and the run that had it takes a number."""
        name = offer.plan.name
        current = self.runs.get(name)
        if current is None:
            return Placement(name, name, "created", offer.sources)
        if settings.replace:
            return Placement(name, current.family, "replaced", offer.sources)
        if offer.is_all_of(current) if settings.new else offer.is_within(current):
            return Placement(name, current.family, "unchanged")
        fresh = offer.sources if settings.new else offer.missing_from(current)
        if not settings.new and not offer.supersedes(current, fresh):
            return Placement(name, current.family, "added", fresh)
        renames = {name: self._free_name(name, 1)}
        for earlier in sorted(self._index["family", name] - {name}):
            if offer.is_all_of(self.runs[earlier], same_paths=settings.new):
                return Placement(name, name, "restored", renames=renames | {earlier: name})
        return Placement(name, name, "rerun", fresh, [one for one in offer.sources if one not in fresh], renames)

    def _by_origin(self, offer: "_Offer", settings: Settings) -> Placement:
        plan, earlier = offer.plan, self._earlier_loads(offer)
        if not earlier:
            return Placement(self._free_name(plan.name), plan.name, "created", offer.sources)
        fresh = [source for source in offer.sources if not any(offer.is_in(source, run.files) for run in earlier)]
        if not fresh:
            holder = next(run for run in earlier[::-1] if any(offer.is_in(one, run.files) for one in offer.sources))
            return Placement(holder.name, holder.family, "unchanged")
        newest = earlier[-1]
        if not offer.supersedes(newest, fresh):
            return Placement(newest.name, newest.family, "added", fresh)
        stale = [source for source in offer.sources if source not in fresh]
        if settings.replace:
            return Placement(newest.name, newest.family, "replaced", fresh, stale)
        return Placement(self._free_name(newest.family), newest.family, "rerun", fresh, stale)

    def _earlier_loads(self, offer: "_Offer") -> list[StoredRun]:
        """The runs of the same name and content, or from the same folder and stem; oldest first."""
        plan = offer.plan
        moved = self._index["family", plan.name].intersection(
            *(self._index["digest", d] for d in offer.digests.values())
        )
        nearby = set[str]().union(*(self._index["origin", _origin(stored_name(s.path), s.rank)] for s in plan.sources))
        names = moved | {name for name in nearby if _may_continue(self.runs[name], plan)}
        return sorted((self.runs[name] for name in names), key=lambda run: run.number)

    def _free_name(self, name: str, first: int = 2) -> str:
        candidates = chain([name], (f"{name}~{number}" for number in count(first)))
        return next(candidate for candidate in candidates if candidate not in self.runs)


class _Offer:
    """A plan's files, to be set against those of stored runs. Ranks are distinct even where their content is not."""

    def __init__(
        self, plan: Plan, digests: Mapping[Path, str], ranks: bool, repeats: Callable[[StoredRun, Source], bool]
    ) -> None:
        self.plan, self.digests, self._ranks, self._repeats = plan, digests, ranks, repeats
        distinct = {(digests[one.path], one.path if ranks else one.rank): one for one in reversed(plan.sources)}
        self.sources = [source for source in plan.sources if source in distinct.values()]

    def is_in(self, source: Source, files: Iterable[StoredFile]) -> bool:
        name, digest = stored_name(source.path), self.digests[source.path]
        return any(
            stored.digest == digest
            and (stored.file == name or (not self._ranks if source.rank is None else source.rank == stored.rank))
            for stored in files
        )

    def missing_from(self, run: StoredRun) -> list[Source]:
        return [source for source in self.sources if not self.is_in(source, _used(run))]

    def is_within(self, run: StoredRun) -> bool:
        """Naming only files that were left out is how the user says that they are not stale."""
        return all(self.is_in(one, run.files) for one in self.sources) and self.missing_from(run) != self.sources

    def is_all_of(self, run: StoredRun, *, same_paths: bool = True) -> bool:
        paths = {stored.file for stored in run.files} == {stored_name(source.path) for source in self.sources}
        return len(_used(run)) == len(self.sources) and not self.missing_from(run) and (paths or not same_paths)

    def supersedes(self, run: StoredRun, fresh: list[Source]) -> bool:
        """Whether the files come from running the program again, rather than add to what the run has."""
        held = _used(run)
        for source in fresh:
            alike = [stored for stored in held if stored.role == source.format.role]
            if any(stored.file == stored_name(source.path) and stored.role != "empty" for stored in held):
                return True
            if self._ranks and source.rank is None:  # one more rank, unless a whole job is given
                if len(alike) > 1 and sum(other.format.role == source.format.role for other in fresh) >= len(alike):
                    return True
            elif any((stored.rank or 0) == (source.rank or 0) for stored in alike) and (
                source.format.role != "report" or self._repeats(run, source)
            ):
                return True
        return False


def stored_name(path: Path) -> str:
    return str(path).encode(errors="backslashreplace").decode()


def _used(run: StoredRun) -> list[StoredFile]:
    return [stored for stored in run.files if stored.role != "stale"]


def _origin(file: str, rank: int | None) -> str:
    folder, _, name = file.replace("\\", "/").rpartition("/")
    return f"{folder}/{stem_of(name, rank)}"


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
                "give it its own --run, or add --ranks if they are ranks of one job"
            )
    if placement.fresh and not held and all(source.format.role == "empty" for source in placement.fresh):
        raise PerfdbError(f"{placement.fresh[0].path} is empty; check that the profiler finished, and collect it again")
