"""Commands over several runs."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from perfdb.cli.options import By, Chart, Db, Fold, Format, Private, Region, Runs, Where, show, write
from perfdb.messages import say

Side = Annotated[str, Argument(help="A run, a glob, or KEY=VALUE[,KEY=VALUE].")]
Metric = Annotated[str, Argument(metavar="METRIC", help="A metric, or a column of a view.")]


def compare(
    a: Side,
    b: Side,
    by: Annotated[
        Literal["kernel", "region"] | None,
        Option(help="Default: by region, or by kernel if there are no regions."),
    ] = None,
    time: Annotated[
        Literal["ncu", "calltree", "cpu"] | None,
        Option(help="The clock. Default: the call tree's, if both have one."),
    ] = None,
    region: Region = None,
    check: Annotated[bool, Option("--check", help="Exit with 1 if B is slower, or is not the whole of A.")] = False,
    threshold: Annotated[float, Option(min=0, metavar="PCT", help="A change is more than this many percent,")] = 5,
    floor: Annotated[float, Option(min=0, metavar="US", help="and more than this many microseconds a launch.")] = 1,
    accept: Annotated[
        list[str] | None, Option(metavar="REASON", help="Pass in spite of this, such as vanished. Repeatable.")
    ] = None,
    private: Private = False,
    fold: Fold = False,
    format: Format = "table",
    db: Db = None,
) -> None:
    """Compare B with A, and say what explains each change.

    Example: perfdb compare 'main/*' candidate --check --format markdown
    """
    from perfdb.commands.compare import comparison
    from perfdb.layouts import comparison_markdown, comparison_text

    private = private or format != "markdown"
    result = comparison(
        a,
        b,
        by=by,
        time=time,
        region=region,
        threshold=threshold,
        floor=floor,
        accept=accept,
        fold=fold,
        private=private,
        db=db,
    )
    if format == "markdown":
        write(comparison_markdown(result))
    else:
        write(comparison_text(result)) if format == "table" else show(result.rows, format)
        for line in result.notes:
            say(line)
    if check and result.failure:
        say(f"check failed: {result.failure}")
        raise Exit(1)


def stats(
    metric: Metric,
    key: Annotated[list[str] | None, Option(metavar="NAME", help="Group runs by this metadata. Repeatable.")] = None,
    by: By = "region",
    run: Runs = None,
    where: Where = None,
    region: Region = None,
    fold: Fold = False,
    format: Format = "table",
    private: Private = False,
    db: Db = None,
) -> None:
    """Count, mean, spread and median of a metric over runs.

    Example: perfdb stats gpu_time_s --key variant
    """
    from perfdb.commands.stats import stat_rows
    from perfdb.layouts import stats_table

    rows = stat_rows(metric, key=key, by=by, run=run, where=where, region=region, fold=fold, db=db)
    show(stats_table(rows, metric) if format == "table" else rows, format, share=not private, db=db)


def trend(
    metric: Metric,
    against: Annotated[str, Option(metavar="KEY", help="Metadata for the x axis, or loaded_at.")] = "loaded_at",
    output: Chart = Path("trend.html"),
    key: Annotated[str | None, Option(metavar="NAME", help="A line for each value of this metadata.")] = None,
    by: By = "region",
    run: Runs = None,
    where: Where = None,
    region: Region = None,
    fold: Fold = False,
    private: Private = False,
    db: Db = None,
) -> None:
    """Chart a metric against problem size, ranks, date or other metadata.

    Example: perfdb trend gpu_time_s --against ProblemSizeRunParam --key variant -o scaling.svg
    """
    from perfdb.commands.trend import trend

    trend(
        metric,
        against,
        output=output,
        key=key,
        by=by,
        run=run,
        where=where,
        region=region,
        fold=fold,
        private=private,
        db=db,
    )


def report(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="An .html file.")] = Path("report.html"),
    run: Runs = None,
    where: Where = None,
    fold: Fold = False,
    private: Private = False,
    db: Db = None,
) -> None:
    """Write one offline page: tree, rooflines, findings and comparison.

    Example: perfdb report --run naive --run tuned -o report.html
    """
    from perfdb.commands.report import report

    report(run, output=output, where=where, fold=fold, private=private, db=db)
