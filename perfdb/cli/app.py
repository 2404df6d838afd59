"""Builds the command line from the functions in `commands/`."""

import importlib
import inspect
import re
import typing
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import perfdb
from perfdb.cli import printing
from perfdb.commands import options
from perfdb.commands.options import Cli
from perfdb.rows import Answer

# In the order in which `--help` lists them.
COMMANDS = (
    *("demo", "profile", "load", "runs", "diagnose", "source", "tree", "roofline", "compare", "stats", "trend"),
    *("report", "sql", "describe", "export", "ceilings", "remove"),
)
_Format = Annotated[Literal["table", "csv", "json", "markdown"], Cli("How to print rows.")]


def build(wanted: Collection[str] = COMMANDS) -> typer.Typer:
    """The other commands are only listed, which spares importing them."""
    app = typer.Typer(
        add_completion=not set(wanted) & set(COMMANDS) or len(wanted) > 1,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_main)
    for name in COMMANDS:
        source = Path(options.__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
        app.command(name, help=source.split('"""')[1])(_callback(name) if name in wanted else lambda: None)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"perfdb {perfdb.__version__}")
        raise typer.Exit


def _main(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """An embedded DuckDB database of GPU profiles. Start with `perfdb demo`."""


def _callback(name: str) -> Callable[..., None]:
    function = inspect.unwrap(getattr(importlib.import_module(f"perfdb.commands.{name}"), name))
    signature = inspect.signature(function)
    parameters = [one for one in signature.parameters.values() if typing.get_origin(one.annotation) is Annotated]
    shared = {"format": (_Format, "table"), "private": (options.Private, False)}
    for extra in shared if signature.return_annotation is Answer else ["format"] * (name == "sql"):
        parameters.append(
            inspect.Parameter(
                extra, inspect.Parameter.KEYWORD_ONLY, annotation=shared[extra][0], default=shared[extra][1]
            )
        )

    def callback(**given: Any) -> None:
        printing.run(name, function, given)

    callback.__signature__ = inspect.Signature([_for_typer(one) for one in parameters])  # type: ignore[attr-defined]
    callback.__annotations__ = {}
    return callback


def _run_names(context: typer.Context, incomplete: str) -> list[str]:
    from perfdb.storage import database

    try:
        with database.reading(context.params.get("db")) as connection:
            found = connection.execute(
                "SELECT run FROM _facts.runs WHERE run ^@ ? ORDER BY run", [incomplete]
            ).fetchall()
    except perfdb.PerfdbError:
        return []
    # A shell would split or expand any other name.
    return [name for (name,) in found if re.fullmatch(r"\w[\w./~+@-]*", name)]


def _for_typer(parameter: inspect.Parameter) -> inspect.Parameter:
    kind, cli = typing.get_args(parameter.annotation)
    if cli.kind or kind in (options.Many, options.Pairs):
        kind = cli.kind or list[str] | None
    elif kind in (options.PathLike, options.PathLike | None):
        kind = Path | None
    flags = cli.flags or [f"--{parameter.name.replace('_', '-')}"]
    declared = (
        typer.Argument(
            metavar=cli.metavar,
            help=cli.help,
            autocompletion=_run_names if parameter.name in ("a", "b", "run") else None,
        )
        if cli.flags == ()
        else typer.Option(
            *flags,
            metavar=cli.metavar,
            help=cli.help,
            autocompletion=_run_names if cli.metavar and parameter.name == "run" else None,
        )
    )
    default = parameter.default if cli.default is None else cli.default
    return parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=Annotated[kind, declared], default=default)
