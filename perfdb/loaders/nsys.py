"""Nsight Systems timelines, as `nsys export --type sqlite` writes them.

The export also holds the process's environment. Only the rows named here are read.
"""

import math
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec

from perfdb.errors import BadProfile, EmptyProfile
from perfdb.loaders import limits, shapes, spelling
from perfdb.loaders.formats import Options, Part
from perfdb.loaders.profile import DEFAULT_DOMAIN, DEVICE_PREFIX, Builder, Profile
from perfdb.loaders.ranges import add_ranges

_CHUNK_ROWS = 50_000
_CUPTI = "CUPTI_ACTIVITY_KIND_"
# A global id packs the process into bits 24 to 47 and the thread below it.
_PROCESS = "(({} >> 24) & 16777215)"
_THREAD = [_PROCESS.format("globalTid"), "globalTid & 16777215"]
_ON_GPU = [_PROCESS.format("globalPid"), "ifnull(correlationId, -1)", "start", "end", "deviceId", "streamId"]
_STYLES = {59: "push_pop", 70: "push_pop", 60: "start_end", 71: "start_end"}
_DOMAIN_CREATED = 75
_PAYLOADS = (
    "uint64Value",
    "int64Value",
    "doubleValue",
    "uint32Value",
    "int32Value",
    "floatValue",
    "jsonText",
)
_COPIES = {1: "HtoD", 2: "DtoH", 3: "HtoA", 4: "AtoH", 5: "AtoA", 6: "AtoD", 7: "DtoA", 8: "DtoD", 9: "HtoH"}
_COPIES |= {10: "PtoP", 11: "unified HtoD", 12: "unified DtoH", 13: "unified DtoD"}
_MEMORY_KINDS = ("pageable", "pinned", "device", "array", "managed", "device", "managed")
_MPI_TABLES = ("MPI_COLLECTIVES_EVENTS", "MPI_P2P_EVENTS", "MPI_START_WAIT_EVENTS", "MPI_OTHER_EVENTS")
# `perfdb profile` sets this variable, so that the timeline covers what ncu does: nothing after a cudaProfilerStop.
_WINDOWS_MARK = "PERFDB_PROFILER_WINDOWS=1"
_GPU_ATTRIBUTES = {
    "id": "device_index",
    "name": "display_name",
    "smCount": "multiprocessor_count",
    "computeMajor": "compute_capability_major",
    "computeMinor": "compute_capability_minor",
    "totalMemory": "total_memory",
    "memoryBandwidth": "memory_bandwidth",
    "clockRate": "clock_rate",
}


class Export:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.builder = Builder()
        self._tables = {name for (name,) in self._query("SELECT name FROM sqlite_master WHERE type = 'table'")}
        if "StringIds" not in self._tables:
            raise BadProfile("is a SQLite file, but not from Nsight Systems; give the output of `nsys export`")
        self._string = cache(self._look_up)
        self._find_pauses()

    def read_cpu_side(self) -> Iterator[Profile]:
        if f"{_CUPTI}RUNTIME" in self._tables:
            end = "ifnull((SELECT until FROM pauses WHERE since = start), end)" if self._is_paused else "end"
            cells = [*_THREAD, "start", end, "ifnull(correlationId, -2)", "nameId"]
            yield from self._copy(shapes.ApiCalls, f"{_CUPTI}RUNTIME", cells, self._api_name)
        for table in self._tables.intersection(_MPI_TABLES):
            yield from self._copy(
                shapes.ApiCalls, table, [*_THREAD, "start", "ifnull(end, start)", "-2", "textId"], self._api_name
            )
        if "ThreadNames" in self._tables:
            for process, thread, name in self._query(f"SELECT {', '.join(_THREAD)}, nameId FROM ThreadNames"):
                self.builder.add(shapes.Threads(process, thread, self._string(name)))

    def read_gpu_side(self) -> Iterator[Profile]:
        kernel_tables = {name for name in self._tables if re.match(rf"{_CUPTI}\w*KERNEL", name)}
        if kernel_tables and f"{_CUPTI}KERNEL" not in kernel_tables:
            raise BadProfile(f"has an unknown schema, with its kernels in {min(kernel_tables)}; upgrade perfdb")
        if not self._tables & {"NVTX_EVENTS", f"{_CUPTI}KERNEL", f"{_CUPTI}RUNTIME"}:
            raise EmptyProfile("has neither CUDA nor NVTX events; collect it with `nsys profile -t cuda,nvtx`")
        text = self.builder.text
        mangled = self._column(f"{_CUPTI}KERNEL", "mangledName")
        sizes = ["gridX * gridY * gridZ", "blockX * blockY * blockZ"]
        kernel, graph, memory = (f"""'"{activity}"'""" for activity in ("kernel", "graph", "memory"))  # as JSON
        moved = [memory, "NULL", "NULL", "bytes", "NULL", "NULL", "NULL"]
        kinds = " ".join(f"""WHEN {number} THEN '"{kind}"'""" for number, kind in enumerate(_MEMORY_KINDS))
        ends = [f"CASE {self._column(f'{_CUPTI}MEMCPY', end)} {kinds} END" for end in ("srcKind", "dstKind")]
        activities: dict[str, tuple[list[str], Callable[[int], int]]] = {
            "KERNEL": ([f"ifnull({mangled}, demangledName)", kernel, *sizes], self._kernel_name),
            "GRAPH_TRACE": (["0", graph], lambda _: self.builder.kernel("graph")),
            "MEMCPY": (["copyKind", *moved, *ends], lambda kind: text(f"memcpy {_COPIES.get(kind, kind)}")),
            "MEMSET": (["0", *moved], lambda _: text("memset")),
        }
        for table, (cells, name_id) in activities.items():
            if _CUPTI + table in self._tables:
                yield from self._copy(shapes.GpuActivities, _CUPTI + table, _ON_GPU + cells, name_id)
        if "NVTX_EVENTS" in self._tables:
            add_ranges(self.builder, self._ranges())
        self._describe()

    def _find_pauses(self) -> None:
        self._is_paused = {"META_DATA_CAPTURE", f"{_CUPTI}RUNTIME"} <= self._tables and bool(
            self._query(
                "SELECT 1 FROM META_DATA_CAPTURE WHERE instr(replace(value, '\"', ''), ?)", _WINDOWS_MARK
            ).fetchone()
        )
        if self._is_paused:
            self._query(
                "CREATE TEMP TABLE pauses AS SELECT * FROM (SELECT globalTid >> 24 AS process, value, start AS since,"
                f" lead(start, 1, (SELECT max(end) FROM {_CUPTI}RUNTIME) + 1)"
                " OVER (PARTITION BY globalTid >> 24 ORDER BY start) AS until"
                f" FROM {_CUPTI}RUNTIME JOIN StringIds ON id = nameId WHERE value LIKE 'cu%ProfilerSt%')"
                " WHERE value LIKE '%Stop%'"
            )

    def _unpaused(self, table: str) -> str:
        """A condition on the table's rows."""
        paused = "EXISTS (SELECT 1 FROM pauses WHERE process = globalTid >> 24 AND start > since AND start < until)"
        if not self._is_paused:
            return "1"
        if self._column(table, "globalTid") != "NULL":
            return f"NOT {paused}"
        calls = f"SELECT globalTid >> 24, correlationId FROM {_CUPTI}RUNTIME WHERE correlationId > 0 AND {paused}"
        return f"(globalPid >> 24, ifnull(correlationId, 0)) NOT IN ({calls})"

    def _query(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        return self._connection.execute(sql, parameters)

    def _column(self, table: str, name: str) -> str:
        """The column, or NULL in exports from before it existed."""
        return name if any(row[1] == name for row in self._query(f"PRAGMA table_info({table})")) else "NULL"

    def _look_up(self, string_id: int) -> str:
        row = self._query("SELECT value FROM StringIds WHERE id = ?", string_id).fetchone()
        if row is None:
            raise BadProfile(f"is damaged: string {string_id} is missing; export it again")
        return str(row[0])

    def _api_name(self, string_id: int) -> int:
        return self.builder.text(re.sub(r"_v\d{4,}$", "", self._string(string_id)))

    def _kernel_name(self, string_id: int) -> int:
        return self.builder.kernel(spelling.demangled(self._string(string_id), ""))

    def _copy(self, shape: Any, table: str, cells: list[str], name_id: Callable[[int], int]) -> Iterator[Profile]:
        """Copy `cells`, which are in the order of the shape's fields, translating only their names."""
        fields = shape._fields[: len(cells)]
        # sqlite3 is slow to hand over a cell, so each column comes as one text.
        joined = ", ".join(f"group_concat(ifnull({cell}, 'null'))" for cell in cells)
        rows = f"FROM {table} WHERE {self._unpaused(table)} AND rowid"
        first = f"(SELECT rowid {rows} > :last ORDER BY rowid LIMIT 1)"
        query = f"SELECT count(*), max(rowid), {joined} {rows} BETWEEN {first} AND {first} + {_CHUNK_ROWS}"
        last, total, most = -math.inf, 0, self._query(f"SELECT max(rowid) FROM {table}").fetchone()[0] or 1
        while True:
            count, last, *texts = self._connection.execute(query, {"last": last}).fetchone()
            if not count:
                return
            total += count
            limits.check(total, limits.EVENTS, "events")
            columns = {field: msgspec.json.decode(f"[{text}]") for field, text in zip(fields, texts, strict=True)}
            if any(len(values) != count for values in columns.values()):
                raise ValueError(f"{table} has text in place of a number")
            name_ids = {key: name_id(key) for key in set(columns["name_id"])}
            columns["name_id"] = list(map(name_ids.__getitem__, columns["name_id"]))
            chunk = Builder()
            chunk.add_columns(shape, columns)
            # A side's first table is nearly all of its work.
            yield Profile(chunk.profile.tables, progress=min(total / most, 1) * table.endswith(("KERNEL", "RUNTIME")))

    def _ranges(self) -> Iterator[shapes.Ranges]:
        timed = self._tables & {"NVTX_EVENTS", f"{_CUPTI}RUNTIME", f"{_CUPTI}KERNEL"}
        last_ns = cache(lambda: max(self._query(f"SELECT max(end) FROM {t}").fetchone()[0] or 0 for t in timed))
        payload = ", ".join(self._column("NVTX_EVENTS", name) for name in _PAYLOADS)
        rows = self._query(
            f"SELECT eventType, {', '.join(_THREAD)}, start, end, text, {self._column('NVTX_EVENTS', 'textId')},"
            f" ifnull(domainId, 0), color, coalesce({payload}), category FROM NVTX_EVENTS"
            f" WHERE eventType = {_DOMAIN_CREATED} OR {self._unpaused('NVTX_EVENTS')}"
            f" ORDER BY eventType != {_DOMAIN_CREATED}, rowid"
        )
        domains: dict[tuple[int, int], str] = {}
        for event, process, thread, start, end, text, text_id, domain, color, value, category in rows:
            name = self._string(text_id) if text_id is not None else str(text or "")
            if event == _DOMAIN_CREATED:
                domains[process, domain] = name
            elif event in _STYLES:
                yield shapes.Ranges(
                    process,
                    thread,
                    start,
                    max(last_ns(), start) if end is None else end,
                    name,
                    domains.get((process, domain), str(domain)) if domain else DEFAULT_DOMAIN,
                    _STYLES[event],
                    color,
                    None if value is None else str(value),
                    category,
                    left_open=end is None,
                )

    def _describe(self) -> None:
        for table in self._tables & {"META_DATA_EXPORT", "EXPORT_META_DATA"}:
            for (version,) in self._query(f"SELECT value FROM {table} WHERE name = 'EXPORT_PRODUCT_VERSION'"):
                self.builder.metadata("nsys.version", version)
        if {"TARGET_INFO_GPU", f"{_CUPTI}KERNEL"} <= self._tables:
            columns = ", ".join(self._column("TARGET_INFO_GPU", name) for name in _GPU_ATTRIBUTES)
            for row in self._query(f"SELECT {columns} FROM TARGET_INFO_GPU"):
                values = dict(zip(_GPU_ATTRIBUTES.values(), row, strict=True))
                values["clock_rate"] = values["clock_rate"] and values["clock_rate"] / 1000  # NCU's is in kHz
                self.builder.device({DEVICE_PREFIX + name: value for name, value in values.items()})


def parts(path: Path, options: Options) -> list[Part]:
    return [partial(_read, path, Export.read_gpu_side), partial(_read, path, Export.read_cpu_side)]


def read_whole(path: Path) -> Iterator[Profile]:
    return _read(path, Export.read_gpu_side, Export.read_cpu_side)


def _read(path: Path, *steps: Callable[[Export], Iterator[Profile]]) -> Iterator[Profile]:
    try:
        uri = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            connection.text_factory = partial(str, encoding="utf-8", errors="replace")
            export = Export(connection)
            for step in steps:
                yield from step(export)
            yield export.builder.finish()
    except (sqlite3.Error, msgspec.DecodeError, TypeError, OverflowError, ValueError, RecursionError) as error:
        raise BadProfile(f"is cut short or damaged ({error}); export it again") from error
