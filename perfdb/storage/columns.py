"""Fetches a result as each column's distinct values and their places, without making an object of every cell."""

from array import array
from typing import Any

from arro3.compute import dictionary_encode, take
from arro3.core import Array, Table, dictionary_indices
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from perfdb.rows import Column

_HASHED_AS_THEY_ARE = ("varchar", "bigint", "integer", "double")


def columns_of(connection: DuckDBPyConnection, relation: DuckDBPyRelation) -> list[Column]:
    connection.execute("SET arrow_lossless_conversion = true")
    selected = []
    for place, kind in enumerate(relation.types, 1):
        text = f"#{place}::VARCHAR"
        is_text = "TIME ZONE" in str(kind) or kind.id == "variant"  # those need pytz, and this has no Arrow type
        selected.append(f"{text if is_text else f'#{place}'} AS value_{place}")
        selected.append(f"hash({f'#{place}' if kind.id in _HASHED_AS_THEY_ARE else text}) AS key_{place}")
    table = Table.from_arrow(relation.project(", ".join(selected))).combine_chunks()
    if not table.num_rows:
        return [Column([], []) for _ in relation.types]
    columns = []
    for values, keys in zip(table.columns[::2], table.columns[1::2], strict=True):
        places: Any = dictionary_indices(dictionary_encode(keys.chunks[0])).to_pylist()
        # Places are given in the order in which values first appear.
        rows = array("q", dict(zip(places, range(len(places)), strict=True)).values())
        distinct = Table.from_arrays([take(values.chunks[0], Array.from_buffer(memoryview(rows)))], names=["value"])
        columns.append(Column([value for (value,) in connection.from_arrow(distinct).fetchall()], places))
    return columns
