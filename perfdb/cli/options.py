"""The options that several commands share, and printing in the format that one of them chooses."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from perfdb.errors import PerfdbError

if TYPE_CHECKING:
    from perfdb.rows import Rows

Db = Annotated[
    Path | None, Option("--db", metavar="PATH", help="The database. Default: $PERFDB_DB, else perfdb.duckdb.")
]
Format = Annotated[Literal["table", "csv", "json", "markdown"], Option("--format", help="How to print rows.")]
Runs = Annotated[list[str] | None, Option("--run", metavar="GLOB", help="Select runs by name. Repeatable.")]
Where = Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Select runs by metadata. Repeatable.")]
Region = Annotated[str | None, Option(metavar="GLOB", help="Only regions with this path or name, and those inside.")]
Fold = Annotated[bool, Option("--fold", help="Fold numbered ranges, such as 'Label 1' and 'Label 2', into one.")]
Private = Annotated[
    bool, Option("--private", help="Keep users, hosts, home paths and command lines in pages, charts and Markdown.")
]
RunName = Annotated[str | None, Option("--run", metavar="NAME", help="The run to put the files in.")]
Tags = Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Metadata for the run. Repeatable.")]
By = Annotated[Literal["kernel", "region"], Option(help="One result per kernel, or per region.")]
Chart = Annotated[Path, Option("--output", "-o", metavar="FILE", help="An .html, .svg, .png or .pdf file.")]


def write(text: str) -> None:
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # as after `| head`; Typer ends quietly
    except OSError as error:
        raise PerfdbError(f"cannot write the output: {error.strerror}") from error


def show(rows: "Rows", format: str, *, share: bool = False, db: Path | None = None) -> None:
    from perfdb.commands.privacy import for_sharing
    from perfdb.formatting import FORMATS

    if share and format == "markdown":
        rows = for_sharing(rows, db)
    write(FORMATS[format](rows))
