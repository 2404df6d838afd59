"""Caliper's JSON: `json-split` (Hatchet's input) and plain records."""

import json
import re
from pathlib import Path
from typing import Any

from perfdb.errors import BadProfile
from perfdb.loaders import limits, text
from perfdb.loaders.caliper.records import Attribute, Record, to_profile
from perfdb.loaders.formats import Options
from perfdb.loaders.profile import Profile
from perfdb.loaders.shapes import Names

# JSON does not say which attribute a level of the path came from.
_API_CALL = re.compile(r"(cuda|cu|hip)[A-Z]\w+|MPI_[A-Z][a-z_]+")
_PATH_COLUMNS = ("path", "source.function#callpath.address")
_TABLE_KEYS = ("data", "columns", "column_metadata", "nodes")


def read(path: Path, options: Options) -> Profile:
    try:
        document = json.loads(text.read_text(path), strict=False)
    except (ValueError, RecursionError) as error:
        raise BadProfile(f"is not valid JSON, or is cut short ({error}); collect it again") from error
    try:
        if isinstance(document, list):
            return to_profile(_plain_records(document), {})
        if "records" in document:
            return to_profile(_plain_records(document["records"]), document.get("globals", {}))
        global_values = {key: value for key, value in document.items() if key not in _TABLE_KEYS}
        return to_profile(_split_records(document), global_values)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise BadProfile(f"is not laid out as Caliper's JSON is ({error!r}); collect it again") from error


def _record(names: Names) -> Record:
    regions = len(names)
    while regions and _API_CALL.fullmatch(names[regions - 1]):
        regions -= 1
    return Record(names[:regions], names[regions:])


def _split_records(document: dict[str, Any]) -> list[Record]:
    paths: list[Names] = []
    for node in document["nodes"]:
        parent = node.get("parent")
        if parent is not None and not 0 <= parent < len(paths):
            raise BadProfile(f"is damaged: node {len(paths)} comes before its parent; collect it again")
        paths.append((*(() if parent is None else paths[parent]), str(node["label"])))
        limits.check_nesting(len(paths[-1]))
    columns = document["columns"]
    path_column = next((name for name in _PATH_COLUMNS if name in columns), None)
    attributes = [
        Attribute(str(name), unit=str(facts.get("attribute.unit", ""))) if facts["is_value"] else None
        for name, facts in zip(columns, document["column_metadata"], strict=True)
    ]
    records = []
    for row in document["data"]:
        node = row[columns.index(path_column)] if path_column else None
        record = _record(() if node is None else paths[node])
        for name, attribute, value in zip(columns, attributes, row, strict=True):
            if value is None:
                continue
            if attribute is None:
                record.labels[name] = paths[value][-1]
            elif isinstance(value, str):
                record.labels[name] = value
            else:
                record.numbers[attribute] = float(value)
        records.append(record)
    return records


def _plain_records(rows: list[dict[str, Any]]) -> list[Record]:
    joined = {row["path"] for row in rows if row.get("path")}
    # Where inner regions have records, a prefix without one is part of a name such as "io/write".
    lists_inner_regions = any(path.rpartition("/")[0] in joined for path in joined)
    records = []
    for row in rows:
        record = _record(_split_path(row.get("path") or "", joined if lists_inner_regions else None))
        for name, value in row.items():
            if isinstance(value, str) and _is_quoted_time(name, value):
                record.numbers[Attribute(name)] = float(value)
            elif isinstance(value, str):
                record.labels[name] = value
            elif value is not None:
                record.numbers[Attribute(name)] = float(value)
        records.append(record)
    return records


def _is_quoted_time(name: str, value: str) -> bool:
    """`json(quote-all)` quotes numbers too."""
    return ("time" in name or "duration" in name) and bool(re.fullmatch(r"[0-9][0-9.e+-]*", value))


def _split_path(path: str, regions: set[str] | None) -> Names:
    limits.check_nesting(path.count("/"))
    names = []
    start = 0
    for slash in re.finditer("/", path):
        if regions is None or path[: slash.start()] in regions or _API_CALL.fullmatch(path[slash.end() :]):
            names.append(path[start : slash.start()])
            start = slash.end()
    return (*names, path[start:]) if path else ()
