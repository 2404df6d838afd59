"""The commands, in the order in which `--help` lists them."""

from typing import Annotated

import typer

from perfdb import __version__
from perfdb.cli import analysing, comparing, loading, querying

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"perfdb {__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """An embedded DuckDB database of GPU profiles. Start with `perfdb demo`."""


for command in (
    loading.demo,
    loading.profile,
    loading.load,
    querying.runs,
    analysing.tree,
    analysing.roofline,
    analysing.diagnose,
    comparing.compare,
    comparing.stats,
    comparing.trend,
    comparing.report,
    querying.sql,
    querying.describe,
    querying.export,
    analysing.ceilings,
    loading.remove,
):
    app.command()(command)
