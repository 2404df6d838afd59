"""Which of AMD's CSV files make one profile. Its tools spread a profile over many, and its passes over folders."""

import re
from pathlib import Path
from typing import NamedTuple

from perfdb.errors import BadProfile

_V3_FILE = re.compile(
    r"(?P<prefix>.*?)_?(?P<kind>counter_collection|agent_info|(kernel|memory_copy|(hip|hsa|marker)_api)_trace)"
    r"\.csv(\.gz)?"
)
_TRACES = ("kernel_trace", "memory_copy_trace", "hip_api_trace", "marker_api_trace", "hsa_api_trace")
_PASS_FOLDER = re.compile(r"(?:pmc|pass)_?(\d+)")
# A workload keeps the passes that were merged, and tables that were made from them.
_WORKLOAD_FILE = re.compile(
    r"((results_)?(pmc_perf(_\d+)?|SQ_[A-Z_]+)|pmc_kernel_top|pmc_dispatch_info|timestamps|sysinfo|roofline)\.csv(\.gz)?"
)


class Bundle(NamedTuple):
    files: tuple[Path, ...]  # the first stands for all
    home: Path  # where a single file would lie, and what it would be called


def workload(path: Path) -> Bundle:
    folder = path.parent
    about = [*_found(folder, "sysinfo"), *_found(folder, "roofline")]
    if not _WORKLOAD_FILE.fullmatch(path.name):
        return Bundle((path, *about), path)
    own = [file for file in folder.iterdir() if _WORKLOAD_FILE.fullmatch(file.name)]
    results, unmerged = ([file for file in own if file.name.startswith(start)] for start in ("results_", "pmc_perf_"))
    passes = _in_order(results) or _found(folder, "pmc_perf") or _in_order(unmerged)
    if not passes and path not in about:
        return Bundle((path, *about), path)
    if not passes:
        raise BadProfile(
            "has no pmc_perf.csv beside it; check that rocprof-compute finished, and copy the whole folder"
        )
    # rocprof-compute writes to workloads/NAME/GPU.
    name = folder.parent.name if folder.parent.parent.name == "workloads" else folder.name
    return Bundle((*passes, *about), folder / f"{name}.csv")


def counters(path: Path) -> Bundle:
    """The counters of every pass, then what lies beside them. The first pass gives the device and the ranges."""
    first, *later = passes = passes_of(path)
    beside = [file for one in passes for kind in ("agent_info", *_TRACES) if (file := sibling(one, kind))]
    pass_folder = _pass_folder(first)
    if pass_folder is None:
        return Bundle((first, *beside), _home(first))
    is_alone = len(_counter_files(pass_folder)) == 1
    name = pass_folder.parent.name if is_alone else _prefix(passes[0])
    return Bundle((first, *later, *beside), pass_folder.parent / f"{name}.csv")


def trace(path: Path) -> Bundle | None:
    """Of traces that were taken along with counters, only the first pass's."""
    home = _home(path)
    if counted := sibling(path, "counter_collection"):
        (path, *_), home = counters(counted)
        if not sibling(path, "kernel_trace"):  # they only give the counters their ranges
            return None
    traces = [file for kind in _TRACES if (file := sibling(path, kind))]
    if not traces and re.search(r"_(api_)?trace\.csv", path.name):  # of another domain, such as RCCL's calls
        return None
    if not traces:
        raise BadProfile("is a rocprofv3 trace under another name; keep its ending, such as _kernel_trace.csv")
    return Bundle((*traces, *filter(None, [sibling(path, "agent_info")])), home)


def leader(path: Path) -> Path | None:
    """For a table that only accompanies a profile, such as its roofs or statistics, a file of that profile."""
    if _WORKLOAD_FILE.fullmatch(path.name):
        return next(iter(_found(path.parent, "sysinfo") + _found(path.parent, "pmc_perf")), None)
    if found := re.fullmatch(r"(.*?)(agent_info|(kernel|memory_copy|domain|[a-z]+_api)_stats)\.csv(\.gz)?", path.name):
        kinds = ("counter_collection", *_TRACES)
        return next((file for kind in kinds for file in _found(path.parent, found[1] + kind)), None)
    return None


def is_counter_file(path: Path) -> bool:
    return bool(re.fullmatch(r"(pmc_perf|results_pmc_perf_\d+|.*counter_collection)\.csv(\.gz)?", path.name))


def passes_of(path: Path) -> list[Path]:
    """Each pass runs the program again, so its files are named after another process unless `-o` was given."""
    own_folder = _pass_folder(path)
    if own_folder is None:
        return [path]
    is_alone = len(_counter_files(own_folder)) <= 1
    passes = []
    for folder in _in_order([one for one in own_folder.parent.iterdir() if _PASS_FOLDER.fullmatch(one.name)]):
        files = _counter_files(folder)
        twins = [file for file in files if _prefix(file) == _prefix(path)]
        if is_alone and len(files) == 1 and "rank" not in _prefix(path):
            twins = files
        if len(twins) > 1 or (files and not twins and _prefix(path).isdigit()):
            raise BadProfile(
                f"is of one of several processes, and {folder.name} does not show which is its twin; "
                "give each process one name in all passes, as with `rocprofv3 -o rank%rank%`"
            )
        passes += twins
    return passes or [path]


def absent_passes(passes: list[Path]) -> list[int]:
    """The gaps in their numbers."""
    names = ((folder.name if (folder := _pass_folder(file)) else file.name) for file in passes)
    numbers = {int(found[1]) for name in names if (found := re.search(r"(?:pmc|pass)(?:_perf)?_?(\d{1,4})\b", name))}
    return [number for number in range(1, max(numbers, default=0)) if number not in numbers]


def sibling(path: Path, kind: str) -> Path | None:
    found = _V3_FILE.fullmatch(path.name)
    return next(iter(_found(path.parent, path.name[: found.start("kind")] + kind)), None) if found else None


def _found(folder: Path, stem: str) -> list[Path]:
    return [path for path in (folder / f"{stem}.csv", folder / f"{stem}.csv.gz") if path.is_file()][:1]


def _prefix(path: Path) -> str:
    found = _V3_FILE.fullmatch(path.name)
    return (found["prefix"] or path.parent.name) if found else path.name.partition(".")[0]


def _home(path: Path) -> Path:
    return path.with_name(f"{_prefix(path)}.csv")


def _pass_folder(path: Path) -> Path | None:
    return next((folder for folder in path.parents[:2] if _PASS_FOLDER.fullmatch(folder.name)), None)


def _counter_files(folder: Path) -> list[Path]:
    return sorted(file for depth in ("", "*/") for file in folder.glob(f"{depth}*counter_collection.csv*"))


def _in_order(paths: list[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: ([int(digits) for digits in re.findall(r"\d+", path.name)], path.name))
