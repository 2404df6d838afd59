"""A query's result, without the cost of importing pandas."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@dataclass
class Rows:
    columns: list[str]
    rows: list[tuple[Any, ...]]

    @classmethod
    def of(cls, connection: DuckDBPyConnection, query: str, parameters: Sequence[object] = ()) -> Rows:
        result = connection.execute(query, parameters)
        return cls([column[0] for column in result.description], result.fetchall())

    def keys(self) -> list[str]:
        """A repeated column name gets a number, as in DuckDB's own output."""
        keys: dict[str, None] = {}
        for column in self.columns:
            candidates = (f"{column}_{number}" if number else column for number in itertools.count())
            keys[next(key for key in candidates if key not in keys)] = None
        return list(keys)

    def records(self) -> list[dict[str, Any]]:
        keys = self.keys()
        return [dict(zip(keys, row, strict=True)) for row in self.rows]

    def pick(self, *columns: str) -> Rows:
        places = [self.columns.index(column) for column in columns]
        return Rows(list(columns), [tuple(row[place] for place in places) for row in self.rows])

    def without_empty_columns(self) -> Rows:
        filled = [name for at, name in enumerate(self.columns) if any(row[at] not in (None, []) for row in self.rows)]
        return self.pick(*filled) if self.rows else self


@dataclass
class Answer:
    """What a command found: its rows, other rows that its text shows, notes for stderr, and why it should fail."""

    rows: Rows
    notes: list[str] = field(default_factory=list)
    more: dict[str, Rows] = field(default_factory=dict)
    failure: str | None = None
