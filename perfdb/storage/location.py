"""Which database is meant. Apart from `database.py`, so that asking does not import DuckDB."""

import os
from pathlib import Path

Location = str | os.PathLike[str] | None


def locate(db: Location) -> Path:
    return Path(db or os.environ.get("PERFDB_DB") or "perfdb.duckdb").expanduser()
