"""Write one offline page: tree, rooflines, findings and comparison.

Example: perfdb report --run naive --run tuned -o report.html
"""

from pathlib import Path
from typing import Annotated

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands.compare import read_comparison
from perfdb.commands.diagnose import read_diagnosis
from perfdb.commands.options import OUTPUT, Cli, Db, Fold, PathLike, Private, Runs, Where, as_is, command
from perfdb.commands.roofline import read_scene
from perfdb.commands.selection import among, redactor, selected
from perfdb.commands.tree import read_tree
from perfdb.present import comparison, diagnosis, files, layouts
from perfdb.present.charts import output as chart_output
from perfdb.present.charts.roofline import draw
from perfdb.present.charts.staging import MODELS, Request
from perfdb.present.redaction import Redactor
from perfdb.present.webpage.page import Figure, Table, render
from perfdb.rows import Rows

_MOST_RUNS = 6
_SUMMARY = """
SELECT
    run, device, calltree_format, launches_inclusive AS launches, unmatched_launches, sampled,
    gpu_time_inclusive_s AS calltree_gpu_time_s, cpu_time_inclusive_s AS calltree_cpu_time_s,
    duration_inclusive_ns AS ncu_time_ns, date_trunc('second', loaded_at) AS loaded_at
FROM runs
LEFT JOIN (FROM regions WHERE {runs} AND depth = 0) USING (run)
LEFT JOIN (SELECT run, value AS device FROM run_metadata WHERE {runs} AND key = 'device') USING (run)
LEFT JOIN (
    SELECT run, count(*) FILTER (match = 'unmatched') AS unmatched_launches
    FROM _derived.launch_places WHERE {runs} GROUP BY run
) USING (run)
WHERE {runs}
ORDER BY list_position(?, run)
"""


@command(as_is)
def report(
    run: Runs = None,
    *,
    output: Annotated[PathLike, Cli("An .html file.", "FILE", OUTPUT)] = "report.html",
    where: Where = None,
    fold: Fold = False,
    private: Private = False,
    db: Db = None,
) -> Path:
    """Write one offline page about some runs (all by default), and return its path."""
    files.suffix_of(output, [".html"])
    with selected(db, run, where, fold=fold) as (connection, chosen):
        runs, redact = chosen[-_MOST_RUNS:], redactor(connection, chosen, private=private)
        totals = Rows.of(connection, _SUMMARY.format(runs=among(chosen)), [chosen])
        summary = Table("summary", "Summary", totals, layouts.with_units(totals.without_empty_columns()))
        if len(runs) < len(chosen):
            summary.notes.append(f"The other sections show the last {len(runs)} runs; choose others with --run.")
            messages.say(summary.notes[0])
        nodes = read_tree(connection, runs, [])
        sampled = ["* Not all launches were profiled."] * any(node["sampled"] for node in nodes.records())
        tree = Table("tree", "Call tree", nodes, layouts.tree_table(nodes), notes=sampled)
        figures = [_figure(connection, runs, model, redact) for model in MODELS]
        tables = [_findings(connection, runs)] + ([_comparison(connection, *runs)] if len(runs) == 2 else [])
        metadata = Rows.of(connection, f"FROM run_metadata WHERE {among(runs)} ORDER BY key, run")
        metadata.rows = [
            (run, key, redact.metadata(key, value)) for run, key, value in metadata.rows if not redact.hides(key)
        ]
        tables.append(Table("metadata", "Metadata", metadata, metadata))
    page = render(
        messages.printable(redact(messages.listed(runs))), redact(summary), redact(tree), figures, redact(tables)
    )
    with files.replacing(output) as draft:
        draft.write_text(page, encoding="utf-8")
    messages.say(f"Wrote {output}")
    return Path(output)


def _figure(connection: DuckDBPyConnection, runs: list[str], model: str, redact: Redactor) -> Figure:
    scene, advice, numbers = redact(read_scene(connection, runs, Request(model=model)))
    title, name = MODELS[model].title, f"{model}_roofline"
    table = Table(name, title, numbers, numbers) if numbers.rows else None
    if not scene.points:
        return Figure(name, title, None, table, ["Nothing can be plotted.", *scene.notes, *advice])
    return Figure(name, title, chart_output.drawable(draw(scene)), table, advice)


def _findings(connection: DuckDBPyConnection, runs: list[str]) -> Table:
    answer = read_diagnosis(connection, runs)
    found, columns = (
        answer.rows,
        ["run"] * (len(runs) > 1)
        + ["region", "kernel", "finding", "saving_ns", "evidence", "advice"]
        + ["file", "line", "line_text"] * any(record["line"] for record in answer.rows.records()),
    )
    budgets = [f"{budget['run']}: {diagnosis.budget_text(budget)}" for budget in answer.more["budget"].records()]
    notes = (
        budgets + answer.notes + ["Nothing was found; load a timeline or a Nsight Compute report."] * (not found.rows)
    )
    return Table("findings", "Findings", found, layouts.with_units(found.pick(*columns)), _paths(found), notes)


def _comparison(connection: DuckDBPyConnection, a: str, b: str) -> Table:
    answer = read_comparison(connection, [a], [b])
    notes = [comparison.summary(answer), *comparison.verdict_lines(answer), *answer.notes]
    return Table("comparison", "Comparison", answer.rows, comparison.table(answer), _paths(answer.rows), notes)


def _paths(rows: Rows) -> list[list[str]]:
    return [record["path"] for record in rows.records()]
