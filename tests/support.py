"""What the tests share: where the samples are, and short ways to load, query and run."""

import contextlib
import io
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import perfdb
from perfdb.cli import run_command
from perfdb.commands.sql import _executed

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "perfdb/demo_data"
SAMPLES = ROOT / "tests/samples"
FORMS = SAMPLES / "bottlenecks-forms"
JOINS = SAMPLES / "joins"
BLOCK = SAMPLES / "block"
CASES = SAMPLES / "cases"
TRAIN = SAMPLES / "train"
NAIVE = [DEMO / "naive.cali", DEMO / "naive.ncu-repz"]
PERFDB = [sys.executable, "-m", "perfdb"]


@dataclass
class Database:
    path: Path

    def load(self, *paths, **options):
        return perfdb.load(*paths, db=self.path, **options)

    def rows(self, query):
        with _executed(query, None, None, self.path) as (_, relation):
            return None if relation is None else relation.fetchall()

    def one(self, query):
        ((value,),) = self.rows(query)
        return value

    def column(self, query):
        return [value for (value,) in self.rows(query)]

    def lookup(self, query):
        """The last column by the first, or by the tuple of all before it."""
        rows = self.rows(query)
        found = {row[0] if len(row) == 2 else row[:-1]: row[-1] for row in rows}
        assert found and len(found) == len(rows)
        return found

    def cli(self, command, *arguments, status=0, **options):
        return cli(command, "--db", self.path, *arguments, status=status, **options)


def cli(*arguments, status=0, **process):
    """In this process, which spares a third of a second; in its own if it needs options of `subprocess.run`."""
    words = list(map(str, arguments))
    if process:
        done = subprocess.run([*PERFDB, *words], capture_output=True, encoding="utf-8", check=False, **process)
    else:
        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
            done = subprocess.CompletedProcess(words, run_command(words), out.getvalue(), err.getvalue())
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done
