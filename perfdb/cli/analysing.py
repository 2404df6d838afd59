"""Commands that look into a run."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from perfdb.cli.options import By, Chart, Db, Fold, Format, Private, Region, Runs, Where, show, write
from perfdb.messages import say


def tree(
    run: Runs = None,
    where: Where = None,
    metric: Annotated[
        list[str] | None, Option(metavar="NAME", help="A metric, or a column of a view. Repeatable.")
    ] = None,
    region: Region = None,
    depth: Annotated[int | None, Option(min=0, metavar="N", help="Show this many levels.")] = None,
    api: Annotated[bool, Option("--api", help="Show API calls too.")] = False,
    fold: Fold = False,
    private: Private = False,
    format: Format = "table",
    db: Db = None,
) -> None:
    """Print the call tree with any metrics, runs side by side.

    Example: perfdb tree --run naive --run tuned --metric gips --metric dram__sectors_read.sum
    """
    from perfdb.commands.tree import tree_rows
    from perfdb.layouts import tree_table

    rows = tree_rows(run, where=where, metric=metric, region=region, depth=depth, api=api, fold=fold, db=db)
    show(tree_table(rows) if format in ("table", "markdown") else rows, format, share=not private, db=db)
    if any(record["sampled"] for record in rows.records()):
        say("* sampled: not all launches were profiled, so Nsight Compute's counts are not totals")


def roofline(
    output: Chart = Path("roofline.html"),
    run: Runs = None,
    where: Where = None,
    region: Region = None,
    by: By = "kernel",
    level: Annotated[
        list[str] | None,
        Option(metavar="l1|l2|l3|dram", help="The memory levels to show. Repeatable. Default: all."),
    ] = None,
    model: Annotated[
        Literal["instruction", "flop"] | None, Option(help="Default: instruction; flop for a CPU.")
    ] = None,
    time: Annotated[Literal["ncu", "calltree"], Option(help="Whose time the rates use.")] = "ncu",
    together: Annotated[bool, Option("--together", help="All levels in one plot, not a panel each.")] = False,
    issued: Annotated[bool, Option("--issued", help="Mark each point's rate of issued instructions.")] = False,
    walls: Annotated[bool, Option("--walls", help="Add the global and shared memory walls.")] = False,
    ceiling: Annotated[
        list[str] | None, Option(metavar="ROOF=VALUE", help="Another roof for this chart, such as dram=25.9 (GTXN/s).")
    ] = None,
    fold: Fold = False,
    private: Private = False,
    db: Db = None,
) -> None:
    """Draw a roofline. Several runs are joined by arrows.

    Example: perfdb roofline --run naive --run tuned --model flop -o roofline.pdf
    """
    from perfdb.commands.roofline import roofline

    roofline(
        run,
        output=output,
        where=where,
        region=region,
        by=by,
        level=level,
        model=model,
        time=time,
        together=together,
        issued=issued,
        walls=walls,
        ceiling=ceiling,
        fold=fold,
        private=private,
        db=db,
    )


def diagnose(
    run: Runs = None,
    where: Where = None,
    region: Region = None,
    top: Annotated[int, Option(min=1, metavar="N", help="Show this many kernels of each run.")] = 6,
    fold: Fold = False,
    private: Private = False,
    format: Format = "table",
    db: Db = None,
) -> None:
    """Say what limits the kernels that could gain most, and what to do.

    Example: perfdb diagnose --run naive --top 10
    """
    from perfdb.commands.diagnose import diagnosis
    from perfdb.layouts import diagnosis_text

    rows, notes = diagnosis(run, where=where, region=region, top=top, fold=fold, db=db)
    write(diagnosis_text(rows)) if format == "table" else show(rows, format, share=not private, db=db)
    for note in notes:
        say(note)


def ceilings(
    run: Runs = None,
    where: Where = None,
    given: Annotated[
        list[str] | None,
        Option("--set", metavar="ROOF=VALUE", help="Store a roof, in the unit listed for it. Repeatable."),
    ] = None,
    reset: Annotated[bool, Option("--reset", help="Go back to the report's own roofs.")] = False,
    format: Format = "table",
    db: Db = None,
) -> None:
    """Show a run's roofs, or override them.

    Example: perfdb ceilings --run naive --set dram=93.5
    """
    from perfdb.commands.ceilings import ceiling_rows

    show(ceiling_rows(run, where=where, set=given, reset=reset, db=db), format)
