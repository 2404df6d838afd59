"""From a finding to its line. `blur.cu` marks its own faults."""

import contextlib
import io
import itertools
import json
import re
import subprocess
import sys

import pytest
from elftools.elf.elffile import ELFFile
from hypothesis import given, settings
from hypothesis import strategies as st

import perfdb
from perfdb.loaders.ncu import instructions
from perfdb.loaders.ncu.container import zstd
from perfdb.loaders.ncu.line_table import _rows
from tests.support import FORMS, SAMPLES, Database

BLUR = SAMPLES / "blur"
# NVIDIA's own reader: instructions by line.
REFERENCE = """
import collections, json, sys
sys.path.append(sys.argv[1])
import ncu_report
context = ncu_report.load_report(sys.argv[2])
action = context.range_by_idx(0).action_by_idx(0)
metric, lines = action.metric_by_name("inst_executed"), collections.Counter()
for at in range(metric.num_instances()):
    lines[action.source_info(metric.correlation_ids().as_uint64(at)).line()] += metric.as_uint64(at)
print(json.dumps(+lines))
"""


@pytest.fixture(scope="module")
def blur(tmp_path_factory):
    database = Database(tmp_path_factory.mktemp("blur") / "blur.duckdb")
    database.load(*BLUR.glob("*-full.ncu-repz"))
    return database


def test_findings_name_the_line_to_change(blur):
    assert blur.lookup("SELECT run, finding, line FROM findings WHERE kind = 'cause' AND file LIKE '%blur.cu'") == {
        ("v0-full", "uncoalesced_access"): 22,
        ("v0-full", "bank_conflicts"): 37,
        ("v0-full", "atomic_contention"): 40,
        ("v5-full", "uncoalesced_access"): 28,
    }
    assert "blur.cu:28: __pipeline_memcpy_async" in blur.cli("diagnose", "--run", "v5-full").stdout


def test_the_known_waste(blur):
    query = (
        "SELECT line, [excess_sectors, excess_wavefronts] FROM source_lines WHERE run = 'v0-full' AND line IN (22, 37)"
    )
    assert blur.lookup(query) == {22: [58_720_256, 65_011_712], 37: [0, 190_840_832]}
    chains = blur.one("SELECT inlined FROM source_lines WHERE run = 'v5-full' AND line = 28")
    assert any(chain.endswith("cuda_pipeline_helpers.h:190") for chain in chains)


@pytest.mark.parametrize("view", ["source_lines", "kernel_opcodes"])
def test_the_parts_add_up_to_their_kernel(samples, view):
    parts = samples.lookup(
        f"SELECT region, kernel, sum(issued_instructions) FROM {view} WHERE run = 'set-full' GROUP BY ALL"
    )
    assert parts == samples.lookup(
        "SELECT region, kernel, value FROM kernel_metrics WHERE run = 'set-full' AND metric = 'inst_executed'"
    )


def test_lines_agree_with_nvidias_reader(db, nsight):
    for report in [*sorted(nsight.glob("extras/samples/*/*.ncu-rep")), BLUR / "v5-full.ncu-repz"]:
        (run,) = db.load(report)
        lines = f"FROM source_lines WHERE run = '{run}'"
        theirs = json.loads(
            subprocess.check_output([sys.executable, "-c", REFERENCE, nsight / "extras/python", report])
        )
        ours = db.lookup(f"SELECT line::VARCHAR, issued_instructions {lines} AND issued_instructions > 0")
        # NVIDIA's reader puts inlined code now under its caller, now under its own line.
        inlined = set(re.findall(r":(\d+)", str(db.column(f"SELECT inlined {lines}"))))
        plain = ours.keys() - inlined
        assert sum(ours.values()) == sum(theirs.values())
        assert plain and {line: ours[line] for line in plain} == {line: theirs[line] for line in plain}


def test_source_reads_a_named_folder_where_no_text_is_embedded(samples):
    options = {"run": "set-full", "db": samples.path}
    lines = perfdb.source("histogram", source_dir=SAMPLES / "programs", **options)
    assert "atomicAdd" in lines.text[lines.atomic_sectors.idxmax()]
    with pytest.raises(perfdb.PerfdbError, match="these kernels have some"):
        perfdb.source("nothing", **options)


def test_compare_follows_a_line_that_an_edit_shifted(db):
    db.load(BLUR / "v0-full.ncu-repz", BLUR / "v4-full.ncu-repz")
    db.rows("UPDATE _derived.line_counts SET line = line + 5 WHERE run = 'v4-full'")
    query = "SELECT a_line, b_line, a_value, b_value FROM compare_lines('v0-full', 'v4-full')"
    assert (37, 42, 190_840_832, 0) in db.rows(query)
    assert "line in A" in db.cli("compare", "v0-full", "v4-full").stdout


def test_a_damaged_binary_costs_only_its_lines(db, tmp_path):
    content = zstd.decompress((BLUR / "v5-full.ncu-repz").read_bytes())
    (tmp_path / "bad.ncu-rep").write_bytes(content.replace(b"\x7fELF", b"\x7fBAD"))
    db.load(tmp_path / "bad.ncu-rep")
    assert "no_source_lines" in db.column("SELECT issue FROM load_issues")
    assert db.rows("SELECT line, excess_sectors > 0 FROM source_lines") == [(None, True)]


def test_traffic_that_was_not_counted_is_unknown(db, tmp_path):
    content = zstd.decompress((BLUR / "v5-full.ncu-repz").read_bytes())
    (tmp_path / "few.ncu-rep").write_bytes(content.replace(b"memory_l", b"unread_l"))
    db.load(tmp_path / "few.ncu-rep")
    query = "SELECT min(issued_instructions) >= 0, count(excess_sectors), count(excess_wavefronts) FROM source_lines"
    assert db.rows(query) == [(True, 0, 0)]


@pytest.mark.parametrize(
    ("hidden", "unknown"),
    [(b"wavefronts_shared", "excess_wavefronts"), (b"theoretical_sectors_local", "local_sectors")],
)
def test_each_kind_of_traffic_is_unknown_on_its_own(db, tmp_path, hidden, unknown):
    content = zstd.decompress((BLUR / "v5-full.ncu-repz").read_bytes())
    (tmp_path / "few.ncu-rep").write_bytes(content.replace(hidden, hidden[::-1]))
    db.load(tmp_path / "few.ncu-rep", run="few")
    db.load(BLUR / "v5-full.ncu-repz", run="all")
    query = (
        f"SELECT run, avg(({unknown} IS NULL)::INT), count(*) - count(excess_sectors) FROM source_lines GROUP BY run"
    )
    assert sorted(db.rows(query)) == [("all", 0, 0), ("few", 1, 0)]
    assert db.rows("FROM compare_lines('all', 'few')") == []


def test_the_last_pass_adds_lines_and_no_launches(db, tmp_path):
    again = tmp_path / "v5.perfdb-lines.ncu-repz"
    again.write_bytes((BLUR / "v5-full.ncu-repz").read_bytes())
    db.load(BLUR / "v5.ncu-repz", again, run="v5")
    assert db.one("SELECT count(*) FROM launches") == 3
    assert db.one("SELECT line FROM findings WHERE finding = 'uncoalesced_access'") == 28


def test_loading_a_file_of_format_1_again_adds_its_lines(db):
    db.load(FORMS / "set-full.ncu-repz")
    before = db.rows("SELECT count(*), sum(issued_instructions) FROM source_lines")
    db.rows(
        "DELETE FROM _facts.instruction_values; DELETE FROM _derived.line_counts; UPDATE _facts.files SET stamp = ''"
    )
    db.load(FORMS / "set-full.ncu-repz")
    assert db.rows("SELECT count(*), sum(issued_instructions) FROM source_lines") == before
    assert db.rows("SELECT run, reports FROM runs") == [("set-full", 1)]


@pytest.fixture(scope="module")
def line_program():
    class Everything(set):
        def __contains__(self, _):
            return True

    (source,) = (one for one in instructions._sources(BLUR / "v5-full.ncu-repz", Everything()).values() if one.binary)
    return ELFFile(io.BytesIO(source.binary)).get_section_by_name(".debug_line").data()


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.integers(0), st.integers(0, 255)), min_size=1, max_size=6))
def test_a_damaged_line_program_ends(line_program, changes):
    damaged = bytearray(line_program)
    for at, byte in changes:
        damaged[at % len(damaged)] = byte
    rows = []
    with contextlib.suppress(Exception):  # the loader turns any of them into an issue
        rows.extend(itertools.islice(_rows(bytes(damaged), {}), len(damaged) + 1))
    assert len(rows) <= len(damaged)
