"""Small profiles made to order, written from the formats' descriptions and without perfdb's own code."""

import json
import struct


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def field(number, value):
    if isinstance(value, float):
        return _varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    content = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def framed(content):
    return struct.pack("<I", len(content)) + content


def report_bytes(launches, command_line="ncu --nvtx ./app", names_last=False, version=7):
    """Each launch is its NVTX path, its kernel's name and its metrics; a metric of None has no value."""
    names = list(dict.fromkeys(name for _, _, metrics in launches for name in metrics))
    blocks = [framed(field(3, field(11, command_line)))]
    for path, kernel, metrics in launches:
        result = field(1, 7) + field(5, kernel) + field(7, kernel)
        for name, value in metrics.items():
            kind = {str: 1, float: 3, int: 5}.get(type(value))
            result += field(13, field(1, names.index(name)) + (field(2, field(kind, value)) if kind else b""))
        stack = field(1, 0) + b"".join(field(3, field(1, name)) for name in path)
        result += field(21, field(2, field(1, 7) + field(2, stack)))
        blocks.append(framed(field(2, 1) + field(5, len(framed(result))) + field(6, field(1, 100))) + framed(result))
    strings = framed(field(4, b"".join(field(1, name) for name in names)))
    blocks.insert(len(blocks) if names_last else 0, strings)
    return b"NVR\0" + framed(field(1, version)) + b"".join(blocks)


def report(target, launches, **options):
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(report_bytes(launches, **options))
    return target


def counters(duration_ns=1000.0, threads=3200.0, **more):
    return {"gpu__time_duration.sum": duration_ns, "sm__sass_thread_inst_executed.sum": threads, **more}


def caliper(target, kernels, **global_values):
    """A json-split profile. Each kernel is its path, its name, its GPU seconds and, optionally, its rank."""
    nodes, ids, data = [], {}, []

    def node(column, names):
        if names and (column, names) not in ids:
            parent = {"parent": node(column, names[:-1])} if len(names) > 1 else {}
            ids[column, names] = len(nodes)
            nodes.append({"label": names[-1], "column": column, **parent})
        return ids.get((column, names))

    for path, name, seconds, *rank in kernels:
        data.append([node("cupti.kernel.name", (name,)), seconds, rank[0] if rank else None, node("path", tuple(path))])
    columns = ["cupti.kernel.name", "time (gpu)", "mpi.rank", "path"]
    kinds = [{"is_value": is_value} for is_value in (False, True, True, False)]
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(
        json.dumps({"data": data, "columns": columns, "column_metadata": kinds, "nodes": nodes, **global_values})
    )
    return target


def trace(target, ranges=(), kernels=(), rank=None, world_size=2):
    """Times in µs. A range is name, thread, start, end; a kernel is name, thread, call time, start, end."""
    events = [
        {"ph": "X", "cat": "user_annotation", "name": name, "pid": 1, "tid": thread, "ts": start, "dur": end - start}
        for name, thread, start, end in ranges
    ]
    for number, (name, thread, called, start, end) in enumerate(kernels):
        common = {"ph": "X", "args": {"correlation": number, "device": 0, "stream": 7}}
        events.append(
            {"cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": thread, "ts": called, "dur": 1}
            | common
        )
        events.append({"cat": "kernel", "name": name, "pid": 0, "tid": 7, "ts": start, "dur": end - start} | common)
    job = {} if rank is None else {"distributedInfo": {"rank": rank, "world_size": world_size}}
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(json.dumps({"schemaVersion": 1, **job, "traceEvents": events}))
    return target


def program(target, work, **options):
    """A trace of kernels that run back to back. Each piece of `work` is a path, a kernel, µs a launch and launches."""
    ranges, kernels, now, open_since = [], [], 0, {}
    for path, name, duration, launches in [*work, ("", "", 0, 0)]:
        names = path.split("/") if path else []
        wanted = ["/".join(names[: depth + 1]) for depth in range(len(names))]
        for prefix in [prefix for prefix in reversed(open_since) if prefix not in wanted]:
            now += 0.001
            ranges.append((prefix.rpartition("/")[2], 1, open_since.pop(prefix), now))
        for prefix in wanted:
            now += 0.001
            open_since.setdefault(prefix, now)
        for _ in range(launches):
            kernels.append((name, 1, now + 0.001, now + 0.002, now + 0.002 + duration))
            now += duration + 0.002
    return trace(target, ranges, kernels, **options)
