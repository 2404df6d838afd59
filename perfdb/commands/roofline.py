"""Draw a roofline. Several runs are joined by arrows.

Example: perfdb roofline --run naive --run tuned --model flop -o roofline.pdf
"""

from dataclasses import replace
from typing import Annotated, Literal

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands import ceilings, gaps
from perfdb.commands.options import (
    OUTPUT,
    By,
    Cli,
    Db,
    Fold,
    Many,
    Pairs,
    PathLike,
    Private,
    Region,
    Runs,
    Where,
    choice,
    command,
    many,
)
from perfdb.commands.selection import among, redactor, selected, within
from perfdb.errors import PerfdbError, UsageError
from perfdb.present import files
from perfdb.present.charts import output as charts
from perfdb.present.charts.roofline import draw
from perfdb.present.charts.scene import Scene
from perfdb.present.charts.staging import LEVELS, Request, Stage
from perfdb.rows import Rows

_KERNELS = """
SELECT run, _derived.folded(counts.path) AS path, kernel, profiled_launches
FROM _derived.kernel_counts AS counts JOIN _derived.kernel_labels USING (run, name_id)
UNION ALL SELECT run, path, kernel, 1 FROM _derived.loop_sums
"""


@command(charts.as_altair)
def roofline(
    run: Runs = None,
    *,
    output: Annotated[PathLike | None, Cli(charts.HELP, "FILE", OUTPUT, "roofline.html")] = None,
    where: Where = None,
    region: Region = None,
    by: By = "kernel",
    level: Annotated[Many, Cli("The memory levels to show. Repeatable. Default: all.", "l1|l2|l3|dram")] = None,
    model: Annotated[
        Literal["instruction", "flop"] | None, Cli("Default: instruction; flop for a CPU or a trace.")
    ] = None,
    time: Annotated[Literal["ncu", "calltree"], Cli("Whose time the rates use.")] = "ncu",
    together: Annotated[bool, Cli("All levels in one plot, not a panel each.")] = False,
    issued: Annotated[bool, Cli("Mark each point's rate of issued instructions.")] = False,
    walls: Annotated[bool, Cli("Add the global and shared memory walls.")] = False,
    ceiling: Annotated[Pairs, Cli("Another roof for this chart, such as dram=25.9 (GTXN/s).", "ROOF=VALUE")] = None,
    fold: Fold = False,
    private: Private = False,
    db: Db = None,
) -> charts.Spec:
    """The instruction or FLOP roofline of some runs, as an Altair chart, which is also written to `output`."""
    levels = tuple(
        choice(name, "--level", LEVELS) for one in many(level) for name in one.lower().split(",") if name != "all"
    )
    if (issued or walls) and (model == "flop" or time == "calltree"):
        raise UsageError("--issued and --walls belong to the instruction roofline with --time ncu")
    if output:
        files.suffix_of(output, charts.SUFFIXES)
    with selected(db, run, where, fold=fold, newest=True) as (connection, runs):
        ceilings.use_for_session(connection, runs, ceilings.roof_values(ceiling, "--ceiling"))
        scene, advice, _ = read_scene(
            connection, runs, Request(model, by, time, levels, region, together, issued, walls)
        )
        scene = redactor(connection, runs, private=private)(scene)
    chart = draw(scene) if scene.points else None
    for line in scene.notes + advice:
        messages.say(line)
    if chart is None:
        raise PerfdbError(f"nothing in {messages.listed(scene.runs)} can be plotted on this roofline")
    if output:
        charts.save(chart, output, scene.title)
    return chart


def read_scene(connection: DuckDBPyConnection, runs: list[str], request: Request) -> tuple[Scene, list[str], Rows]:
    """The scene, advice for the terminal on collecting what it lacks, and the numbers behind it."""
    if request.model != "instruction" and request.by == "kernel" and _has_only_shapes(connection, runs):
        return _modelled_scene(connection, runs, request)
    name = request.model or (
        "flop" if connection.execute(f"FROM _derived.loop_sums WHERE {among(runs)}").fetchall() else "instruction"
    )
    chosen = f"{among(runs)} AND {within(request.region)}"
    view = f"region_{name}_roofline WHERE is_leaf AND" if request.by == "region" else f"{name}_roofline WHERE"
    queries = (
        f"{view} {chosen} ORDER BY duration_ns DESC, path",
        f"ceilings WHERE {among(runs)}",
        f"({_KERNELS}) WHERE {chosen}",
    )
    stage = Stage(runs, request, name, *(Rows.of(connection, f"FROM {query}") for query in queries))
    query = f"SELECT DISTINCT profiler FROM _derived.vendors WHERE {among(runs)} ORDER BY 1"
    scene, advice = stage.scene([name for (name,) in connection.execute(query).fetchall()]), []
    if stage.lacks_counts or name == "flop":
        ignored = [extra for extra in gaps.EXTRAS if not (request.walls if "intensity" in extra else request.issued)]
        advice += gaps.missing_metrics(connection, runs, [name], ignored)
    if not scene.roofs:
        query = f"SELECT run || ': ' || message FROM load_issues WHERE {among(runs)} AND issue = 'no_roofs'"
        advice += [message for (message,) in connection.execute(query).fetchall()]
    return scene, advice, stage.rows


def _has_only_shapes(connection: DuckDBPyConnection, runs: list[str]) -> bool:
    query = f"""
        SELECT EXISTS (FROM _derived.operator_sums WHERE {among(runs)} AND flops IS NOT NULL)
            AND NOT EXISTS (FROM _derived.first_reports WHERE {among(runs)})
    """
    return connection.execute(query).fetchall() == [(True,)]


def _modelled_scene(connection: DuckDBPyConnection, runs: list[str], request: Request) -> tuple[Scene, list[str], Rows]:
    queries = (
        f"_derived.operator_roofline WHERE {among(runs)} AND {within(request.region)} ORDER BY duration_ns DESC, path",
        f"ceilings WHERE {among(runs)}",
        f"({_KERNELS}) WHERE FALSE",
    )
    request = replace(request, levels=("dram",), time="ncu", issued=False, walls=False)
    stage = Stage(runs, request, "flop", *(Rows.of(connection, f"FROM {query}") for query in queries))
    scene = stage.scene([])
    scene.subtitle = ["PyTorch's operators: FLOPs and bytes modelled from their shapes, over the trace's times"]
    return scene, [], stage.rows
