"""`perfdb demo`: the bundled runs of twelve kernels, before and after four of them were repaired."""

import shlex
from pathlib import Path

from perfdb.commands.load import load
from perfdb.commands.roofline import roofline
from perfdb.commands.tree import tree_rows
from perfdb.files import PathLike
from perfdb.rows import Rows, as_frame
from perfdb.storage.location import Location

DATA = Path(__file__).parent.parent / "demo_data"


def demo_rows(output: PathLike = "roofline.html", *, db: Location = None) -> Rows:
    """Load the runs `naive` and `tuned`, write their roofline, and return their tree."""
    runs = load(sorted(DATA.glob("*.*")), db=db)
    roofline(runs, output=output, db=db)
    return tree_rows(runs, metric=["gpu_time_inclusive_s", "gips"], db=db)


demo = as_frame(demo_rows)


def suggestions(db: Location) -> list[str]:
    at = f" --db {shlex.quote(str(db))}" if db else ""
    commands = [
        "diagnose --run naive",
        "compare naive tuned",
        "report --run naive --run tuned -o report.html",
        'sql "SELECT run, kernel, gips, pct_of_roof, bound_by FROM instruction_roofline"',
    ]
    return ["", "Try next:", *(f"  perfdb {command}{at}" for command in commands)]
