"""Secrets are never stored, and what is passed on names no user, host or home."""

import re

import pytest

import perfdb
from perfdb.loaders.secrets import without_secrets
from tests import writers
from tests.support import CASES


def everything_stored(db):
    tables = db.column("SELECT schema_name || '.' || table_name FROM duckdb_tables()")
    return " ".join(db.column(" UNION ALL ".join(f"SELECT t::VARCHAR FROM {table} AS t" for table in tables)))


@pytest.mark.parametrize(
    "text",
    [
        "[./app,--api-key,S3CRET,--size,8]",
        "[./app,--password=S3CRET S3CRET,--size,8]",
        "./app --hf_token 'S3CRET S3CRET' --size 8",
        "env AWS_SECRET_ACCESS_KEY=S3CRET ./app --size 8",
        "./app db.password=S3CRET --size 8",
        "./app --data https://bob:S3CRET@example.invalid/x --size 8",
        "./app --data https://S3CRET@example.invalid/x --size 8",
        "./app --data https://example.invalid/x?sig=S3CRET --size 8",
        "./app -H 'Authorization: Bearer S3CRET' --size 8",
        "curl -u bob:S3CRET --size 8",
        './app --config {"accessToken":"S3CRET"} --size 8',
        "./app hf_S3CRETaaaaaaaaaaaaaaaaaaaa --size 8",
    ],
)
def test_a_secret_goes_and_the_rest_stays(text):
    kept = without_secrets("cmdline", text)
    assert "S3CRET" not in kept and re.search(r"--size[ ,]8", kept)


def test_ordinary_arguments_stay():
    text = "./train --max-tokens 512 --tokenizer bpe --passes 3 --keys 9 --url http://example.invalid:80/a@b"
    assert without_secrets("cmdline", text) == text


def test_no_secret_is_stored(db, tmp_path):
    url = "get https://bob:S3CRET@example.invalid/"
    db.load(CASES / "lowercase-environment.cali")
    db.load(writers.caliper(tmp_path / "a.json", [([url], "k", 1.0)], cmdline="[a,--token,S3CRET]", api_key="S3CRET"))
    db.load(writers.program(tmp_path / "b.json", [("r", "k", 1, 1)]), tag={"source": url})
    db.load(writers.report(tmp_path / "c.ncu-rep", [([url], "k", writers.counters())], command_line="ncu a -p S3CRET"))
    stored = everything_stored(db)
    assert not re.search("S3CRET|FAKE|proxy.invalid", stored) and "example.invalid" in stored
    assert db.one("SELECT variant FROM run_columns WHERE run LIKE 'lower%'") == "naive"


@pytest.mark.parametrize("private", [False, True])
def test_what_is_passed_on(db, tmp_path, private):
    for host in ("quartz17", "quartz18"):
        about = {"user": "alice", "hostname": host, "cmdline": "[./app,--mesh,wing]", "compiler": "/scratch/alice/cc"}
        tree = writers.caliper(tmp_path / f"{host}.json", [(["/home/alice/io.py"], "k", 1e-6, 0)], **about)
        metrics = writers.counters(**{"dram__sectors.sum": 9.0})
        db.load(tree, writers.report(tmp_path / f"{host}.ncu-rep", [(["/home/alice/io.py"], "k", metrics)]))
    flag = ["--private"] * private
    perfdb.roofline("*", by="region", output="r.svg", private=private)
    perfdb.trend("gpu_time_s", output="t.svg", private=private)
    outputs = [
        perfdb.report(private=private).read_text(encoding="utf-8"),
        *((tmp_path / name).read_text() for name in ("r.svg", "t.svg")),
    ]
    for command in (["compare", "quartz17", "quartz18"], ["runs", "--all"], ["tree"], ["diagnose"], ["stats", "gips"]):
        outputs.append(db.cli(*command, "--format", "markdown", *flag).stdout)
    leaks = [re.findall(".{0,30}(?:alice(?!blue)|quartz1|--mesh)", output)[:3] for output in outputs]
    assert [bool(found) for found in leaks] == [private] * 8, leaks
    assert db.lookup("SELECT hostname, user FROM run_columns") == {"quartz17": "alice", "quartz18": "alice"}
