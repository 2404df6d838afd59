"""Copies parsed profiles into the fact tables, through Arrow and without going row by row."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from arro3.core import Array, DataType, RecordBatch, Table
from duckdb import DuckDBPyConnection

from perfdb.loaders import shapes
from perfdb.loaders.profile import Columns, Profile, Series

_VALUES_PER_INSERT = 2_000_000
_DICTIONARIES = (shapes.Texts, shapes.Metrics, shapes.KernelNames)
# The parts of one file can each have found the same row. Only the first file of an insert can have earlier ones.
_WITH_REPEATS = (shapes.Paths, shapes.DeviceAttributes, shapes.StackRanges, shapes.Metadata)
_ARROW_TYPES: dict[object, Any] = {
    int: DataType.int64(),
    float: DataType.float64(),
    str: DataType.string(),
    bool: DataType.bool(),
}
_ARROW_TYPES |= {kind | None: _ARROW_TYPES[kind] for kind in (int, float, str)}
_ARROW_TYPES[shapes.Names] = DataType.string()  # as JSON


def table_of(shape: type) -> str:
    return "".join(f"_{c.lower()}" if c.isupper() else c for c in shape.__name__).lstrip("_")


def insert(
    connection: DuckDBPyConnection, files: Mapping[int, Iterable[Profile]], advance: Callable[[float], object] = float
) -> None:
    """`files` are the parts of each file, by its id. Small parts share their statements. `advance` counts cells."""
    parts: list[tuple[int, Profile]] = []
    cells = 0
    for file_id, profiles in files.items():
        for profile in profiles:
            parts.append((file_id, profile))
            cells += profile.cells
            if cells > _VALUES_PER_INSERT:
                _insert_parts(connection, parts)
                advance(cells)
                parts, cells = [], 0
    _insert_parts(connection, parts)


def _insert_parts(connection: DuckDBPyConnection, parts: Sequence[tuple[int, Profile]]) -> None:
    batches: dict[Any, list[RecordBatch]] = defaultdict(list)
    for file_id, profile in parts:
        for shape, chunks in profile.tables.items():
            batches[shape] += [record_batch(shape, file_id, chunk) for chunk in chunks]
    for shape, of_shape in batches.items():
        _run(connection, _statement(shape), Table.from_batches(of_shape))
    for has_text in (False, True):
        series = [
            (file_id, series)
            for file_id, profile in parts
            for series in profile.series
            if (series.text_ids is not None) == has_text
        ]
        text_id = "nullif(text_id, 0)" if has_text else "NULL"
        statement = (
            "INSERT INTO _facts.metric_values"
            f" SELECT file_id, metric_id, ordinal, CASE WHEN isfinite(value) THEN value END, {text_id} FROM staged"
        )
        for table in _value_tables(series):
            _run(connection, statement, table)


class _Loan:
    """DuckDB keeps what was registered until the transaction ends. This lets go of the data before that."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self.table.__arrow_c_stream__(requested_schema)


def _run(connection: DuckDBPyConnection, statement: str, table: Table) -> None:
    loan = _Loan(table)
    connection.register("staged", loan)
    connection.execute(statement)
    connection.unregister("staged")
    del loan.table


def _statement(shape: Any) -> str:
    table = f"_facts.{table_of(shape)}"
    columns = ", ".join(_expression(name, kind) for name, kind in shape.__annotations__.items())
    if shape in _DICTIONARIES:
        key = shape._fields[0]
        return (
            f"INSERT INTO {table} BY NAME SELECT DISTINCT ON ({key}) {columns}"
            f" FROM staged ANTI JOIN {table} USING ({key})"
        )
    rows = f"SELECT file_id, {columns} FROM staged"
    if shape in _WITH_REPEATS:
        known = ", ".join(["file_id", *(f'"{name}"' for name in shape._fields)])
        rows += f" EXCEPT SELECT {known} FROM {table} WHERE file_id = (SELECT min(file_id) FROM staged)"
    return f"INSERT INTO {table} BY NAME {rows}"


def _expression(name: str, kind: object) -> str:
    column = f'staged."{name}"'
    if kind == shapes.Names:
        column = f"""from_json({column}, '["VARCHAR"]')"""
    elif kind in (float, float | None):
        column = f"CASE WHEN isfinite({column}) THEN {column} END"
    return f'{column} AS "{name}"'


def record_batch(shape: Any, file_id: int, chunk: Columns) -> RecordBatch:
    count = len(next(iter(chunk.values())))
    columns: dict[str, Any] = {"file_id": _arrow(array("q", [file_id]) * count)}
    for name, kind in shape.__annotations__.items():
        values = chunk.get(name) or [None] * count
        columns[name] = _arrow(values) if isinstance(values, array) else Array(values, _ARROW_TYPES[kind])
    return RecordBatch.from_pydict(columns)


def _arrow(values: "array[Any]") -> Array:
    return Array.from_buffer(memoryview(values))


def _value_tables(series: Sequence[tuple[int, Series]]) -> Iterator[Table]:
    """Metric by metric, which is what lets DuckDB compress the values."""
    columns: dict[str, array[Any]] = {}
    for count, (file_id, one) in enumerate(series, 1):
        columns = columns or {
            "file_id": array("i"),
            "metric_id": array("q"),
            "ordinal": array("i"),
            "value": array("d"),
            "text_id": array("q"),
        }
        columns["file_id"] += array("i", [file_id]) * len(one.values)
        columns["metric_id"] += array("q", [one.metric_id]) * len(one.values)
        columns["ordinal"] += one.ordinals
        columns["value"] += one.values
        columns["text_id"] += one.text_ids or array("q")
        if columns["value"] and (len(columns["value"]) >= _VALUES_PER_INSERT or count == len(series)):
            yield Table.from_pydict({name: _arrow(values) for name, values in columns.items() if values})
            columns = {}
