"""Has DuckDB write a result of any length as a table, JSON or Markdown. Python only words each distinct value."""

from pathlib import Path

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from perfdb.present.formatting import LAYOUTS, READABLE_DOUBLE
from perfdb.storage.quoting import literal

_INTEGERS = ("tinyint", "smallint", "integer", "bigint", "hugeint", "ubigint")


def write(connection: DuckDBPyConnection, relation: DuckDBPyRelation, form: str, target: Path) -> str:
    """Writes the rows, and returns what comes before them."""
    numbers = [kind.id in (*_INTEGERS, "double") for kind in relation.types]
    cells = (f"{_cell(f'#{at + 1}', str(kind), form)} AS c{at}" for at, kind in enumerate(relation.types))
    relation.project(", ".join(cells)).query("given", "CREATE TEMP TABLE printed AS FROM given")
    ((count,),) = connection.execute("SELECT count(*) FROM temp.printed").fetchall()
    samples = [_samples(connection, at, is_number) if count else [] for at, is_number in enumerate(numbers)]
    layout = LAYOUTS[form](relation.columns, samples)
    parts, lists = [], []
    for at, (is_number, before, texts) in enumerate(zip(numbers, layout.before, layout.cells, strict=True)):
        if is_number:
            cell = f"repeat(' ', {len(texts[0])} - strlen(c{at})), c{at}" if form == "table" and count else f"c{at}"
        else:
            cell = f"list_extract(?::VARCHAR[], enum_code({_key(at)}::keys{at})::BIGINT + 1)"
            lists.append(texts if at + 1 < len(numbers) else list(map(str.rstrip, texts)))
        parts += [literal(before), cell]
    start = f"if(rowid = 0, {literal(layout.starts[0])}, {literal(layout.starts[1])})"
    end = f"if(rowid = {count - 1}, {literal(layout.ends[1])}, {literal(layout.ends[0])})"
    line = f"concat({start}, {', '.join(parts)}, {end})"
    if count:
        options = "FORMAT csv, HEADER false, QUOTE '', ESCAPE ''"
        connection.execute(f"COPY (SELECT {line} FROM temp.printed) TO {literal(str(target))} ({options})", lists)
    target.touch()
    return layout.head if count else layout.text()


def _cell(column: str, kind: str, form: str) -> str:
    """Numbers are nearly all distinct, so DuckDB words them."""
    if kind == "DOUBLE" and form == "json":
        return f"if(isfinite({column}), {column}::VARCHAR, 'null')"
    if kind == "DOUBLE":
        return f"coalesce({READABLE_DOUBLE.replace('$', column)}, '')"
    if kind.lower() in _INTEGERS:
        return f"coalesce({column}::VARCHAR, '{'null' * (form == 'json')}')"
    return f"{column}::VARCHAR" if "TIME ZONE" in kind else column  # Python would need pytz


def _key(at: int) -> str:
    return f"coalesce('=' || c{at}::VARCHAR, '')"


def _samples(connection: DuckDBPyConnection, at: int, is_number: bool) -> list[object]:
    """A column's distinct values in the order of their keys; for numbers, one as long as the longest."""
    if is_number:
        return [*connection.execute(f"SELECT repeat('0', max(length(c{at}))) FROM temp.printed").fetchall()[0]]
    connection.execute(
        f"CREATE TEMP TABLE distinct{at} AS SELECT {_key(at)} AS key, any_value(c{at}) AS value"
        " FROM temp.printed GROUP BY key;"
        f"CREATE TEMP TYPE keys{at} AS ENUM (SELECT key FROM temp.distinct{at} ORDER BY key)"
    )
    return [value for (value,) in connection.execute(f"SELECT value FROM temp.distinct{at} ORDER BY key").fetchall()]
