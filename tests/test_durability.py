"""Nothing is lost to other processes, kills, full disks or upgrades."""

import errno
import hashlib
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest

import perfdb
from perfdb.errors import BadProfile
from perfdb.ingest.workers import results_of
from perfdb.loaders.ncu.container import zstd
from perfdb.loaders.profile import Builder
from perfdb.storage import definitions
from tests.support import DEMO, JOINS, NAIVE, PERFDB, ROOT, Database

KILLS = int(os.environ.get("PERFDB_KILLS", 6))
LOADS = min(KILLS, 32)
CONTENT = """SELECT run, [count(*), count(DISTINCT launch_id), any_value(kernels)]
    FROM runs LEFT JOIN launch_metrics USING (run) LEFT JOIN (SELECT run, count(*) AS kernels
        FROM kernels GROUP BY 1) USING (run)
    GROUP BY 1"""


def start(db, *arguments, **options):
    return subprocess.Popen(
        [*PERFDB, "load", "--db", db.path, *arguments], stderr=subprocess.PIPE, text=True, **options
    )


def heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job ignores it


def test_many_loads_at_once_all_land(db, tmp_path):
    loads = [start(db, *NAIVE, "--run", f"job{number}") for number in range(LOADS)]
    assert [(load.communicate()[1].count("error"), load.returncode) for load in loads] == [(0, 0)] * LOADS
    assert db.rows("SELECT count(DISTINCT run), count(DISTINCT launch_id) FROM launches") == [(LOADS, LOADS * 39)]
    assert [path.name for path in tmp_path.iterdir()] == [db.path.name]


def test_threads_take_turns(db):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: db.load(*NAIVE, run=f"job{number}"), range(4)))
    assert db.one("SELECT count(DISTINCT launch_id) FROM launches") == 4 * 39


def test_a_load_waits_for_a_lock_and_names_its_holder(db):
    db.load(DEMO / "naive.cali")
    perfdb.sql("FROM runs")  # the API must not be the holder
    with duckdb.connect(db.path, read_only=True):
        gave_up = db.cli("load", DEMO / "tuned.cali", status=1, env=os.environ | {"PERFDB_WAIT": "0.2"}).stderr
        assert f"PID {os.getpid()}" in gave_up and "after 0.2 s" in gave_up
        patient = start(db, DEMO / "tuned.cali")
        assert "waiting up to 300 s" in patient.stderr.readline()
    patient.communicate()
    assert patient.returncode == 0 and db.column("SELECT run FROM runs ORDER BY 1") == ["naive", "tuned"]


@pytest.mark.parametrize("name", ["perfdb.duckdb", "results.db"])
def test_a_notebooks_lock_outlasts_any_call(tmp_path, name):
    db = Database(tmp_path / name)
    db.load(DEMO / "naive.cali")
    (tmp_path / "link.txt").hardlink_to(db.path)
    shutil.copy(DEMO / "tuned.cali", tmp_path)
    with duckdb.connect(db.path):
        for call in (
            lambda: db.load("."),
            lambda: db.load(db.path),
            lambda: perfdb.sql("FROM runs", db="link.txt"),
            lambda: perfdb.sql(file=db.path, db=db.path),
        ):
            with pytest.raises(perfdb.PerfdbError):
                call()
        perfdb.load(".", db="another.duckdb")
        assert "still held" in db.cli("load", "tuned.cali", status=1, env=os.environ | {"PERFDB_WAIT": "0"}).stderr


def test_looping_readers_do_not_starve_a_load(db):
    db.load(DEMO / "naive.cali")
    loop = """import time, perfdb.storage.database as database
while True:
    with database.reading(None):
        print(flush=True)
        time.sleep(0.4)"""
    readers = [subprocess.Popen([sys.executable, "-c", loop], stdout=subprocess.PIPE) for _ in range(3)]
    try:
        assert all(reader.stdout.readline() for reader in readers)
        db.cli("load", DEMO / "tuned.cali", env=os.environ | {"PERFDB_WAIT": "20"})
    finally:
        for reader in readers:
            reader.kill()
            reader.communicate()


def test_a_file_system_without_locks_or_links_is_named_at_once(db, monkeypatch):
    def refuse(error):
        def raising(*_, **__):
            raise error

        return raising

    with monkeypatch.context() as patch, pytest.raises(perfdb.PerfdbError, match="without hard links"):
        patch.setattr(Path, "hardlink_to", refuse(OSError(errno.EPERM, "Operation not permitted")))
        db.load(DEMO / "naive.cali")
    db.load(DEMO / "naive.cali")
    for code in (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP):
        said = f'IO Error: Could not set lock on file "{db.path}": {os.strerror(code)}'
        monkeypatch.setattr(duckdb, "connect", refuse(duckdb.IOException(said)))
        with pytest.raises(perfdb.PerfdbError, match="without locks"):
            db.load(DEMO / "tuned.cali")


@pytest.mark.parametrize("fail", [lambda: 1 / 0, lambda: os._exit(9)], ids=["exception", "crash"])
def test_a_failing_parser_costs_only_its_file(fail):
    sound = Builder().finish
    with results_of([(task, 1e9) for task in [fail, fail, sound, sound, fail, sound]], lambda _: None) as results:
        assert [isinstance(result, BadProfile) for result in results] == [True, True, False, False, True, False]


@pytest.mark.parametrize(("number", "times"), [(signal.SIGKILL, KILLS), (signal.SIGINT, 3)], ids=["kill", "ctrl-c"])
def test_each_run_is_whole_or_absent_after_a_signal(db, tmp_path, number, times):
    began = time.monotonic()
    db.cli("load", *NAIVE)
    span, whole = time.monotonic() - began, db.lookup(CONTENT)["naive"]
    moments = random.Random(7)
    for attempt in range(times):
        target = Database(tmp_path / f"{attempt // 3}.duckdb")  # one in three creates its database
        load = start(target, *NAIVE, "--run", str(attempt), start_new_session=True, preexec_fn=heed_ctrl_c)
        time.sleep(span * moments.uniform(0.3, 1.1))
        os.kill(load.pid, number) if number == signal.SIGKILL else os.killpg(load.pid, number)
        said = load.communicate(timeout=60)[1]  # returns only once the parsers have gone too
        assert "in main" not in said
        if target.path.exists():
            assert all(content == whole for _, content in target.rows(CONTENT))
        target.load(*NAIVE, run=str(attempt))
        assert target.lookup(CONTENT)[str(attempt)] == whole
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("room", [0, 100_000, 600_000])
@pytest.mark.parametrize("is_new", [True, False])
def test_a_full_disk(db, tmp_path, is_new, room):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    whole = Database(tmp_path / "whole.duckdb")
    whole.load(DEMO)
    if not is_new:
        db.load(*NAIVE)
    load = start(db, DEMO, preexec_fn=limit)
    said = load.communicate()[1]
    stored = dict(db.rows(CONTENT)) if db.path.exists() else {}
    assert all(whole.lookup(CONTENT)[run] == stored[run] for run in stored) and "Traceback" not in said
    assert "tuned" in stored or (load.returncode == 1 and "space" in said)
    db.load(DEMO)
    assert db.lookup(CONTENT) == whole.lookup(CONTENT)


def test_an_upgrade_keeps_the_users_objects_and_refreshes_ours(db, monkeypatch):
    db.load(*NAIVE)
    before = db.rows("FROM instruction_roofline ORDER BY ALL")
    perfdb.sql("""
        CREATE TABLE notes AS SELECT 'mine' AS note; CREATE VIEW slow AS FROM kernels WHERE duration_ns > 2e6;
        CREATE OR REPLACE VIEW custom_findings AS
            SELECT run, path, signature, 'mine' AS finding, '' AS evidence, '' AS advice, 1.0 AS share FROM slow;
        DELETE FROM _derived.kernel_counts; DROP VIEW regions;
        UPDATE _facts.format SET definitions = 'older', steps = 'older'""")
    migrations = [*definitions.migrations(), "INSERT INTO _facts.tags SELECT run, 'migrated', 'yes' FROM _facts.runs"]
    monkeypatch.setattr(definitions, "migrations", lambda: migrations)
    assert db.rows("FROM instruction_roofline ORDER BY ALL") == before
    assert db.rows("SELECT note, kernel, migrated FROM notes, slow, run_columns") == [("mine", "rescale", "yes")]
    assert db.rows("SELECT finding, kernel FROM findings WHERE rank = 1") == [("mine", "rescale")]
    assert db.one("SELECT version FROM _facts.format") == len(migrations) + 1 and db.rows("FROM regions")


def test_a_change_to_a_view_derives_nothing_again(db):
    db.load(*NAIVE)
    db.rows("UPDATE _derived.kernel_labels SET kernel = 'kept'; UPDATE _facts.format SET definitions = 'older'")
    assert db.column("SELECT DISTINCT kernel FROM kernels") == ["kept"]


def test_better_name_matching_reaches_stored_kernels(db):
    db.load(JOINS / "joins.cali", JOINS / "joins.csv")
    before = db.rows("FROM launch_nodes ORDER BY launch_id")
    db.rows("""UPDATE _facts.kernel_names SET skeleton_id = name_id, labels = ['old'];
        UPDATE _facts.format SET definitions = 'older', steps = 'older'""")
    assert db.rows("FROM launch_nodes ORDER BY launch_id") == before and not db.rows(
        "FROM kernels WHERE kernel ^@ 'old'"
    )


def test_an_older_perfdb_leaves_a_newer_ones_views(db):
    db.load(*NAIVE)
    db.rows("UPDATE _facts.format SET definitions = 'newer', written_by = '0.10.0'")
    before = db.path.read_bytes()
    assert len(perfdb.diagnose()) > 10
    with pytest.raises(perfdb.PerfdbError, match="upgrade perfdb"):
        db.load(DEMO / "tuned.cali")
    assert db.path.read_bytes() == before


def test_the_users_objects_make_way_and_are_kept(db):
    db.path.write_bytes(zstd.decompress((ROOT / "tests/formats/1.duckdb.zst").read_bytes()))
    with duckdb.connect(db.path) as old:
        old.execute("CREATE TABLE load_issues (x INT PRIMARY KEY); INSERT INTO load_issues VALUES (7)")
        old.execute("CREATE TABLE gone (x INT); CREATE OR REPLACE VIEW custom_findings AS FROM gone; DROP TABLE gone")
    done = db.cli("diagnose", "--run", "naive")
    assert "small_grid" in done.stdout and "load_issues_user" in done.stderr and "custom_findings fails" in done.stderr
    assert db.rows("FROM duckdb_views() WHERE view_name = 'custom_findings' AND sql LIKE '%gone%'")
    with duckdb.connect(db.path) as stock:
        stock.execute("DROP VIEW regions; CREATE OR REPLACE VIEW kernels AS SELECT 8 AS x")
        stock.execute("CREATE OR REPLACE MACRO compare_verdict(a) AS TABLE SELECT a AS x")
    assert db.rows("FROM load_issues_user, kernels_user, compare_verdict_user(9)") == [(7, 8, 9)]
    assert db.rows("FROM regions, kernels, compare_verdict('naive', 'naive') LIMIT 1")


@pytest.mark.parametrize("kind", ["newer", "duckdb", "csv", "sqlite"])
def test_a_database_that_is_not_ours_is_refused_untouched(db, tmp_path, kind):
    if kind == "newer":
        db.load(*NAIVE)
        perfdb.sql("UPDATE _facts.format SET version = 99")
    elif kind == "duckdb":
        duckdb.connect(db.path).execute("CREATE TABLE runs AS SELECT 1 AS run").close()
    else:
        db = Database(tmp_path / f"data.{kind}")
        db.path.write_bytes(b"a,b\n1,2\n" if kind == "csv" else (JOINS / "joins.sqlite").read_bytes())
    before = hashlib.sha256(db.path.read_bytes()).digest()
    for attempt in (
        lambda: db.load(DEMO),
        lambda: db.rows("CREATE TABLE t (x INT)"),
        lambda: perfdb.remove("*", db=db.path),
    ):
        with pytest.raises(perfdb.PerfdbError, match="upgrade perfdb" if kind == "newer" else "not a perfdb database"):
            attempt()
    assert hashlib.sha256(db.path.read_bytes()).digest() == before


@pytest.mark.parametrize("mode", [0o644, 0o444], ids=["writable", "read-only"])
@pytest.mark.parametrize("fixture", sorted((ROOT / "tests/formats").glob("*.zst")), ids=lambda path: path.name)
def test_each_released_format_opens_whole(db, samples, fixture, mode):
    content = zstd.decompress(fixture.read_bytes())
    db.path.write_bytes(content)
    db.path.chmod(mode)
    for view in (
        "launch_metrics WHERE value IS NOT NULL",
        "launch_nodes WHERE match = 'exact'",
        "calltree WHERE TRUE",
        "timeline_kernels WHERE TRUE",
    ):
        query = f"SELECT run, count(*) FROM {view} AND run IN ('naive', 'joins-timeline') GROUP BY 1"
        assert db.lookup(query) == samples.lookup(query)
    assert db.rows("SELECT note, site FROM notes, run_columns WHERE run = 'naive'") == [("a user's own table", "here")]
    assert db.one("SELECT value FROM ceilings WHERE run = 'naive' AND roof = 'dram'") == 93.5
    assert mode == 0o644 or db.path.read_bytes() == content


def test_migrations_lead_to_the_current_facts(db, tmp_path):
    """Fails when facts.sql changes without a migration."""
    (tmp_path / "old.duckdb").write_bytes(zstd.decompress((ROOT / "tests/formats/1.duckdb.zst").read_bytes()))
    db.load(DEMO / "naive.cali")
    query = """SELECT table_name, column_index, column_name, data_type FROM duckdb_columns()
        WHERE schema_name = '_facts' ORDER BY ALL"""
    assert Database(tmp_path / "old.duckdb").rows(query) == db.rows(query)


def test_format_1_loses_its_secrets_and_a_name_goes_to_its_newest_run(db):
    db.path.write_bytes(zstd.decompress((ROOT / "tests/formats/1.duckdb.zst").read_bytes()))
    with duckdb.connect(db.path) as old:
        old.execute("""
            INSERT INTO _facts.metadata VALUES (1, 'cmdline', '[app,--token,S3CRET]');
            UPDATE _facts.runs SET run = 'naive~2', family = 'naive', is_named = true WHERE run = 'train-trace';
            UPDATE _facts.files SET run = 'naive~2' WHERE run = 'train-trace'""")
    assert db.rows("SELECT run, cmdline, site FROM run_columns JOIN runs USING (run) ORDER BY run_number") == [
        ("naive~1", "[app,--token,***]", "here"),
        ("joins-timeline", None, None),
        ("naive", None, None),
    ]
