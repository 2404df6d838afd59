"""Runs the SQL steps that fill the derived tables of some runs."""

from collections.abc import Sequence
from typing import Any

from duckdb import DuckDBPyConnection

from perfdb.errors import PerfdbError
from perfdb.rows import Rows
from perfdb.storage import definitions

_SLICE = 5000
_CONTENTS = """
SELECT
    bool_or(role = 'report') AS report,
    bool_or(role = 'report' AND look > 1) AS second_look,
    bool_or(format IN ('cali', 'caliper-json')) AS caliper,
    bool_or(role = 'tree' AND format NOT IN ('cali', 'caliper-json')) AS timeline,
    report AND EXISTS (FROM _facts.metrics WHERE metric LIKE 'sm__ops_path_tensor%') AS tensor_counters,
    (SELECT ifnull(max(ordinal), 0) FROM _facts.launches SEMI JOIN loading USING (file_id)) AS last_ordinal
FROM loading
"""
_UNEQUAL_LOOKS = """
SELECT
    first.file, other.file, kernel_labels.kernel, kernel_names.labels[1], _derived.region_of(path),
    count(ordinal), count(other_ordinal)
FROM _derived.launch_pairs AS pairs
JOIN loading AS look ON pairs.other_file_id = look.file_id
JOIN loading AS owner ON (owner.run, owner.lane, owner.role, owner.look) = (look.run, look.lane, 'report', 1)
JOIN _facts.files AS first ON owner.file_id = first.file_id
JOIN _facts.files AS other ON look.file_id = other.file_id
JOIN _facts.kernel_names ON pairs.name_id = kernel_names.name_id
LEFT JOIN _derived.kernel_labels ON pairs.run = kernel_labels.run AND pairs.name_id = kernel_labels.name_id
GROUP BY ALL
HAVING count(ordinal) != count(other_ordinal) OR bool_or(is_resized)
ORDER BY ALL
LIMIT 1
"""


def use_scratch(connection: DuckDBPyConnection) -> None:
    """Steps name a scratch table bare: a temporary one if its step ran, else its empty twin in _scratch."""
    connection.execute("SET search_path = 'main,_scratch'")


def forget(connection: DuckDBPyConnection, runs: Sequence[str]) -> None:
    for step in definitions.steps():
        if step.is_kept:
            connection.execute(f"DELETE FROM _derived.{step.name} WHERE list_contains(?, run)", [runs])


def derive(connection: DuckDBPyConnection, runs: Sequence[str]) -> None:
    connection.execute("SET search_path = '_scratch,main'")
    # Rows of the open transaction are missing from DuckDB's statistics, so joins run as the steps write them.
    ((disabled,),) = connection.execute("SELECT current_setting('disabled_optimizers')").fetchall()
    connection.execute("SET disabled_optimizers = ?", [f"join_order,build_side_probe_side,{disabled}".rstrip(",")])
    connection.execute("SET VARIABLE runs_to_derive = ?", [runs])
    contents: dict[str, Any] = {"anything": True}
    scratch = []
    for step in definitions.steps():
        if not contents[step.needs]:
            continue
        if step.is_kept:
            connection.execute(f"INSERT INTO _derived.{step.name} {step.query}")
        elif step.mode == "sliced":
            _run_in_slices(connection, step, contents["last_ordinal"])
        else:
            connection.execute(f"CREATE TEMP TABLE {step.name} AS {step.query}")
        scratch += [step.name] * (not step.is_kept)
        if step.name == "loading":
            contents |= Rows.of(connection, _CONTENTS).records()[0]
        elif step.name == "launch_pairs":
            _refuse_unequal_looks(connection)
        elif step.name == "device_specs":
            _refuse_wrong_gpu(connection)
    connection.execute(";".join([*(f"DROP TABLE temp.{name}" for name in scratch), "RESET search_path"]))
    connection.execute("SET disabled_optimizers = ?", [disabled])


def _run_in_slices(connection: DuckDBPyConnection, step: definitions.Step, last_ordinal: int) -> None:
    for first in range(0, last_ordinal + 1, _SLICE):
        connection.execute(f"SET VARIABLE first_ordinal = {first}; SET VARIABLE last_ordinal = {first + _SLICE - 1}")
        target = f"INSERT INTO temp.{step.name}" if first else f"CREATE TEMP TABLE {step.name} AS"
        connection.execute(f"{target} {step.query}")


def _refuse_unequal_looks(connection: DuckDBPyConnection) -> None:
    for first, other, kernel, label, region, count, other_count in connection.execute(_UNEQUAL_LOOKS).fetchall():
        difference = "another grid or block size" if count == other_count else f"{other_count} against {count}"
        raise PerfdbError(
            f"{other} does not hold the same launches as {first} ({difference} of "
            f"{kernel or label} in {region or 'no region'}); give each its own --run, "
            "add --ranks if they are ranks of one job, or --replace to keep only the new files"
        )


def _refuse_wrong_gpu(connection: DuckDBPyConnection) -> None:
    query = "SELECT file, capability, wrong_gpu FROM device_specs JOIN _facts.files USING (file_id)"
    for file, capability, gpu in connection.execute(f"{query} WHERE wrong_gpu IS NOT NULL").fetchall():
        raise PerfdbError(f"{file} is from compute capability {capability:.1f}, not a {gpu}; correct --gpu")
