"""Write a view to a file.

Example: perfdb export kernel_metrics --wide -o metrics.csv
"""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import duckdb
import xxhash
from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands.options import OUTPUT, Cli, Db, Fold, PathLike, Runs, Where, as_is, command
from perfdb.commands.selection import among, fold_numbered_ranges, select_runs
from perfdb.errors import PerfdbError, UsageError
from perfdb.present import files
from perfdb.present.csv_cells import csv_cells
from perfdb.storage import database, definitions
from perfdb.storage.quoting import identifier, literal, literals

_FORMATS = {
    ".csv": "FORMAT csv",
    ".parquet": "FORMAT parquet, COMPRESSION zstd",
    ".json": "FORMAT json, ARRAY true",
}
_PER_METRIC = {"metric", "value", "text", "unit", "merged_by", "min_value", "max_value", "measured_launches"}
_RUNS_PER_COPY = 20
_LONGEST_FILE_NAME = 255


@command(as_is)
def export(
    view: Annotated[str | None, Cli("A view, or a table of your own.", "VIEW", ())] = None,
    output: Annotated[
        PathLike | None, Cli("A .csv, .parquet or .json file; with --all, a folder.", "FILE", OUTPUT)
    ] = None,
    *,
    run: Runs = None,
    where: Where = None,
    wide: Annotated[bool, Cli("Give each metric a column.")] = False,
    fold: Fold = False,
    all: Annotated[bool, Cli("Every view, as Parquet partitioned by run.")] = False,
    db: Db = None,
) -> Path:
    """Write a view as CSV, Parquet or JSON, by suffix. With `all`, write every view as Parquet into a folder."""
    if output is None or (view is None) != all or (all and wide):
        raise UsageError("give a view and -o FILE, or --all and -o FOLDER")
    suffix = None if all else files.suffix_of(output, _FORMATS)
    with database.reading(db) as connection:
        fold_numbered_ranges(connection, fold)
        if view is None or suffix is None:
            _export_all(connection, select_runs(connection, run, where), Path(output).expanduser())
        else:
            runs = select_runs(connection, run, where) if run or where else None
            _export_view(connection, view, runs, output, suffix, wide=wide)
    return Path(output)


def _export_view(
    connection: DuckDBPyConnection,
    view: str,
    runs: list[str] | None,
    output: PathLike,
    suffix: str,
    *,
    wide: bool,
) -> None:
    try:
        columns = connection.sql(f"FROM main.{identifier(view)}").columns
    except duckdb.CatalogException as error:
        raise PerfdbError(f"there is no view {view}; `perfdb describe` lists them") from error
    if runs and "run" not in columns:
        raise UsageError(f"{view} has no column `run` to select by")
    query = f"FROM main.{identifier(view)} WHERE {among(runs) if runs else 'TRUE'}"
    if wide:
        query = _widened(connection, view, query, columns)
    keys = [key for key in ("run", "launch_id", "node_id", "path", "start_ns", "kernel") if key in columns]
    query += f" ORDER BY {', '.join(keys)}" if keys and (wide or view != "launch_metrics") else ""
    if suffix == ".csv":
        query = f"SELECT {csv_cells(connection.sql(query))} FROM ({query})"
    with files.replacing(output) as draft:
        ((count,),) = connection.execute(f"COPY ({query}) TO {literal(str(draft))} ({_FORMATS[suffix]})").fetchall()
    messages.say(f"Wrote {messages.counted(count, 'row')} to {output}")


def _widened(connection: DuckDBPyConnection, view: str, query: str, columns: list[str]) -> str:
    name = "key" if "key" in columns else "metric"
    if name not in columns or "value" not in columns:
        raise UsageError(f"--wide needs a view with a row per metric, such as kernel_metrics; {view} is wide already")
    keys = ", ".join(identifier(column) for column in columns if column not in _PER_METRIC and column != name)
    pivots = " UNION ALL BY NAME ".join(
        f"(PIVOT (FROM ({query}) WHERE {rows}) ON {name} USING any_value({cell}) GROUP BY {keys})"
        for cell, rows in (("value", "value IS NOT NULL"), ("text", "value IS NULL AND text IS NOT NULL"))
        if cell in columns
    )
    merged = f"SELECT {keys}, any_value(COLUMNS(* EXCLUDE ({keys}))) FROM ({pivots}) GROUP BY {keys}"
    connection.execute(f"CREATE TEMP TABLE wide AS {merged if 'text' in columns else pivots}")
    return "FROM temp.wide"


def _export_all(connection: DuckDBPyConnection, runs: list[str], folder: Path) -> None:
    """Each `VIEW/run=NAME/` is swapped in whole, so that exporting new runs adds to an earlier export."""
    names = [one.name for one in definitions.public() if one.kind == "VIEW"]
    views = {name: connection.view(name).columns for name in ["run_columns", *names]}
    draft = folder / f".draft-{os.urandom(4).hex()}"
    parquet = _FORMATS[".parquet"]
    try:
        with messages.progress("Exporting", len(views)) as advance:
            for view, columns in views.items():
                (folder / view).mkdir(parents=True, exist_ok=True)
                draft.mkdir(exist_ok=True)
                if "run" not in columns or columns == ["run"]:
                    connection.execute(f"COPY {view} TO {literal(str(draft / 'data_0.parquet'))} ({parquet})")
                    (draft / "data_0.parquet").replace(folder / view / "data_0.parquet")
                    continue
                for first in range(0, len(runs), _RUNS_PER_COPY):  # DuckDB buffers each open partition
                    some = runs[first : first + _RUNS_PER_COPY]
                    number = f"list_position({literals(some)}, run)"
                    query = f"SELECT * REPLACE ({number} AS run) FROM {view} WHERE {among(some)}"
                    connection.execute(f"COPY ({query}) TO {literal(str(draft))} ({parquet}, PARTITION_BY (run))")
                    _move_in(draft, folder / view, some)
                advance(1)
    except OSError as error:
        raise PerfdbError(f"cannot write into {folder}: {error.strerror}; choose another folder") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    messages.say(f"Wrote {len(views)} views of {messages.counted(len(runs), 'run')} to {folder}")


def _move_in(draft: Path, target: Path, runs: Sequence[str]) -> None:
    """The earlier partitions of `runs` go, even where the view now has no rows to put in their place."""
    for number, run in enumerate(runs, 1):
        partition = target / _partition_name(run)
        if partition.exists():
            shutil.rmtree(partition)
        if (draft / f"run={number}").exists():
            (draft / f"run={number}").replace(partition)


def _partition_name(run: str) -> str:
    """Percent-encoding takes nine bytes for one Chinese character, so a long name has only its ASCII encoded."""
    plain = "".join(quote(character, safe="") if character.isascii() else character for character in run)
    for name in (f"run={quote(run, safe='')}", f"run={plain}"):
        if len(name.encode()) <= _LONGEST_FILE_NAME:
            return name
    return f"run={quote(run[:18], safe='')}~{xxhash.xxh64_hexdigest(run.encode())}"
