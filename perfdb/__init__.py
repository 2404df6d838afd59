"""An embedded DuckDB database of GPU profiles. Each command of the CLI is a function here."""

import importlib
from typing import TYPE_CHECKING

from perfdb.errors import PerfdbError

if TYPE_CHECKING:
    from perfdb.commands.ceilings import ceilings
    from perfdb.commands.compare import compare
    from perfdb.commands.demo import demo
    from perfdb.commands.describe import describe
    from perfdb.commands.diagnose import diagnose
    from perfdb.commands.export import export
    from perfdb.commands.load import load
    from perfdb.commands.profile import profile
    from perfdb.commands.remove import remove
    from perfdb.commands.report import report
    from perfdb.commands.roofline import roofline
    from perfdb.commands.runs import runs
    from perfdb.commands.source import source
    from perfdb.commands.sql import sql
    from perfdb.commands.stats import stats
    from perfdb.commands.tree import tree
    from perfdb.commands.trend import trend

__version__ = "0.2.0"
__all__ = [
    "PerfdbError",
    "ceilings",
    "compare",
    "demo",
    "describe",
    "diagnose",
    "export",
    "load",
    "profile",
    "remove",
    "report",
    "roofline",
    "runs",
    "source",
    "sql",
    "stats",
    "tree",
    "trend",
]


def __getattr__(name: str) -> object:
    """A function's module is imported on first use, so that each command pays only for what it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'perfdb' has no attribute {name!r}")
    return getattr(importlib.import_module(f"perfdb.commands.{name}"), name)


def __dir__() -> list[str]:
    return __all__
