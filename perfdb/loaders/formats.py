"""Tells a file's format from its content, and finds its loader."""

import importlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

from perfdb.errors import BadProfile, EmptyProfile
from perfdb.loaders import text
from perfdb.loaders.profile import DURATION, Profile

Part = Callable[[], Profile]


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
TORCH = Format("torch", "tree", "torch", ("timeline",))
ADVISOR_SURVEY = Format("advisor-survey", "survey", "advisor", ("cpu_loops",))
ADVISOR_ROOFS = Format("advisor-roofs", "roofs", "advisor", ("cpu_loops",))
EMPTY = Format("empty", "empty", "", ())  # of a rank that recorded nothing

_TEXT_MARKS = [
    (CALI, r"\A\s*__rec="),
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

LINES_SUFFIX = ".perfdb-lines"
_RANK_FILE = re.compile(r"rank.?\d+.*\.(json|gz|sqlite)$", re.IGNORECASE)
_RANK_IN_TRACE = re.compile(r'"distributedInfo"\s*:\s*\{[^{}]*?"rank"\s*:\s*(\d{1,7})')


@dataclass(frozen=True)
class Options:
    metrics: tuple[str, ...] = ()
    partial: bool = False

    def keeps(self, metric: str) -> bool:
        globs = (*self.metrics, DURATION)
        return not self.metrics or any(fnmatchcase(metric, glob) for glob in globs)


@dataclass(frozen=True)
class Source:
    """A file that looks like a profile."""

    path: Path
    format: Format
    rank: int | None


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
    if found is None:
        if not content.strip() and (named or path.suffix in PROFILE_SUFFIXES or _RANK_FILE.search(path.name)):
            raise EmptyProfile("is empty; check that the profiler finished, and collect it again")
        if named or path.suffix in PROFILE_SUFFIXES:
            raise BadProfile(_why_not(content))
        return None
    if found is NCU_REPORT and path.stem.endswith(LINES_SUFFIX):
        found = NCU_LINES
    rank = found is TORCH and _RANK_IN_TRACE.search(content)
    return Source(path, found, int(rank[1]) if rank else None)


def parts(source: Source, options: Options) -> list[Part]:
    """The work of reading a file, in pieces that can run side by side."""
    loader = importlib.import_module(f"perfdb.loaders.{source.format.module}")
    if hasattr(loader, "parts"):
        pieces: list[Part] = loader.parts(source.path, options)
        return pieces
    return [partial(loader.read, source.path, options)]


def _binary_format(path: Path, head: bytes) -> Format | None:
    if head.startswith(b"NVR\0"):
        return NCU_REPORT
    if head.startswith(b"\x28\xb5\x2f\xfd"):
        from perfdb.loaders.ncu import container

        return NCU_REPORT if container.is_compressed_report(path) else None
    if head.startswith(b"SQLite format 3\0"):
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
        "give a Caliper, Nsight Compute, Nsight Systems, PyTorch or Intel Advisor file"
    )
