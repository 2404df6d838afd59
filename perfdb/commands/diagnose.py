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
    fold: Fold = False,
    db: Db = None,
) -> Answer:
    """The findings of the `top` kernels and regions (all by default), those that could save most time first."""
    with selected(db, run, where, fold=fold, newest=True) as (connection, runs):
        answer = read_diagnosis(connection, runs, region)
    found = answer.rows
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


def read_diagnosis(connection: DuckDBPyConnection, runs: list[str], region: str | None = None) -> Answer:
    query = f"""
        SELECT
            run, path, region, kernel, finding, kind, unit, rank, saving_ns, run_time_ns, pct_of_run, sampled,
            clock, evidence, advice, dense_rank() OVER (PARTITION BY run ORDER BY findings.kernel_rank) AS kernel_rank,
            file, line, line_text
        FROM findings
        WHERE {among(runs)} AND {within(region)}
        ORDER BY list_position(?, run), kernel_rank, kind != 'class', rank
    """
    found = Rows.of(connection, query, [runs])
    questions = connection.execute(f"FROM open_questions WHERE {among(runs)} ORDER BY ALL").fetchall()
    notes = brief_issues(connection, runs, but=["missing_metrics"]) + [f"{run}: {text}" for run, _, text in questions]
    needs_tensor = any(record["finding"] == "undetermined" for record in found.records())
    ignored = _UNUSED if needs_tensor else (*_UNUSED, "tensor")
    notes += gaps.missing_metrics(connection, runs, ["instruction", "diagnose", "flop"], ignored)
    budget = Rows.of(
        connection, f"FROM _derived.mean_budget WHERE {among(runs)} ORDER BY list_position(?, run)", [runs]
    )
    return Answer(found, notes, {"budget": budget})
