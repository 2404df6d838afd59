"""Write one offline page to explore: the wall clock, what to fix, the code, and what changed.

Example: perfdb report --run naive --run tuned -o report.html
"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands.compare import read_comparison
from perfdb.commands.diagnose import read_notes
from perfdb.commands.options import OUTPUT, Cli, Db, Fold, PathLike, Private, Runs, Where, as_is, command
from perfdb.commands.report_tables import read_tables
from perfdb.commands.selection import among, redactor, selected
from perfdb.present import comparison, files
from perfdb.present.webpage.page import render
from perfdb.rows import Rows


@command(as_is)
def report(
    run: Runs = None,
    *,
    output: Annotated[PathLike, Cli("An .html file.", "FILE", OUTPUT)] = "report.html",
    where: Where = None,
    source: Annotated[bool, Cli("Quote all hot source lines, not only those of the findings.")] = False,
    fold: Fold = False,
    private: Private = False,
    db: Db = None,
) -> Path:
    """Write one offline page about some runs (all by default), and return its path."""
    files.suffix_of(output, [".html"])
    with selected(db, run, where, fold=fold) as (connection, runs):
        redact = redactor(connection, runs, private=private)
        tables = read_tables(connection, runs, source=source)
        tables["notes"] = read_notes(connection, runs, tables["findings"])
        tables["metadata"] = Rows.of(
            connection, f"SELECT run, key, value FROM run_metadata WHERE {among(runs)} ORDER BY key"
        )
        tables["metadata"].rows = [
            (run, key, redact.metadata(key, value))
            for run, key, value in tables["metadata"].rows
            if not redact.hides(key)
        ]
        if len(runs) == 2:
            tables |= _comparison(connection, *runs)
    page = render(tables, redact)
    with files.replacing(output) as draft:
        draft.write_text(page, encoding="utf-8")
    messages.say(f"Wrote {output}")
    return Path(output)


def _comparison(connection: DuckDBPyConnection, a: str, b: str) -> dict[str, Rows]:
    answer = read_comparison(connection, [a], [b])
    is_failed = answer.more["verdict"].rows[0][0] == "fail"
    verdict = "B is slower than A, or cannot be shown not to be" if is_failed else "No regression in the whole run"
    reasons = [record["message"] for record in answer.more["verdict"].records() if record["reason"]]
    return {
        "changes": _with_column(answer.rows, "explanation", comparison.explanation),
        "totals": _with_column(answer.more["totals"], "title", comparison.total_title),
        "verdict": Rows(
            ["text"], [(line,) for line in (verdict, *reasons[:10], comparison.summary(answer), *answer.notes)]
        ),
    }


def _with_column(rows: Rows, name: str, text: Callable[[dict[str, Any]], str]) -> Rows:
    return Rows([*rows.columns, name], [(*row, text(one)) for row, one in zip(rows.rows, rows.records(), strict=True)])
