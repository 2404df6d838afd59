"""Commands that show or export what the database holds."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from perfdb.cli.options import Db, Fold, Format, Private, Runs, Where, show, write
from perfdb.messages import printable


def runs(
    run: Runs = None,
    where: Where = None,
    all_keys: Annotated[bool, Option("--all", help="Show all metadata, not only what differs.")] = False,
    private: Private = False,
    format: Format = "table",
    db: Db = None,
) -> None:
    """List runs, with the metadata that differs.

    Example: perfdb runs --where variant=Base_CUDA
    """
    from perfdb.commands.runs import run_rows
    from perfdb.layouts import runs_text

    rows = run_rows(run, where=where, all_keys=all_keys, db=db)
    write(runs_text(rows, all_keys=all_keys)) if format == "table" else show(rows, format, share=not private, db=db)


def sql(
    query: Annotated[str | None, Argument(metavar="QUERY", help="DuckDB's SQL.")] = None,
    file: Annotated[Path | None, Option("--file", "-f", metavar="FILE", help="Read the SQL from a file.")] = None,
    format: Format = "table",
    db: Db = None,
) -> None:
    """Run SQL.

    Example: perfdb sql "SELECT kernel, gips, bound_by FROM instruction_roofline"
    """
    from perfdb.commands.sql import sql_csv, sql_rows

    if format == "csv":
        for piece in sql_csv(query, file, db):
            write(piece)
        return
    rows = sql_rows(query, file, db)
    if rows and rows.columns == ["explain_key", "explain_value"] and format == "table":
        write("".join(f"{printable(line)}\n" for _, plan in rows.rows for line in plan.splitlines()))
    elif rows:
        show(rows, format)


def describe(
    view: Annotated[str | None, Argument(metavar="VIEW", help="A view or macro.")] = None,
    format: Format = "table",
    db: Db = None,
) -> None:
    """List the views, or explain the columns of one.

    Example: perfdb describe instruction_roofline
    """
    from perfdb.commands.describe import description_rows
    from perfdb.layouts import wrapped_text

    rows = description_rows(view, db=db)
    write(wrapped_text(rows)) if format == "table" else show(rows, format)


def export(
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help="A .csv, .parquet or .json file; with --all, a folder."),
    ],
    view: Annotated[str | None, Argument(metavar="VIEW", help="A view, or a table of your own.")] = None,
    run: Runs = None,
    where: Where = None,
    wide: Annotated[bool, Option("--wide", help="Give each metric a column.")] = False,
    fold: Fold = False,
    everything: Annotated[bool, Option("--all", help="Every view, as Parquet partitioned by run.")] = False,
    db: Db = None,
) -> None:
    """Write a view to a file.

    Example: perfdb export kernel_metrics --wide -o metrics.csv
    """
    from perfdb.commands.export import export

    export(view, output, run=run, where=where, wide=wide, fold=fold, all=everything, db=db)
