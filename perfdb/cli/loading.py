"""Commands that add and remove runs."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from perfdb.cli.options import Db, RunName, Tags, Where, write
from perfdb.messages import say


def demo(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The roofline to write.")] = Path(
        "roofline.html"
    ),
    db: Db = None,
) -> None:
    """Load two bundled runs, print a tree and draw a roofline.

    Example: perfdb demo
    """
    from perfdb.commands.demo import demo_rows, suggestions
    from perfdb.formatting import as_table
    from perfdb.layouts import tree_table

    write(as_table(tree_table(demo_rows(output, db=db))))
    for line in suggestions(db):
        say(line)


def load(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Profiles, or folders to search.")],
    run: RunName = None,
    tag: Tags = None,
    metrics: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Keep only these Nsight Compute metrics. Repeatable.")
    ] = None,
    gpu: Annotated[
        str | None, Option(metavar="NAME", help="The GPU, such as A100-80GB, for files that lack it.")
    ] = None,
    ranks: Annotated[bool, Option("--ranks", help="The files are the ranks of one job, and add up.")] = False,
    replace: Annotated[bool, Option("--replace", help="A rerun takes the place of the earlier run.")] = False,
    new: Annotated[bool, Option("--new", help="Never add to the run that has the name now.")] = False,
    partial: Annotated[
        bool, Option("--partial", help="Load the whole launches of a report that is cut short.")
    ] = False,
    db: Db = None,
) -> None:
    """Load profiles and join their launches to the call tree.

    Example: perfdb load run.cali run.ncu-rep --tag size=8M
    """
    from perfdb.commands.load import load

    load(
        *paths,
        run=run,
        tag=tag,
        metrics=metrics,
        gpu=gpu,
        ranks=ranks,
        replace=replace,
        new=new,
        partial=partial,
        db=db,
    )


def profile(
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", help="The program and its arguments.")],
    run: RunName = None,
    tag: Tags = None,
    purpose: Annotated[
        Literal["instruction", "flop", "diagnose"] | None,
        Option("--for", help="Collect only for one roofline, or the diagnosis. Default: for all."),
    ] = None,
    calltree: Annotated[
        Literal["auto", "caliper", "nsys", "none"], Option(help="The tool for the call-tree pass.")
    ] = "auto",
    launcher: Annotated[str | None, Option(metavar="TEXT", help="What starts each pass, such as 'srun -n1'.")] = None,
    ncu_args: Annotated[str | None, Option(metavar="TEXT", help="More options for ncu.")] = None,
    all_launches: Annotated[
        bool, Option("--all-launches", help="Profile every launch, not the first three of each kernel.")
    ] = False,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where the raw files are kept.")] = Path(
        "perfdb-profiles"
    ),
    dry_run: Annotated[bool, Option("--dry-run", help="Print a script for a batch job; needs no GPU.")] = False,
    db: Db = None,
) -> None:
    """Profile a program, load the result and diagnose it.

    Example: perfdb profile --run baseline -- ./app input.dat
    """
    from perfdb.cli.analysing import diagnose
    from perfdb.commands.profile import profile

    result = profile(
        command,
        run=run,
        tag=tag,
        purpose=purpose,
        calltree=calltree,
        launcher=launcher,
        ncu_args=ncu_args,
        all_launches=all_launches,
        output=output,
        dry_run=dry_run,
        db=db,
    )
    if dry_run:
        write(result)
    else:
        diagnose([result], db=db)


def remove(
    run: Annotated[list[str] | None, Argument(metavar="RUN...", help="Names or globs.")] = None,
    where: Where = None,
    db: Db = None,
) -> None:
    """Delete runs.

    Example: perfdb remove 'nightly/2026-*'
    """
    from perfdb.commands.remove import remove

    remove(run, where=where, db=db)
