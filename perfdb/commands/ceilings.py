"""Show a run's roofs, or override them.

Example: perfdb ceilings --run naive --set dram=93.5
"""

import math
import re
from typing import Annotated

from duckdb import DuckDBPyConnection

from perfdb import messages
from perfdb.commands.options import Cli, Db, Pairs, Runs, Where, as_frame, command, pairs
from perfdb.commands.selection import among, select_runs
from perfdb.errors import PerfdbError, UsageError
from perfdb.rows import Answer, Rows
from perfdb.storage import database
from perfdb.storage.location import locate

_ROOF = re.compile(
    r"issue|l1|l2|dram|fp(16|32|64)|mixed|tensor_(fp(4|6|8|16|32|64)|bf16|tf32|int[148])|(l[123]|dram)_bandwidth"
)


@command(as_frame)
def ceilings(
    run: Runs = None,
    *,
    where: Where = None,
    set: Annotated[Pairs, Cli("Store a roof, in the unit listed for it. Repeatable.", "ROOF=VALUE")] = None,
    reset: Annotated[bool, Cli("Forget the stored roofs.")] = False,
    for_model: Annotated[bool, Cli("Set or reset them for every run on this model of GPU, later ones too.")] = False,
    db: Db = None,
) -> Answer:
    """List the roofs of runs, after storing those in `set` or forgetting all that were stored."""
    given = roof_values(set, "--set")
    with database.changing(locate(db)) if given or reset else database.reading(db) as connection:
        runs = select_runs(connection, run, where, newest=True)
        if given or reset:
            _check(connection, runs, given)
            column, owners = ("device", _models(connection, runs)) if for_model else ("run", runs)
            levels = [roof.removesuffix("_bandwidth") for roof in given]
            connection.execute(
                f"DELETE FROM _facts.ceiling_overrides WHERE {column} IN ? AND (? OR roof IN ?::VARCHAR[])",
                [owners, reset, levels + [f"{level}_bandwidth" for level in levels]],
            )
            for roof, value in given.items():
                query = f"INSERT INTO _facts.ceiling_overrides ({column}, roof, value) SELECT unnest(?), ?, ?"
                connection.execute(query, [owners, roof, value])
        return Answer(Rows.of(connection, f"FROM ceilings WHERE {among(runs)} ORDER BY run, device, unit, value DESC"))


def use_for_session(connection: DuckDBPyConnection, runs: list[str], given: dict[str, float]) -> None:
    if given:
        _check(connection, runs, given)
        connection.execute("SET VARIABLE ceilings = map(?, ?)", [list(given), list(given.values())])


def _models(connection: DuckDBPyConnection, runs: list[str]) -> list[str]:
    models = [
        name
        for (name,) in connection.execute(
            f"SELECT DISTINCT device FROM _derived.devices WHERE {among(runs)}"
        ).fetchall()
    ]
    if len(models) != 1 or models[0] in (None, "CPU"):
        raise UsageError("--for-model needs runs on one known model of GPU; choose them with --run")
    return models


def _check(connection: DuckDBPyConnection, runs: list[str], given: dict[str, float]) -> None:
    """GB/s is 32 times GTXN/s, and data sheets give tera where these are giga."""
    if given and not connection.execute(f"FROM _derived.devices WHERE {among(runs)} LIMIT 1").fetchall():
        raise PerfdbError(f"{messages.listed(runs)} has no counters to set against a roof; load a report into it first")
    query = f"SELECT roof, unit, min(value), max(value) FROM ceilings WHERE {among(runs)} AND source != 'user'"
    for roof, unit, least, most in connection.execute(f"{query} GROUP BY ALL").fetchall():
        factor = 16 if unit == "GTXN/s" else 200
        if roof in given and not least / factor < given[roof] < most * factor:
            may_be_bytes = unit == "GTXN/s" and given[roof] > most
            cure = f"for GB/s give {roof}_bandwidth={given[roof]:g}" if may_be_bytes else "check its unit"
            raise UsageError(f"{roof} is in {unit}, and {given[roof]:g} is far from this device's {most:,.0f}; {cure}")


def roof_values(given: Pairs, option: str) -> dict[str, float]:
    values = {}
    for roof, text in pairs(given, option).items():
        if roof.lower() == "shared":
            raise UsageError("the shared roof is a quarter of L1's; give l1")
        if not _ROOF.fullmatch(roof.lower()):
            raise UsageError(
                f"{option} knows no roof {roof}; give issue (GIPS), l1, l2 or dram (GTXN/s), "
                "a level's _bandwidth (GB/s) or a precision such as fp64 (GFLOP/s)"
            )
        try:
            values[roof.lower()] = float(text)
        except ValueError:
            values[roof.lower()] = math.nan
        if not 1e-3 <= values[roof.lower()] <= 1e9:
            raise UsageError(f"{option} {roof} takes a positive number from 0.001 to 1e9, not {text}")
    if twice := [roof for roof in values if f"{roof}_bandwidth" in values]:
        raise UsageError(f"{twice[0]} and {twice[0]}_bandwidth are one roof in two units; give one")
    return values
