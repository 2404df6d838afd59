"""The command line: it parses options, calls one function of `commands/`, and prints."""

import gc
import os
import sys

from perfdb.errors import PerfdbError, UsageError
from perfdb.messages import say


def main() -> None:
    gc.disable()  # a command is short, and collecting during imports would be a tenth of it
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    status = run_command(sys.argv[1:])
    gc.freeze()  # nor is there any need to collect at exit
    sys.exit(status)


def run_command(words: list[str]) -> int | str | None:
    """Returns the exit status."""
    from perfdb.cli.app import COMMANDS, build

    try:
        build(COMMANDS if "_PERFDB_COMPLETE" in os.environ else words[:1])(words, prog_name="perfdb")
    except SystemExit as ended:
        return ended.code
    except PerfdbError as error:
        say(f"error: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        say(f"error: {error}; check for free space and permissions")
    except MemoryError:
        say("error: out of memory; select fewer runs or metrics")
    return 1
