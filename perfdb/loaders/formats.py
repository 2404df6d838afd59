"""Tells a file's format from its content, and finds its loader."""

import importlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from perfdb.errors import BadProfile, EmptyProfile
from perfdb.loaders import text
from perfdb.loaders.profile import DURATION, Profile
from perfdb.loaders.rocm import layout

Part = Callable[[], Profile | Iterator[Profile]]
Combiner = Callable[[Iterable[Profile]], Iterator[Profile]]


class Format(NamedTuple):
    name: str
    role: str  # tree, report, lines, survey or roofs
    module: str
    holds: tuple[str, ...]  # the steps in derive/ say which of these they are for


NCU_REPORT = Format("ncu-rep", "report", "ncu.report", ("counters", "nvidia"))
NCU_LINES = Format("ncu-rep", "lines", "ncu.lines", ())
NCU_CSV = Format("ncu-csv", "report", "ncu.csv_pages", (*NCU_REPORT.holds, "printed"))
NCU_TEXT = Format("ncu-text", "report", "ncu.text_pages", (*NCU_CSV.holds, "console"))
CALI = Format("cali", "tree", "caliper.cali", ("tree_records",))
CALIPER_JSON = Format("caliper-json", "tree", "caliper.json_forms", ("tree_records",))
NSYS_SQLITE = Format("nsys-sqlite", "tree", "nsys", ("timeline",))
NSYS_REPORT = Format("nsys-rep", "tree", "nsys_export", ("timeline",))
TORCH = Format("torch", "tree", "torch.trace", ("timeline",))
# `unmarked` launches have no path unless the user traced markers too. `serialised` kernels were made to wait.
ROCPROF_WORKLOAD = Format("rocprof-compute", "report", "rocm.counters", ("counters", "amd", "unmarked"))
ROCPROF_COUNTERS = ROCPROF_WORKLOAD._replace(name="rocprof-counters")
ROCPROF_TRACE = Format("rocprof-trace", "tree", "rocm.trace", ("timeline",))
ROCPROF_PASS_TRACE = ROCPROF_TRACE._replace(holds=("timeline", "serialised"))
ADVISOR_SURVEY = Format("advisor-survey", "survey", "advisor", ("cpu_loops",))
ADVISOR_ROOFS = Format("advisor-roofs", "roofs", "advisor", ("cpu_loops",))
EMPTY = Format("empty", "empty", "", ())  # of a rank that recorded nothing

_TEXT_MARKS = [
    (CALI, r"\A\s*__rec="),
    (ROCPROF_COUNTERS, r"\A\s*(?=.*\bCorrelation_Id\b)(?=.*\bAgent_Id\b).*\bCounter_Name\b"),
    (ROCPROF_TRACE, r"\A\s*\W?(Kind|Domain)\b(?=.*\bCorrelation_Id\b).*\b(Kernel_Name|Function|Direction)\b"),
    (
        ROCPROF_WORKLOAD,
        r"\A\s*(?=.*\b(Grid_Size|grd)\b)(?=.*\bKernel_?Name\b)|\A\s*\W?workload_name\b.*\bgpu_(arch|soc)",
    ),
    (TORCH, r'\A\s*\{(?s:.*?)"traceEvents"\s*:'),
    (CALIPER_JSON, r'\A\s*\{(?s:.*?)"data"\s*:\s*\[\s*\['),
    (CALIPER_JSON, r'\A\s*(?:\[|\{\s*"records"\s*:\s*\[)(?s:.{0,4000}?)"path"\s*:\s*"'),
    (ADVISOR_SURVEY, r'(?im)(?:^|[,;\t]) ?"? ?Function Call Sites and Loops ?"? ?(?:[,;\t]|\r?$)'),
    (
        ADVISOR_ROOFS,
        r"(?im)^(?=.{0,99}\bName\b)(?=.{0,99}\bBandwidth\b)(?=.{0,99}\bType\b)[\w\" \t]+[,;\t][\w\" ,;\t]+\r?$",
    ),
    (NCU_CSV, r'(?im)^(?=.*(?:Metric Name|__))(?:.*[,;\t])? ?"? ?Kernel Name ?"? ?(?:[,;\t]|\r?$)'),
    (NCU_CSV, r'(?ms)\A\s*"?ID"?[,;\t]"?\d.*^"?Function Name"?[,;\t]'),
    (NCU_TEXT, r", (?:Context \d+, (?:Stream|Device) \d+|Invocations \d+)"),
]
_HEAD_BYTES = 1 << 16
# A program's own output can come before ncu's.
_LOG_BYTES = 64 << 20
_LOG_SUFFIXES = {".csv", ".txt", ".log", ".out", ".json"}
PROFILE_SUFFIXES = {".cali", ".ncu-rep", ".ncu-repz", ".nsight-cuprof-report", ".nsys-rep"}

_AS_CSV = "collect it again with `rocprofv3 --output-format csv`"
LINES_SUFFIX = ".perfdb-lines"
_RANK_FILE = re.compile(r"rank.?\d+.*\.(json|gz|sqlite)$", re.IGNORECASE)
_RANK_IN_TRACE = re.compile(r'"distributedInfo"\s*:\s*\{(?:[^{}]|\{[^{}]*\})*?"rank"\s*:\s*(\d{1,7})')


@dataclass(frozen=True)
class Options:
    metrics: tuple[str, ...] = ()
    partial: bool = False
    cores: int = 1  # that this file may keep busy

    def shares(self, size: int, least: int) -> int:
        """Into how many parts to divide work of that size, so that none is smaller than `least`."""
        return max(1, min(self.cores, size // least))

    def keeps(self, metric: str) -> bool:
        globs = (*self.metrics, DURATION)
        return not self.metrics or any(fnmatchcase(metric, glob) for glob in globs)


@dataclass(frozen=True)
class Source:
    """A file that looks like a profile, or the first of several that make one."""

    path: Path
    format: Format
    rank: int | None
    bundle: layout.Bundle | None = None

    @property
    def files(self) -> tuple[Path, ...]:
        return self.bundle.files if self.bundle else (self.path,)

    @property
    def home(self) -> Path:
        """The folder and name by which it is paired with others."""
        return self.bundle.home if self.bundle else self.path


def identify(path: Path, *, named: bool) -> Source | None:
    """None if the file is no profile. One that the user `named` is searched further."""
    head = text.read_bytes(path, _HEAD_BYTES)
    found = _binary_format(path, head)
    content = ""
    if found is None:
        content = text.decoded(head)
        found = _text_format(content)
        is_log = named or path.suffix in _LOG_SUFFIXES
        if found is None and is_log and len(head) == _HEAD_BYTES and "\0" not in content:
            content = text.decoded(text.read_bytes(path, _LOG_BYTES))
            found = _text_format(content)
    if found in (ROCPROF_WORKLOAD, ROCPROF_COUNTERS, ROCPROF_TRACE):
        return _bundled(path, found)
    if found is None:
        if '"rocprofiler-sdk-tool"' in content[:200]:
            raise BadProfile(f"is rocprofv3's JSON; {_AS_CSV}")
        if layout.is_counter_file(path):
            raise BadProfile(
                "has no header that names its dispatches and kernels: it is empty, damaged or of an unknown release; "
                "collect it again"
            )
        if (leader := layout.leader(path)) and leader != path:
            return identify(leader, named=named)
        if not content.strip() and (named or path.suffix in PROFILE_SUFFIXES or _RANK_FILE.search(path.name)):
            raise EmptyProfile("is empty; check that the profiler finished, and collect it again")
        if named or path.suffix in PROFILE_SUFFIXES:
            raise BadProfile(_why_not(content))
        return None
    if found is NCU_REPORT and path.stem.endswith(LINES_SUFFIX):
        found = NCU_LINES
    rank = found is TORCH and _RANK_IN_TRACE.search(content)
    return Source(path, found, int(rank[1]) if rank else None)


def _bundled(path: Path, found: Format) -> Source | None:
    if found is ROCPROF_TRACE:
        bundle = layout.trace(path)
        if bundle is None:
            return None
        found = ROCPROF_PASS_TRACE if layout.sibling(path, "counter_collection") else found
    elif found is ROCPROF_COUNTERS and layout.sibling(path, "counter_collection"):
        bundle = layout.counters(path)
    else:
        found, bundle = ROCPROF_WORKLOAD, layout.workload(path)
    return Source(bundle.files[0], found, None, bundle)


def parts(source: Source, options: Options) -> list[Part]:
    """The work of reading a file, in pieces that can run side by side."""
    loader = _loader(source)
    if not hasattr(loader, "parts"):
        return [partial(loader.read, source.path, options)]
    pieces: list[Part] = loader.parts(source.path, options)
    return pieces


def combiner(source: Source) -> Combiner | None:
    """For a format whose parts give only drafts, what makes its rows from all of them."""
    return getattr(_loader(source), "combine", None)


def _loader(source: Source) -> ModuleType:
    return importlib.import_module(f"perfdb.loaders.{source.format.module}")


def profiles_of(part: Part) -> Iterator[Profile]:
    """A part that would not fit in memory gives many."""
    result = part()
    return iter([result]) if isinstance(result, Profile) else result


def _binary_format(path: Path, head: bytes) -> Format | None:
    if head.startswith(b"NVR\0"):
        return NCU_REPORT
    if head.startswith(b"\x28\xb5\x2f\xfd"):
        from perfdb.loaders.ncu import container

        return NCU_REPORT if container.is_compressed_report(path) else None
    if head.startswith(b"SQLite format 3\0"):
        if b"rocpd_" in head:
            raise BadProfile(f"is a rocpd database; {_AS_CSV}")
        return NSYS_SQLITE if b"StringIds" in head or path.suffix == ".sqlite" else None
    return NSYS_REPORT if head.startswith(b"NVIDIA Tegra Profiler Report") else None


def _text_format(content: str) -> Format | None:
    return next((found for found, mark in _TEXT_MARKS if re.search(mark, content)), None)


def _why_not(content: str) -> str:
    if '"dataframe_indices"' in content:
        return "is Hatchet's own export, which names no units or kernels; load the profile it was made from"
    if re.search(r'Total Time \(\w+\)"?[, ]+"?(Instances|Num Calls|Count)', content):
        return "is a summary by `nsys stats`; load the timeline itself, from `nsys export --type sqlite`"
    if re.search(r"==\d+== (NVPROF|Profiling result|Metric result)", content):
        return "is from nvprof, whose metrics are not Nsight Compute's; profile again with `ncu --nvtx -o report ./app`"
    if error := re.search(r"==ERROR== *(.{1,200})", content):
        return f"is an ncu log without results: {error[1].strip()}"
    if "==PROF==" in content:
        return "is an ncu log without results; load the report that ncu wrote"
    return (
        "is not a profile that perfdb reads, or its start is damaged; "
        "give a Caliper, Nsight Compute, Nsight Systems, PyTorch, rocprof or Intel Advisor file"
    )
