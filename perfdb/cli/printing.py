"""Runs a command and prints its result."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

import typer

from perfdb.errors import PerfdbError
from perfdb.messages import say
from perfdb.rows import Answer


def run(name: str, function: Callable[..., Any], given: dict[str, Any]) -> None:
    form, private = given.pop("format", "table"), given.get("private", False)
    if name == "sql":
        from perfdb.commands.sql import sql_text

        for piece in sql_text(form=form, **given):
            _write(piece)
        return
    parameters = inspect.signature(function).parameters
    result = function(*given.pop("paths", ()), **{key: value for key, value in given.items() if key in parameters})
    if isinstance(result, Answer):
        _print(name, result, form, given, private=private)
    elif name == "profile" and given["dry_run"]:
        _write(result)
    elif name == "profile":
        from perfdb.commands.diagnose import SHOWN, diagnose

        _print("diagnose", inspect.unwrap(diagnose)(result, top=SHOWN, db=given["db"]), form, {}, private=False)


def _print(name: str, answer: Answer, form: str, given: dict[str, Any], *, private: bool) -> None:
    from perfdb.commands.selection import for_sharing
    from perfdb.present import layouts

    if form == "markdown" and not private:
        answer = for_sharing(answer, given["db"])
    _write(layouts.render(name, answer, form, given))
    for line in answer.notes + [answer.failure] * bool(answer.failure):
        say(str(line))
    if answer.failure:
        raise typer.Exit(1)


def _write(text: str) -> None:
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # as after `| head`; Typer ends quietly
    except OSError as error:
        raise PerfdbError(f"cannot write the output: {error.strerror}") from error
