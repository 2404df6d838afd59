"""`perfdb roofline`"""

from __future__ import annotations

from typing import TYPE_CHECKING

from perfdb import files, messages
from perfdb.charts import SUFFIXES
from perfdb.commands import ceilings
from perfdb.commands.arguments import Many, Pairs, choice, many
from perfdb.commands.privacy import read_redactor
from perfdb.commands.roofline_scene import LEVELS, MODELS, Request, read_scene
from perfdb.commands.selection import fold_numbered_ranges, select_runs
from perfdb.errors import PerfdbError, UsageError
from perfdb.files import PathLike
from perfdb.imports import importing_meanwhile
from perfdb.storage import database
from perfdb.storage.location import Location

if TYPE_CHECKING:
    import altair as alt


def roofline(
    run: Many = None,
    *,
    output: PathLike | None = None,
    where: Pairs = None,
    region: str | None = None,
    by: str = "kernel",
    level: Many = None,
    model: str | None = None,
    time: str = "ncu",
    together: bool = False,
    issued: bool = False,
    walls: bool = False,
    ceiling: Pairs = None,
    fold: bool = False,
    private: bool = False,
    db: Location = None,
) -> alt.VConcatChart:
    """The instruction or FLOP roofline of some runs, as an Altair chart, which is also written to `output`."""
    levels = [name for given in many(level) for name in given.lower().split(",") if name != "all"]
    request = Request(
        model=model and choice(model, "--model", MODELS),
        by=choice(by, "--by", ("kernel", "region")),
        time=choice(time, "--time", ("ncu", "calltree")),
        levels=tuple(choice(name, "--level", LEVELS) for name in levels),
        region=region,
        together=together,
        issued=issued,
        walls=walls,
    )
    if (issued or walls) and (model == "flop" or time == "calltree"):
        raise UsageError("--issued and --walls belong to the instruction roofline with --time ncu")
    if output:
        files.suffix_of(output, SUFFIXES)
    with importing_meanwhile("perfdb.charts.roofline"), database.reading(db) as connection:
        fold_numbered_ranges(connection, fold)
        runs = select_runs(connection, run, where, newest=True)
        ceilings.use_for_session(connection, runs, ceilings.roof_values(ceiling, "--ceiling"))
        scene, advice, _ = read_scene(connection, runs, request)
        scene = read_redactor(connection, runs, private=private)(scene)
    from perfdb.charts import output as chart_output
    from perfdb.charts.roofline import draw

    with chart_output.unchecked():
        chart = draw(scene) if scene.points else None
    for line in scene.notes + advice:
        messages.say(line)
    if chart is None:
        raise PerfdbError(f"nothing in {messages.listed(scene.runs)} can be plotted on this roofline")
    if output:
        chart_output.save(chart, output, scene.title)
    return chart
