"""Damaged and hostile files get an error that says why, quickly and in little memory."""

import gzip
import json
import resource
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import perfdb
from perfdb.loaders.ncu.container import zstd
from tests import writers
from tests.fuzz import SEEDS, parse
from tests.support import JOINS

LAUNCH = ([], "k", writers.counters())
HEAD = b"NVR\0" + writers.framed(writers.field(1, 7))
REGION = "__rec=node,id=20,attr=10,data=276,parent=3\n__rec=node,id=21,attr=8,data=region,parent=20\n"


def nested_cali():
    nodes = (f"__rec=node,id={n},attr=21,data=r,parent={n - 1}\n" for n in range(31, 100_030))
    return (REGION + "__rec=node,id=30,attr=21,data=r\n" + "".join(nodes)).encode()


def nested_trace():
    events = [
        {"ph": "X", "cat": "user_annotation", "name": "r", "ts": n, "dur": 300_000 - 2 * n} for n in range(100_000)
    ]
    return json.dumps({"traceEvents": events}).encode()


def split_json(nodes):
    return json.dumps(
        {"data": [[0]], "columns": ["path"], "column_metadata": [{"is_value": False}], "nodes": nodes}
    ).encode()


def compressed_zeros(head, compressor):
    return b"".join(
        [compressor.compress(head), *(compressor.compress(bytes(1 << 24)) for _ in range(64)), compressor.flush()]
    )


HOSTILE = {
    "another version": (lambda: writers.report_bytes([LAUNCH], version=9), "--csv"),
    "a length that lies": (lambda: HEAD + struct.pack("<I", 0xFFFFFFF0) + b"x" * 99, "middle of a block"),
    "a count that lies": (lambda: HEAD + writers.framed(writers.field(2, 2**32 - 1)) + bytes(4000), "damaged"),
    "no names": (
        lambda: writers.report_bytes([LAUNCH], names_last=True).rpartition(
            writers.framed(b"")[:0] + b"\x00\x00\x00\x22"
        )[0][:-1],
        "names of its metrics",
    ),
    "a zstd bomb": (
        lambda: compressed_zeros(HEAD + writers.framed(writers.field(5, 2**31)), zstd.ZstdCompressor()),
        "once unpacked",
    ),
    "a gzip bomb of blanks": (
        lambda: gzip.compress(b'{"traceEvents": [') + gzip.compress(b" " * (1 << 24)) * 200,
        "in one event",
    ),
    "a gzip bomb of events": (
        lambda: gzip.compress(b'{"traceEvents": [') + gzip.compress(b'{"ph": "i"},'.ljust(1 << 14) * 1024) * 200,
        "once unpacked",
    ),
    "a cycle in .cali": (
        lambda: (
            REGION + "__rec=node,id=30,attr=21,data=a,parent=31\n__rec=node,id=31,attr=21,data=b,parent=30\n"
        ).encode(),
        "line 3",
    ),
    "a cycle in JSON": (
        lambda: split_json([{"label": "a", "parent": 1}, {"label": "b", "parent": 0}]),
        "before its parent",
    ),
    "deep .cali": (nested_cali, "256 nested"),
    "deep trace": (nested_trace, "256 nested"),
    "deep json-split": (
        lambda: split_json([{"label": "a"}] + [{"label": "a", "parent": n} for n in range(100_000)]),
        "256 nested",
    ),
    "deep NVTX": (lambda: writers.report_bytes([(["r"] * 100_000, *LAUNCH[1:])]), "256 nested"),
    "deep brackets": (lambda: b'{"traceEvents": [{"args": {"x": ' + b"[" * 100_000, "not valid JSON"),
    "invocations that lie": (
        lambda: (
            b'"Process ID","Kernel Name","Invocations","Metric Name","Metric Unit","Average"\n'
            b'"1","k","99999999999","a.sum","","1"\n'
        ),
        "launches",
    ),
}


@pytest.mark.parametrize(("make", "said"), HOSTILE.values(), ids=HOSTILE)
def test_refused_under_a_cap_on_memory_and_time(db, tmp_path, make, said):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    (tmp_path / "hostile").write_bytes(make())
    done = db.cli("load", "hostile", status=1, preexec_fn=cap)
    assert said in done.stderr and done.stderr.count("\n") == 1


def test_the_deepest_tree_allowed_loads(db, tmp_path):
    db.load(writers.report(tmp_path / "r.ncu-rep", [(["r"] * 256, *LAUNCH[1:])]))
    assert db.rows("SELECT count(*), max(depth) FROM region_instruction_roofline WHERE warp_instructions = 100") == [
        (257, 256)
    ]


@pytest.mark.parametrize("compress", [bytes, zstd.compress])
def test_a_killed_jobs_whole_launches_load_on_request(db, samples, tmp_path, compress):
    content = compress((JOINS / "joins.ncu-rep").read_bytes())
    (tmp_path / "killed.ncu-rep").write_bytes(content[: len(content) * 9 // 10])
    with pytest.raises(perfdb.PerfdbError, match="--partial"):
        db.load(tmp_path / "killed.ncu-rep")
    db.load(tmp_path / "killed.ncu-rep", JOINS / "joins.cali", run="joins", partial=True)
    query = "SELECT grid_size, duration_ns FROM launches WHERE run = 'joins' ORDER BY ordinal"
    whole = db.rows(query)
    assert 0 < len(whole) < 49 and whole == samples.rows(query)[: len(whole)]
    assert db.rows("SELECT DISTINCT sampled, gips_calltree FROM instruction_roofline") == [(True, None)]


@pytest.mark.parametrize("parser", SEEDS)
@settings(max_examples=60)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.binary(max_size=6)), min_size=1, max_size=4))
def test_a_mutated_file_loads_or_is_refused(tmp_path_factory, parser, edits):
    content = SEEDS[parser]()
    for where, removed, inserted in edits:
        at = int(where * len(content))
        content = content[:at] + inserted + content[at + (len(inserted) if parser == "nsys" else removed) :]
    assert parse(content, tmp_path_factory.getbasetemp() / "mutated") in ("loaded", "refused")


@pytest.mark.parametrize("parser", SEEDS)
def test_the_seeds_load(tmp_path, parser):
    assert parse(SEEDS[parser](), tmp_path / "seed") == "loaded"
