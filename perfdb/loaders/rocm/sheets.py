"""Reads AMD's CSV files row by row, and their columns by name, since releases add and rename them."""

import contextlib
import csv
import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from perfdb.errors import BadProfile
from perfdb.loaders import limits, spelling, text

# Older releases' names for a column, and rocprofv3's where rocprof-compute has another.
_RENAMED = {
    "Index": "Dispatch_ID",
    "KernelName": "Kernel_Name",
    "BeginNs": "Start_Timestamp",
    "EndNs": "End_Timestamp",
    "gpu-id": "GPU_ID",
    "Agent_Id": "GPU_ID",
    "queue-id": "Queue_ID",
    "pid": "Process_Id",
    "PID": "Process_Id",
    "tid": "Thread_Id",
    "TID": "Thread_Id",
    "grd": "Grid_Size",
    "wgr": "Workgroup_Size",
    "lds": "LDS_Per_Workgroup",
    "LDS_Block_Size": "LDS_Per_Workgroup",
    "scr": "Scratch_Per_Workitem",
    "Scratch_Size": "Scratch_Per_Workitem",
    "vgpr": "Arch_VGPR",
    "arch_vgpr": "Arch_VGPR",
    "VGPR_Count": "Arch_VGPR",
    "accum_vgpr": "Accum_VGPR",
    "Accum_VGPR_Count": "Accum_VGPR",
    "sgpr": "SGPR",
    "SGPR_Count": "SGPR",
    "Dispatch_Id": "Dispatch_ID",
    "Queue_Id": "Queue_ID",
}


class Sheet:
    """Errors name the file, since it may not be the one that stands for the profile."""

    def __init__(self, path: Path, lines: Iterator[str], progress: Callable[[], float]) -> None:
        self.name, self.progress = path.name, progress
        self.ends_whole = True
        header = next((line for line in lines if line.strip()), "")
        csv.field_size_limit(max(csv.field_size_limit(), 10 * limits.NAME_CHARACTERS))
        self._reader = csv.reader(
            chain([header], self._watched(lines)), delimiter=max(",;\t", key=header.count), strict=True
        )
        self.columns = [_RENAMED.get(name.strip(), name.strip()) for name in next(self._reader, [])]

    def at(self, *names: str) -> list[int]:
        if missing := [name for name in names if name not in self.columns]:
            raise BadProfile(
                f"has no column {', '.join(missing)} in {self.name}; "
                "collect it again, or upgrade perfdb if the tool is new"
            )
        return [self.columns.index(name) for name in names]

    def __iter__(self) -> Iterator[list[str]]:
        width = len(self.columns)
        for row in self._reader:
            if len(row) == width and (row[0] or any(row)):
                yield row
            elif any(map(str.strip, row)):
                raise ValueError(f"{len(row)} cells where the header has {width}")

    def records(self) -> Iterator[dict[str, str]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self)

    def damage(self, error: Exception) -> BadProfile:
        place = f"by line {self._reader.line_num:,} of {self.name}"
        return BadProfile(f"is cut short or damaged {place} ({error}); copy or collect it again, without a spreadsheet")

    def _watched(self, lines: Iterator[str]) -> Iterator[str]:
        line = "\n"
        for line in lines:
            yield line
        self.ends_whole = line.endswith("\n")


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Sheet]:
    with text.streamed(path) as (lines, progress):
        sheet = Sheet(path, lines, progress)
        try:
            yield sheet
        except (csv.Error, ValueError, OverflowError) as error:
            raise sheet.damage(error) from error


def signature(name: str) -> str:
    """Without the ending of a kernel's descriptor, so that it reads as on any other GPU."""
    return spelling.demangled(re.sub(r"( \[clone \.kd\]|\.kd)$", "", name.strip()), "")


def whole(cell: str) -> int:
    """A whole number, perhaps as pandas writes it. A spreadsheet's 1.4E+15 has lost the digits that matter."""
    return int(cell.removesuffix(".0"))


def agent(cell: str) -> int:
    return whole(cell.removeprefix("Agent ").removeprefix("GPU "))
