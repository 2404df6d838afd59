"""`perfdb ceilings`: show a run's roofs, or put others in their place."""

import math
import re

from duckdb import DuckDBPyConnection

from perfdb.commands.arguments import Many, Pairs, pairs
from perfdb.commands.selection import among, select_runs
from perfdb.errors import UsageError
from perfdb.rows import Rows, as_frame
from perfdb.storage import database
from perfdb.storage.location import Location, locate

_ROOF = re.compile(r"issue|l1|l2|dram|fp(16|32|64)|mixed|tensor_(fp(4|8|16|64)|bf16|tf32)|(l[123]|dram)_bandwidth")


def ceiling_rows(
    run: Many = None, *, where: Pairs = None, set: Pairs = None, reset: bool = False, db: Location = None
) -> Rows:
    """List the roofs of runs, after storing those in `set` as overrides or forgetting all overrides."""
    given = roof_values(set, "--set")
    with database.changing(locate(db)) if given or reset else database.reading(db) as connection:
        runs = select_runs(connection, run, where, newest=True)
        if given or reset:
            _refuse_wrong_units(connection, runs, given)
            query = f"DELETE FROM _facts.ceiling_overrides WHERE {among(runs)} AND (? OR list_contains(?, roof))"
            levels = [roof.removesuffix("_bandwidth") for roof in given]
            connection.execute(query, [reset, levels + [f"{level}_bandwidth" for level in levels]])
            for roof, value in given.items():
                connection.execute("INSERT INTO _facts.ceiling_overrides SELECT unnest(?), ?, ?", [runs, roof, value])
        return Rows.of(connection, f"FROM ceilings WHERE {among(runs)} ORDER BY run, device, unit, value DESC")


ceilings = as_frame(ceiling_rows)


def use_for_session(connection: DuckDBPyConnection, runs: list[str], given: dict[str, float]) -> None:
    if given:
        _refuse_wrong_units(connection, runs, given)
        connection.execute("SET VARIABLE ceilings = map(?, ?)", [list(given), list(given.values())])


def _refuse_wrong_units(connection: DuckDBPyConnection, runs: list[str], given: dict[str, float]) -> None:
    """GB/s is 32 times GTXN/s, and data sheets give tera where these are giga."""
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
