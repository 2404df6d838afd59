"""`perfdb diagnose`"""

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands import gaps
from perfdb.commands.arguments import Many, Pairs
from perfdb.commands.issues import brief_issues
from perfdb.commands.selection import among, fold_numbered_ranges, select_runs, within
from perfdb.errors import PerfdbError
from perfdb.rows import Rows, as_frame
from perfdb.storage import database
from perfdb.storage.location import Location


def diagnosis(
    run: Many = None,
    *,
    where: Pairs = None,
    region: str | None = None,
    top: int | None = None,
    fold: bool = False,
    db: Location = None,
) -> tuple[Rows, list[str]]:
    """The findings, and what the counters could not answer."""
    with database.reading(db) as connection:
        fold_numbered_ranges(connection, fold)
        runs = select_runs(connection, run, where, newest=True)
        found = read_findings(connection, runs, region)
        if not found.rows:
            raise PerfdbError(
                f"{messages.listed(runs)} has no profiled kernels{f' in {region}' if region else ''}; "
                "load a Nsight Compute report into the run, or choose another"
            )
        notes = open_questions(connection, runs, found)
    place = found.columns.index("kernel_rank")
    shown = [row for row in found.rows if top is None or row[place] <= top]
    if hidden := sum(record["kind"] == "class" and record["kernel_rank"] > (top or 1e9) for record in found.records()):
        notes.insert(0, f"{messages.counted(hidden, 'more kernel')}: raise --top, or query `findings`")
    return Rows(found.columns, shown), notes


@as_frame
def diagnose(
    run: Many = None,
    *,
    where: Pairs = None,
    region: str | None = None,
    top: int | None = None,
    fold: bool = False,
    db: Location = None,
) -> Rows:
    """The findings of the `top` kernels (all by default), those that could save most time first."""
    rows, notes = diagnosis(run, where=where, region=region, top=top, fold=fold, db=db)
    for note in notes:
        messages.say(note)
    return rows


def read_findings(connection: DuckDBPyConnection, runs: list[str], region: str | None = None) -> Rows:
    query = f"""
        SELECT * EXCLUDE (best), dense_rank() OVER (PARTITION BY run ORDER BY best) AS kernel_rank
        FROM (
            SELECT
                run, path, region, kernel, finding, kind, unit, rank, saving_ns, run_time_ns, pct_of_run, sampled,
                clock, evidence, advice,
                min(rank) OVER (PARTITION BY run, path, signature) AS best
            FROM findings
            WHERE {among(runs)} AND {within(region)}
        )
        ORDER BY list_position(?, run), kernel_rank, kind != 'class', rank
    """
    return Rows.of(connection, query, [runs])


def open_questions(connection: DuckDBPyConnection, runs: list[str], found: Rows) -> list[str]:
    notes = brief_issues(connection, runs, but=["missing_metrics"])
    undetermined = [record for record in found.records() if record["finding"] == "undetermined"]
    if undetermined:
        undetermined.sort(key=lambda record: -(record["run_time_ns"] or 0))
        names = list(dict.fromkeys(messages.shortened(record["kernel"], 40) for record in undetermined))
        notes.append(
            f"The counters cannot say what limits {messages.counted(len(undetermined), 'kernel')}, such as "
            f"{' and '.join(names[:2])}: without throughput and tensor counters, matrix products only look idle."
        )
    if any(record["sampled"] and record["clock"] == "ncu" for record in found.records()):
        notes.append("Only a sample was profiled and no call tree timed the rest: times and ranks are the sample's.")
    copies = f"""
        SELECT run, 100 * sum(gpu_time_s) FILTER (kind != 'kernel') / nullif(sum(gpu_time_s), 0) AS pct
        FROM _derived.nodes WHERE {among(runs)} GROUP BY run HAVING pct > 50 ORDER BY run
    """
    for run, pct in connection.execute(copies).fetchall():
        notes.append(f"{run}: {pct:.0f}% of the GPU time is in copies, not kernels; `perfdb tree` shows where.")
    unused = () if undetermined else ("tensor",)
    ignored = (
        "fp64",
        "fp32",
        "fp16",
        "l1_bytes",
        "l2_bytes",
        "dram_bytes",
        "global_intensity",
        "shared_intensity",
    )
    return notes + gaps.missing_metrics(connection, runs, ["instruction", "diagnose", "flop"], (*ignored, *unused))
