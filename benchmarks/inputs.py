"""Large inputs, made from the corpus's real profiles."""

import csv
import gzip
import io
import itertools
import json
import math
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
from isal import igzip

from perfdb.loaders.ncu.container import open_report, zstd
from tests import writers


class Repeater:
    """Writes a report with its result blocks repeated. Each measured value gets 1% of noise, as in a rerun."""

    def __init__(self, report: Path):
        content = zstd.decompress(report.read_bytes())
        with open_report(report) as container:
            blocks = [(at, header.kernels, len(header.strings.strings)) for at, header in container.blocks()]
        ends = [at for at, _, _ in blocks[1:]] + [len(content)]
        spans = [(content[at:end], kernels, strings) for (at, kernels, strings), end in zip(blocks, ends, strict=True)]
        self.head = content[: blocks[0][0]] + b"".join(b for b, kernels, strings in spans if strings or not kernels)
        results = [block for block, kernels, strings in spans if kernels and not strings]
        self.launches_in_head = sum(kernels for _, kernels, _ in spans) - len(results)
        self.results = np.frombuffer(b"".join(results), np.uint8)
        self.ends = np.cumsum([len(block) for block in results])
        # A metric's name id, then its value as a double.
        double = re.compile(rb"\x08([\x80-\xff]?[\x00-\x7f])\x12\x09\x19")
        found = [(match[1], match.end()) for match in double.finditer(self.results.tobytes())]
        places = np.array([at for _, at in found])[:, None] + np.arange(8)
        values = self.results[places].view(np.float64).ravel()
        distinct = {}
        for (name, _), value in zip(found, values, strict=True):
            distinct.setdefault(name, set()).add(value)
        measured = np.array([len(distinct[name]) > 20 for name, _ in found])
        self.places, self.values = places[measured], values[measured]

    def write(self, target: Path, launches: int, seed: int) -> Path:
        random = np.random.default_rng(seed)
        with zstd.open(target, "wb", level=1) if target.suffix == ".ncu-repz" else target.open("wb") as file:
            file.write(self.head)
            remaining = launches - self.launches_in_head
            while remaining > 0:
                noisy = self.values * random.normal(1, 0.01, len(self.values))
                noisy = np.where(self.values == self.values.round(), noisy.round(), noisy)
                results = self.results.copy()
                results[self.places] = noisy.view(np.uint8).reshape(-1, 8)
                file.write(results[: self.ends[min(remaining, len(self.ends)) - 1]].tobytes())
                remaining -= len(self.ends)
        return target


def caliper_variant(source: Path, target: Path, seed: int) -> Path:
    """A copy whose times are up to 2% off."""
    random = np.random.default_rng(seed)

    def jitter(record: re.Match) -> str:
        factor = random.uniform(0.98, 1.02)
        return f"{record[1]}{round(int(record[2]) * factor)}={float(record[3]) * factor:.6g}"

    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(re.sub(r"(?m)^(__rec=ctx.*,data=)(\d+)=([\d.e+-]+)", jitter, source.read_text()))
    return target


def longer_timeline(source: Path, target: Path, times: int) -> Path:
    shutil.copyfile(source, target)
    with closing(sqlite3.connect(target)) as export, export:
        span, ids = export.execute(
            "SELECT max(end) + 1e9, max(correlationId) FROM CUPTI_ACTIVITY_KIND_RUNTIME"
        ).fetchone()
        for table in (
            "NVTX_EVENTS",
            *(f"CUPTI_ACTIVITY_KIND_{kind}" for kind in ("RUNTIME", "KERNEL", "MEMCPY", "MEMSET")),
        ):
            columns = [row[1] for row in export.execute(f"PRAGMA table_info({table})")]
            (rows,) = export.execute(f"SELECT max(rowid) FROM {table}").fetchone()
            for copy in range(1, times):
                shifts = {"start": int(span) * copy, "end": int(span) * copy, "correlationId": ids * copy}
                shifted = ", ".join(f"{name} + {shifts[name]}" if name in shifts else name for name in columns)
                export.execute(f"INSERT INTO {table} SELECT {shifted} FROM {table} WHERE rowid <= {rows}")
    return target


def longer_trace(source: Path, target: Path, times: int) -> Path:
    trace = json.loads(gzip.decompress(source.read_bytes()))
    events = trace.pop("traceEvents")
    spans = [(event["ts"], event["ts"] + event["dur"]) for event in events if "dur" in event]
    length = math.ceil(max(end for _, end in spans) - min(start for start, _ in spans))
    with igzip.open(target, "wb", compresslevel=1) if target.suffix == ".gz" else target.open("wb") as file:
        file.write(msgspec.json.encode(trace)[:-1] + b', "traceEvents": [')
        for copy in range(times):
            file.write(b"," * bool(copy) + msgspec.json.format(msgspec.json.encode(events), indent=0)[1:-1])
            for event in events:
                event["ts"] += length
                for key in event.get("args", {}).keys() & {"correlation", "External id"}:
                    event["args"][key] += 10**7
        file.write(b"]}")
    return target


def ranks_of_a_job(job: Path, target: Path, ranks: int, times: int) -> Path:
    """Each rank repeats one of a small job's `times` over. Only one is its straggler, rank 2."""
    target.mkdir(exist_ok=True)
    for rank in range(ranks):
        (source,) = job.glob(f"*rank{rank if rank < 4 else rank % 2}.json.gz")
        longer = longer_trace(source, target / f"rank{rank}.json", times)
        job_info = rb'"rank":%d,"world_size":%d' % (rank, ranks)
        longer.write_bytes(re.sub(rb'"rank":\d+,"world_size":\d+', job_info, longer.read_bytes(), count=1))
    return target


def longer_csv(source: Path, target: Path, megabytes: int) -> Path:
    """A raw page whose launches repeat under new ids, with 1% of noise in each long number."""
    header, units, *rows = csv.reader(io.StringIO(source.read_text()))
    random = np.random.default_rng(0)
    first = next(at for at, name in enumerate(header) if "__" in name)
    measured = [at for at in range(first, len(header)) if len({row[at] for row in rows}) > 3]
    with target.open("w", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerows([header, units])
        for number, row in enumerate(itertools.cycle(rows)):
            noisy = [str(number), *row[1:]]
            for at, factor in zip(measured, random.normal(1, 0.01, len(measured)), strict=True):
                if re.fullmatch(r"[\d,.]{5,}", row[at]):
                    noisy[at] = f"{float(row[at].replace(',', '')) * factor:,.{2 * ('.' in row[at])}f}"
            writer.writerow(noisy)
            if file.tell() > megabytes * 1e6:
                return target
    return target


def longer_workload(source: Path, target: Path, dispatches: int) -> Path:
    """A rocprof-compute workload whose dispatches repeat, with 1% of noise in each counter."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("pmc_perf*"), copy_function=shutil.copyfile)
    target.chmod(0o755)
    with gzip.open(source / "pmc_perf.csv.gz", "rt") as file:
        header, *rows = csv.reader(file)
    random = np.random.default_rng(0)
    first, last = header.index("obj") + 1, header.index("DispatchNs")
    counts = np.array([row[first:last] for row in rows], float)
    with (target / "pmc_perf.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        for number in range(dispatches):
            at = number % len(rows)
            noisy = (counts[at] * random.normal(1, 0.01, last - first)).astype(int).tolist()
            writer.writerow([number, *rows[at][1:first], *noisy, *rows[at][last:]])
    return target


def many_kernels(target: Path, kernels: int) -> Path:
    """A call tree and a report of made-up kernels in 170 regions."""
    random = np.random.default_rng(0).random
    levels = ("lts__t_sectors.sum", "dram__sectors.sum")
    launches = [
        (
            [f"phase{number % 10}", f"part{number % 170}"],
            f"kernel_{number}",
            writers.counters(
                1e3 + 1e6 * random() ** 4, 1e5 + 1e9 * random() ** 3, **{name: 1e3 + 1e6 * random() for name in levels}
            ),
        )
        for number in range(kernels)
    ]
    writers.report(target / "kernels.ncu-rep", launches)
    writers.caliper(
        target / "kernels.json", [(path, name, one["gpu__time_duration.sum"] / 1e9) for path, name, one in launches]
    )
    return target
