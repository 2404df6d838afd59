"""Rank what could save most time, in the run and inside its kernels, and say what to do.

Example: perfdb diagnose --run naive --top 10
"""

from typing import Annotated

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands import gaps
from perfdb.commands.issues import brief_issues
from perfdb.commands.options import Cli, Db, Fold, Region, Runs, Where, as_frame, command
from perfdb.commands.selection import among, selected, within
from perfdb.errors import PerfdbError
from perfdb.rows import Answer, Rows
from perfdb.storage.quoting import literals

SHOWN = 6
# The rules do without these.
_UNUSED = ("fp64", "fp32", "fp16", "l1_bytes", "l2_bytes", "dram_bytes", "global_intensity", "shared_intensity")


@command(as_frame)
def diagnose(
    run: Runs = None,
    *,
    where: Where = None,
    region: Region = None,
    top: Annotated[int | None, Cli("Show this many entries of each run.", "N", default=SHOWN)] = None,
    missing: Annotated[bool, Cli("List every metric that the reports lack, as a flag for the profiler.")] = False,
    fold: Fold = False,
    db: Db = None,
) -> Answer:
    """The findings of the `top` kernels and regions (all by default), those that could save most time first."""
    with selected(db, run, where, fold=fold, newest=True) as (connection, runs):
        found = Rows.of(connection, findings_query(runs, region))
        notes = brief_issues(connection, runs, but=["missing_metrics"])
        notes += [f"{messages.listed(names)}: {text}" for names, text, _ in _open_questions(connection, runs, found)]
        notes += gaps.whole_list(connection, runs) if missing else []
        query = f"FROM _derived.mean_budget WHERE {among(runs)} ORDER BY list_position(?, run)"
        answer = Answer(found, notes, {"budget": Rows.of(connection, query, [runs])})
    if not found.rows and (region or not answer.more["budget"].rows):
        raise PerfdbError(
            f"{messages.listed(runs)} has no findings{f' in {region}' if region else ''}; "
            "load a timeline or a Nsight Compute report into the run, or choose another"
        )
    place, last = found.columns.index("kernel_rank"), len(found.rows) if top is None else top
    if hidden := len({(row[0], row[place]) for row in found.rows if row[place] > last}):
        answer.notes.insert(0, f"{messages.counted(hidden, 'more place')}: raise --top, or query `findings`")
    found.rows = [row for row in found.rows if row[place] <= last]
    return answer


def findings_query(runs: list[str], region: str | None = None) -> str:
    return f"""
        SELECT
            run, path, region, kernel, finding, kind, unit, rank, saving_ns, run_time_ns, pct_of_run, sampled,
            clock, evidence, advice, dense_rank() OVER (PARTITION BY run ORDER BY findings.kernel_rank) AS kernel_rank,
            file, line, line_text
        FROM findings
        WHERE {among(runs)} AND {within(region)}
        ORDER BY list_position({literals(runs)}, run), kernel_rank, kind != 'class', rank
    """


def read_notes(connection: DuckDBPyConnection, runs: list[str], findings: Rows) -> Rows:
    """One row per run and thing that its reader should know."""
    notes = Rows.of(
        connection,
        f"SELECT run, message AS text, incomplete AS is_urgent FROM load_issues"
        f" WHERE {among(runs)} AND issue != 'missing_metrics' ORDER BY ALL",
    )
    notes.rows += [
        (run, text, about == "copies")
        for names, text, about in _open_questions(connection, runs, findings)
        for run in names
    ]
    return notes


def _open_questions(
    connection: DuckDBPyConnection, runs: list[str], findings: Rows
) -> list[tuple[list[str], str, str]]:
    query = f"SELECT [run], message, question FROM open_questions WHERE {among(runs)} ORDER BY run, question"
    needs_tensor = ("undetermined",) in findings.pick("finding").rows
    ignored = _UNUSED if needs_tensor else (*_UNUSED, "tensor")
    missing = gaps.read_gaps(connection, runs, ["instruction", "diagnose", "flop"], ignored)
    return connection.execute(query).fetchall() + [(*gap, "metrics") for gap in missing]
