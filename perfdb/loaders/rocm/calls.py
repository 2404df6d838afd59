"""The host's side of a rocprofv3 trace: its ROCTx ranges, and the call behind each correlation id."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from perfdb.loaders import shapes
from perfdb.loaders.profile import DEFAULT_DOMAIN
from perfdb.loaders.rocm import layout, sheets

# rocprof-compute's --torch-trace writes a range's whole path, and then where each part was called.
_WHOLE_PATH = re.compile(r"(?:[^:]*/)?([^/:]+):#\d+@.*")


class Call(NamedTuple):
    process_id: int
    thread_id: int
    start_ns: int
    end_ns: int
    correlation: int
    name: str


class Host:
    def __init__(self, path: Path) -> None:
        """`path` is any file of the trace."""
        self._path = path
        self.calls = [call for call in self._read("hip_api_trace") if not call.name.startswith("__hip")]
        # The calls that steer the profiler are in the markers' file too, and a mark has no length.
        self._markers = [
            one
            for one in self._read("marker_api_trace")
            if one.end_ns != one.start_ns and not one.name.startswith("roctx")
        ]
        self.process_id = next((one.process_id for one in self.calls[:1] + self._markers[:1]), None)

    def ranges(self) -> Iterator[shapes.Ranges]:
        """A start/stop range has no thread, and goes to the main one."""
        for one in self._markers:
            name = found[1] if (found := _WHOLE_PATH.fullmatch(one.name)) else one.name
            style = "push_pop" if one.thread_id else "start_end"
            yield shapes.Ranges(
                one.process_id, one.thread_id or one.process_id, one.start_ns, one.end_ns, name, DEFAULT_DOMAIN, style
            )

    def launchers(self, correlations: set[int]) -> dict[int, Call]:
        """An id is that of the innermost thing traced: an HSA call, a HIP call or, without those, a range."""
        found = {call.correlation: call for call in self.calls if call.correlation in correlations}
        for marker in (one for one in self._markers if one.correlation in correlations):
            found.setdefault(marker.correlation, marker._replace(end_ns=marker.start_ns, name="(unknown call)"))
        of_thread: dict[int, list[Call]] = defaultdict(list)
        for call in sorted(self.calls, key=lambda call: call.start_ns):
            of_thread[call.thread_id].append(call)
        for inner in self._read("hsa_api_trace") if correlations - found.keys() else ():
            if inner.correlation in correlations:
                calls = of_thread[inner.thread_id]
                before = bisect_right(calls, inner.start_ns, key=lambda call: call.start_ns)
                is_inside = before and calls[before - 1].end_ns >= inner.end_ns
                found[inner.correlation] = calls[before - 1] if is_inside else inner
        return found

    def _read(self, kind: str) -> Iterator[Call]:
        file = layout.sibling(self._path, kind)
        if file is None:
            return
        with sheets.opened(file) as sheet:
            *numbers, name = sheet.at(
                "Process_Id", "Thread_Id", "Start_Timestamp", "End_Timestamp", "Correlation_Id", "Function"
            )
            for row in sheet:
                process, thread, start, end, correlation = (int(row[at]) for at in numbers)
                yield Call(process, thread, start, end, correlation, row[name])
