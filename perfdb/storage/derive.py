"""Runs the SQL steps that fill the derived tables of some runs."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from perfdb.errors import PerfdbError
from perfdb.storage import definitions

_CONTENTS = """
SELECT
    bool_or(role = 'report') AS report,
    bool_or(role = 'report' AND look > 1) AS second_look,
    bool_or(format IN ('cali', 'caliper-json')) AS caliper,
    bool_or(role = 'tree' AND format NOT IN ('cali', 'caliper-json')) AS timeline,
    report AND EXISTS (FROM _facts.metrics WHERE metric LIKE 'sm__ops_path_tensor%') AS tensor_counters
FROM loading
"""
_UNEQUAL_LOOKS = """
SELECT
    first.file, other.file, kernel_labels.kernel, kernel_names.labels[1], array_to_string(path, '/'),
    count(ordinal), count(other_ordinal)
FROM _derived.launch_pairs AS pairs
JOIN loading AS look ON pairs.other_file_id = look.file_id
JOIN loading AS owner ON (owner.run, owner.lane, owner.role, owner.look) = (look.run, look.lane, 'report', 1)
JOIN _facts.files AS first ON owner.file_id = first.file_id
JOIN _facts.files AS other ON look.file_id = other.file_id
JOIN _facts.kernel_names ON pairs.name_id = kernel_names.name_id
LEFT JOIN _derived.kernel_labels ON pairs.run = kernel_labels.run AND pairs.name_id = kernel_labels.name_id
GROUP BY ALL
HAVING count(ordinal) != count(other_ordinal)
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
    connection.execute("SET VARIABLE runs_to_derive = ?", [runs])
    contents = {"anything": True}
    scratch = []
    for step in definitions.steps():
        if not contents[step.needs]:
            continue
        if step.is_kept:
            connection.execute(f"INSERT INTO _derived.{step.name} {step.query}")
        else:
            connection.execute(f"CREATE TEMP TABLE {step.name} AS {step.query}")
            scratch.append(step.name)
        if step.name == "loading":
            found = connection.execute(_CONTENTS)
            contents |= zip((column[0] for column in found.description), found.fetchall()[0], strict=True)
        elif step.name == "launch_pairs":
            _refuse_unequal_looks(connection)
        elif step.name == "device_specs":
            _refuse_wrong_gpu(connection)
    connection.execute(";".join([*(f"DROP TABLE temp.{name}" for name in scratch), "RESET search_path"]))


def _refuse_unequal_looks(connection: DuckDBPyConnection) -> None:
    for first, other, kernel, label, region, count, other_count in connection.execute(
        _UNEQUAL_LOOKS
    ).fetchall():
        raise PerfdbError(
            f"{other} does not hold the same launches as {first} ({other_count} against {count} of "
            f"{kernel or label} in {region or 'no region'}); give each its own --run, "
            "add --ranks if they are ranks of one job, or --replace to keep only the new files"
        )


def _refuse_wrong_gpu(connection: DuckDBPyConnection) -> None:
    query = "SELECT file, capability, wrong_gpu FROM device_specs JOIN _facts.files USING (file_id)"
    for file, capability, gpu in connection.execute(f"{query} WHERE wrong_gpu IS NOT NULL").fetchall():
        raise PerfdbError(f"{file} is from compute capability {capability:.1f}, not a {gpu}; correct --gpu")
