"""A query's result, without the cost of importing pandas."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ParamSpec

if TYPE_CHECKING:
    import pandas
    from duckdb import DuckDBPyConnection

P = ParamSpec("P")


@dataclass
class Rows:
    columns: list[str]
    rows: list[tuple[Any, ...]]

    @classmethod
    def of(cls, connection: DuckDBPyConnection, query: str, parameters: Sequence[object] = ()) -> Rows:
        result = connection.execute(query, parameters)
        return cls([column[0] for column in result.description], result.fetchall())

    def records(self) -> list[dict[str, Any]]:
        """A repeated column name gets a number, as in DuckDB's own output."""
        keys: dict[str, None] = {}
        for column in self.columns:
            candidates = (f"{column}_{number}" if number else column for number in itertools.count())
            keys[next(key for key in candidates if key not in keys)] = None
        return [dict(zip(keys, row, strict=True)) for row in self.rows]

    def pick(self, *columns: str) -> Rows:
        places = [self.columns.index(column) for column in columns]
        return Rows(list(columns), [tuple(row[place] for place in places) for row in self.rows])

    def without_empty_columns(self) -> Rows:
        filled = [name for at, name in enumerate(self.columns) if any(row[at] not in (None, []) for row in self.rows)]
        return self.pick(*filled) if self.rows else self


def as_frame(function: Callable[P, Rows]) -> Callable[P, pandas.DataFrame]:
    """The Python API's form of a function whose rows the CLI prints."""

    @functools.wraps(function)
    def framed(*args: P.args, **kwargs: P.kwargs) -> pandas.DataFrame:
        import pandas

        result = function(*args, **kwargs)
        return pandas.DataFrame(result.rows, columns=result.columns)

    return framed
