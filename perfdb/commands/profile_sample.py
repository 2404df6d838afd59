"""Chooses the launches to profile, from a cheap record of them all."""

import contextlib
import io
import tempfile
from collections import Counter
from pathlib import Path

from perfdb.commands.load import load
from perfdb.commands.options import Db
from perfdb.storage import database

_ROUNDS = 3
_QUERY = """
    SELECT by_kernel, by_size, place, at_place FROM _derived.invocations
    WHERE rank IS NOT DISTINCT FROM (SELECT min(rank) FROM _derived.invocations)
    ORDER BY place_ns DESC, place, at_place
"""
Launch = tuple[int, int, int, int]


def launches_in(path: Path) -> list[Launch]:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        load(path, db=Path(folder, "launches.duckdb"))
        with database.reading(Path(folder, "launches.duckdb")) as connection:
            return connection.execute(_QUERY).fetchall()


def worth_lines(db: Db, run: str, most: int) -> dict[int, str]:
    """The names of the user's own kernels that could gain most, by their place."""
    query = """
        SELECT hash(fold_numbers(path), signature), _derived.function_name(signature) FROM findings
        WHERE run = ? AND kernel IS NOT NULL AND library IS NULL AND advice IS NOT NULL
        GROUP BY ALL ORDER BY min(kernel_rank) LIMIT ?
    """
    with database.reading(db) as connection:
        return {place: name for place, name in connection.execute(query, [run, most]).fetchall() if name}


def invocations(launches: list[Launch], budget: int) -> list[int]:
    """The numbers to ask for. A number applies to every kernel, under whichever way this ncu counts.

    Each kernel and region gets one launch, the longest first, before any gets another.
    """
    costs = [Counter(launch[way] for launch in launches) for way in (0, 1)]
    chosen: set[int] = set()
    spent = [0, 0]
    for *numbers, _, _ in sorted((launch for launch in launches if launch[3] <= _ROUNDS), key=lambda launch: launch[3]):
        total = [
            so_far + sum(cost[n] for n in set(numbers) - chosen) for so_far, cost in zip(spent, costs, strict=True)
        ]
        if max(total) <= budget:
            chosen.update(numbers)
            spent = total
    return sorted(chosen) or [1]
