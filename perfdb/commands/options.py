"""How a function's parameters become a command's options, and those that several commands share."""

from __future__ import annotations

import functools
import inspect
import os
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, ParamSpec, TypeVar

from perfdb import messages
from perfdb.errors import PerfdbError, UsageError
from perfdb.rows import Answer

if TYPE_CHECKING:
    import pandas

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")
Many = str | Iterable[str] | None
Pairs = str | Iterable[str] | Mapping[str, object] | None
PathLike = str | os.PathLike[str]


class Cli(NamedTuple):
    """A parameter without this is for Python only. `flags` of `()` make it an argument."""

    help: str
    metavar: str | None = None
    flags: tuple[str, ...] | None = None
    default: object = None  # where the command line's differs from Python's
    kind: object = None  # its type there, where that does not follow from Python's


OUTPUT = ("--output", "-o")
Db = Annotated[PathLike | None, Cli("The database. Default: $PERFDB_DB, else perfdb.duckdb.", "PATH")]
Runs = Annotated[Many, Cli("Select runs by name. Repeatable.", "GLOB")]
Where = Annotated[Pairs, Cli("Select runs by metadata. Repeatable.", "KEY=VALUE")]
Region = Annotated[str | None, Cli("Only regions with this path or name, and those inside.", "GLOB")]
Ranks = Annotated[Many, Cli("Show this rank by itself, or `all` of them. Repeatable.", "N")]
Fold = Annotated[bool, Cli("Fold numbered ranges, such as 'Label 1' and 'Label 2', into one.")]
Private = Annotated[bool, Cli("Keep users, hosts, home paths and command lines in pages, charts and Markdown.")]
RunName = Annotated[str | None, Cli("The run to put the files in.", "NAME")]
Tags = Annotated[Pairs, Cli("Metadata for the run. Repeatable.", "KEY=VALUE")]
By = Annotated[Literal["kernel", "region"], Cli("One result per kernel, or per region.")]
Metric = Annotated[str, Cli("A metric, or a column of a view.", "METRIC", ())]


def command(for_python: Callable[[R], T]) -> Callable[[Callable[P, R]], Callable[P, T]]:
    """The command line calls the function as it is written; Python's callers get `for_python` of its result."""

    def decorate(function: Callable[P, R]) -> Callable[P, T]:
        @functools.wraps(function)
        def wrapped(*args: P.args, **kwargs: P.kwargs) -> T:
            signature = inspect.signature(function)
            for name, value in signature.bind(*args, **kwargs).arguments.items():
                _check_choice(name, value, signature.parameters[name].annotation)
            return for_python(function(*args, **kwargs))

        return wrapped

    return decorate


def as_is(result: T) -> T:
    return result


def as_frame(answer: Answer) -> pandas.DataFrame:
    import pandas

    for note in answer.notes:
        messages.say(note)
    if answer.failure:
        raise PerfdbError(answer.failure)
    return pandas.DataFrame(answer.rows.rows, columns=answer.rows.columns)


def _check_choice(name: str, value: object, annotation: Any) -> None:
    if typing.get_origin(annotation) is Literal and value is not None:
        choice(str(value), name, typing.get_args(annotation))
    for inner in typing.get_args(annotation):
        _check_choice(name, value, inner)


def choice(given: str, option: str, choices: Iterable[str]) -> str:
    if given not in choices:
        raise UsageError(f"{option} takes {', '.join(choices)}; not {given}")
    return given


def many(given: Many) -> list[str]:
    return [str(given)] if isinstance(given, str | int) else list(map(str, given or []))


def pairs(given: Pairs, option: str) -> dict[str, str]:
    if isinstance(given, Mapping):
        return {key: str(value) for key, value in given.items()}
    split = [pair.partition("=") for pair in many(given)]
    for key, equals, value in split:
        if not key or not equals:
            raise UsageError(f"{option} takes KEY=VALUE, not {key}{equals}{value}")
    return {key: value for key, _, value in split}
