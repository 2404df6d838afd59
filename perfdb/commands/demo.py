"""Load three bundled runs, print a tree and draw a roofline.

Example: perfdb demo
"""

import inspect
import shlex
from pathlib import Path
from typing import Annotated

from perfdb.commands.load import load
from perfdb.commands.options import OUTPUT, Cli, Db, PathLike, as_frame, command
from perfdb.commands.roofline import roofline
from perfdb.commands.tree import tree
from perfdb.rows import Answer

DATA = Path(__file__).parent.parent / "demo_data"
TIMELINE = DATA.with_name("demo_timeline") / "phases.sqlite"
_NEXT = (
    "diagnose --run phases",
    "diagnose --run naive",
    "compare naive tuned",
    "report --run naive --run tuned -o report.html",
    'sql "SELECT run, kernel, gips, pct_of_roof, bound_by FROM instruction_roofline"',
)


@command(as_frame)
def demo(
    output: Annotated[PathLike, Cli("The roofline to write.", "FILE", OUTPUT)] = "roofline.html", *, db: Db = None
) -> Answer:
    """Load the timeline `phases` and the runs `naive` and `tuned`; draw those two, and return their tree."""
    load(TIMELINE, db=db)
    runs = load(sorted(DATA.glob("*.*")), db=db)
    inspect.unwrap(roofline)(runs, output=output, db=db)
    answer: Answer = inspect.unwrap(tree)(runs, metric=["gpu_time_inclusive_s", "gips"], db=db)
    at = f" --db {shlex.quote(str(db))}" if db else ""
    answer.notes += ["", "Try next:", *(f"  perfdb {line}{at}" for line in _NEXT)]
    return answer
