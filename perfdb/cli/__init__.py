"""The command line. A command parses its options, calls one library function and prints.

Commands import their function when they run, so that `--help` does not wait for DuckDB.
"""

import gc
import sys

from perfdb.errors import PerfdbError, UsageError
from perfdb.messages import say


def main() -> None:
    gc.disable()  # a command is short, and collecting during imports would be a tenth of it
    from perfdb.cli.app import app

    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="perfdb")
    except PerfdbError as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        say(f"error: {error}; check for free space and permissions")
        sys.exit(1)
    except MemoryError:
        say("error: out of memory; select fewer runs or metrics")
        sys.exit(1)
    finally:
        gc.freeze()  # nor is there any need to collect at exit
