"""Which runs and regions a command is about."""

import contextlib
from collections.abc import Iterator, Sequence

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands.options import Db, Many, Pairs, many, pairs
from perfdb.errors import PerfdbError
from perfdb.present.redaction import Redactor, aliases_of
from perfdb.rows import Answer
from perfdb.storage import database
from perfdb.storage.location import locate
from perfdb.storage.quoting import literal


@contextlib.contextmanager
def selected(
    db: Db, run: Many, where: Pairs = None, *, fold: bool = False, newest: bool = False
) -> Iterator[tuple[DuckDBPyConnection, list[str]]]:
    with database.reading(db) as connection:
        fold_numbered_ranges(connection, fold)
        yield connection, select_runs(connection, run, where, newest=newest)


def select_runs(connection: DuckDBPyConnection, run: Many, where: Pairs, *, newest: bool = False) -> list[str]:
    """The runs that match any of `run` and all of `where`. With neither, all of them or the `newest`."""
    stored = [name for (name,) in connection.execute("SELECT run FROM _facts.runs ORDER BY run_number").fetchall()]
    if not stored:
        raise PerfdbError("the database has no runs; add some with `perfdb load`")
    selections, conditions = many(run), pairs(where, "--where")
    if newest and not selections and not conditions:
        messages.say(f"Using the newest run, {stored[-1]}; choose others with --run or --where")
        return stored[-1:]
    chosen = [] if selections else stored
    for selection in selections:
        matching = {selection} if selection in stored else _column(connection, "FROM selected_runs(?)", selection)
        if not matching:
            raise PerfdbError(f"no run matches {selection}; there are {messages.listed(stored[::-1])}")
        chosen += [name for name in stored if name in matching and name not in chosen]
    for key, value in conditions.items():
        query = "SELECT run FROM run_metadata WHERE key = $1 AND (value = $2 OR value GLOB $2)"
        matching = _column(connection, query, key, value)
        chosen = [name for name in chosen if name in matching]
        if not chosen:
            raise PerfdbError(f"no selected run has {key}={value}; `perfdb runs --all` lists their metadata")
    return chosen


def select_ranks(connection: DuckDBPyConnection, runs: Sequence[str], rank: Many) -> list[int]:
    """Each is a number, or `all`."""
    query = f"SELECT DISTINCT rank FROM _derived.timed_work WHERE {among(runs)} AND rank IS NOT NULL ORDER BY rank"
    stored = [str(number) for (number,) in connection.execute(query).fetchall()] if many(rank) else []
    asked = [one for text in map(str, many(rank)) for one in (stored if text == "all" and stored else [text])]
    for missing in set(asked) - set(stored):
        raise PerfdbError(
            f"{messages.listed(runs)} has no rank {missing}; its ranks are {messages.listed(stored) or 'unknown'}"
        )
    return list(map(int, dict.fromkeys(asked)))


def among(runs: Sequence[str]) -> str:
    """A condition on `run` in the form that DuckDB pushes down to the tables."""
    return f"run = {literal(runs[0])}" if len(runs) == 1 else f"run IN ({', '.join(map(literal, runs))})"


def within(region: str | None) -> str:
    return f"in_region(path, {literal(region)})" if region else "TRUE"


def fold_numbered_ranges(connection: DuckDBPyConnection, fold: bool) -> None:
    if fold:
        connection.execute("SET VARIABLE fold = true")


def redactor(connection: DuckDBPyConnection, runs: Sequence[str] = (), *, private: bool = False) -> Redactor:
    query = f"SELECT DISTINCT key, value FROM run_metadata WHERE {among(runs) if runs else 'TRUE'} ORDER BY value"
    return Redactor(None if private else aliases_of(connection.execute(query).fetchall()))


def for_sharing(answer: Answer, db: Db) -> Answer:
    """Without the columns that are private metadata."""
    if not locate(db).exists():
        return answer
    with database.reading(db) as connection:
        redact = redactor(connection)
    answer.rows = answer.rows.pick(*(name for name in answer.rows.columns if not redact.hides(name)))
    return redact(answer)


def _column(connection: DuckDBPyConnection, query: str, *parameters: str) -> set[str]:
    return {value for (value,) in connection.execute(query, parameters).fetchall()}
