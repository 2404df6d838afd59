"""The database needs nothing but DuckDB, the package nothing but its wheel, and neither the network."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from perfdb.storage import definitions
from tests.support import NAIVE, PERFDB, ROOT

CLIENT = """
import duckdb, json, sys
connection = duckdb.connect(sys.argv[1], read_only=True, config={"autoinstall_known_extensions": False})
counts = [len(connection.execute(f"FROM {source}").fetchall()) for source in sys.argv[2:]]
print(json.dumps([counts, connection.execute("SELECT round(sum(gips)) FROM instruction_roofline").fetchall()]))
"""
CALLS = [
    "compare('naive', 'tuned')",
    "compare('variant=naive', 't*', by_kernel := true, clock := 'ncu')",
    "compare_totals('naive', 'tuned')",
    "compare_verdict('tuned', 'naive')",
    "selected_runs(['naive'])",
    "region_values('gips')",
    "kernel_values('dram__bytes.sum')",
    "region_stats('time', ['variant'])",
    "kernel_stats('gflops')",
    "regions WHERE in_region(fold_numbers(path), 'Label')",
]


@pytest.mark.parametrize("python", [sys.executable, *os.environ.get("PERFDB_STOCK_PYTHONS", "").split()])
def test_every_view_works_in_stock_duckdb(samples, python):
    sources = [one.name for one in definitions.public() if one.kind == "VIEW"] + CALLS
    counts, total = json.loads(subprocess.check_output([python, "-I", "-c", CLIENT, samples.path, *sources]))
    assert counts == [samples.one(f"SELECT count(*) FROM {source}") for source in sources]
    empty = {source for source, count in zip(sources, counts, strict=True) if not count}
    assert empty == {"custom_findings", "collectives", "communication_overlap"}
    assert total == [[samples.one("SELECT round(sum(gips)) FROM instruction_roofline")]]


def test_every_column_is_documented_in_the_database(samples):
    undocumented = """SELECT table_name, column_name FROM duckdb_columns()
        WHERE NOT internal AND schema_name = 'main' AND comment IS NULL
        UNION SELECT view_name, '' FROM duckdb_views()
            WHERE NOT internal AND schema_name = 'main' AND NOT coalesce(comment LIKE 'One row per%', false)"""
    assert samples.rows(undocumented) == []


@pytest.mark.skipif(not shutil.which("strace") and not os.environ.get("CI"), reason="strace is not on PATH")
@pytest.mark.parametrize(
    "commands",
    [
        [
            ["demo"],
            ["runs"],
            ["tree"],
            ["diagnose"],
            ["compare", "naive", "tuned"],
            ["stats", "gips"],
            ["ceilings"],
            ["describe", "runs"],
        ],
        [
            ["load", *NAIVE],
            ["roofline", "-o", "r.pdf"],
            ["trend", "gips", "-o", "t.png"],
            ["report"],
            ["export", "--all", "-o", "out"],
        ],
        [
            ["load", *NAIVE],
            ["sql", "SELECT sum(#1) FROM range(3)"],
            ["profile", "--dry-run", "--", "true"],
            ["remove", "naive"],
        ],
    ],
    ids=["demo", "files", "others"],
)
def test_no_command_opens_a_network_socket(tmp_path, commands):
    def sockets(command):
        subprocess.run(
            ["strace", "-f", "--seccomp-bpf", "-e", "trace=socket", "-o", "calls", *command],
            check=True,
            capture_output=True,
        )
        return (tmp_path / "calls").read_text().count("AF_INET")

    assert sockets([sys.executable, "-c", "import socket; socket.socket()"]) == 1
    assert [command for command in commands if sockets([*PERFDB, *command])] == []


@pytest.mark.skipif(not os.environ.get("PERFDB_TEST_INSTALL"), reason="PERFDB_TEST_INSTALL is not set")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_works_once_installed(tmp_path, source):
    def run(*command):
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    uv = [sys.executable, "-m", "uv"]
    run(*uv, "venv", "--python", sys.executable, "env")
    if source == "wheel":
        run(*uv, "build", "--out-dir", "dist", ROOT)
    run(
        *uv,
        "pip",
        "install",
        "--python",
        "env",
        *(tmp_path.glob("dist/*.whl") if source == "wheel" else [f"git+{ROOT.as_uri()}"]),
    )
    assert "matrix_add" in run("env/bin/perfdb", "demo")
    run("env/bin/perfdb", "report")
