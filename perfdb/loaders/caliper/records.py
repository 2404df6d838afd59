"""Turns Caliper's records, from any of its formats, into call-tree rows."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from perfdb.errors import BadProfile
from perfdb.loaders import shapes, spelling
from perfdb.loaders.caliper.metadata import describe
from perfdb.loaders.profile import Builder, Profile
from perfdb.loaders.shapes import Names
from perfdb.messages import listed

_TIME = re.compile(
    r"(?P<operations>(?:\w+#)*)"
    r"(?:(?P<gpu>\w+\.activity\.duration)|\w+\.host\.duration|time\.duration(?:\.ns)?)"
)
# Releases rename the attributes but keep their aliases, which are also all that the JSON formats give.
_ALIASES = {
    "time": "scale#time.duration",
    "time (gpu)": "scale#cupti.activity.duration",
    "time (inc)": "inclusive#time.duration",
    "Total time": "sum#inclusive#time.duration",
    "Min time/rank": "min#inclusive#time.duration",
    "Avg time/rank": "avg#inclusive#time.duration",
    "Max time/rank": "max#inclusive#time.duration",
}
_KERNEL = re.compile(r"\w+\.kernel\.name")
_ACTIVITY = re.compile(r"\w+\.activity(\.kind)?")
_COUNT = re.compile(r"count|instances|(sum#)+\w+\.activity\.count")
_SECONDS = {"sec": 1.0, "s": 1.0, "msec": 1e-3, "usec": 1e-6, "nsec": 1e-9, "ns": 1e-9}
_BOOKKEEPING = re.compile(r"mpi\.rank|.*aggregate\.slot|Node order|cali\..*|time\.offset.*|cupti\.\w+ID")
# Caliper can time the record without a path from the epoch. No program runs for three years.
_IMPOSSIBLE_SECONDS = 1e8


class Attribute(NamedTuple):
    name: str
    alias: str = ""
    unit: str = ""
    hidden: bool = False
    adds_up: bool = False


@dataclass
class Record:
    path: Names = ()
    apis: Names = ()
    functions: Names = ()  # the call path, which stands in where a program has no regions
    labels: dict[str, str] = field(default_factory=dict)
    numbers: dict[Attribute, float] = field(default_factory=dict)


def to_profile(records: list[Record], global_values: Mapping[str, Any], variables: set[str] | None = None) -> Profile:
    # A Spot file's other channels sample the same time again.
    records = [r for r in records if r.labels.get("spot.channel", "regionprofile") == "regionprofile"]
    if not any(record.path for record in records):
        records = [replace(record, path=record.functions) for record in records]
    if not any(record.path or record.apis or _label(record, _KERNEL) for record in records):
        raise BadProfile(
            "has no nested regions, as with Caliper 1.x or a run without annotations; "
            "collect it with CALI_CONFIG=cuda-activity-profile"
        )
    builder = Builder()
    describe(global_values, variables, builder)
    attributes = list(dict.fromkeys(attribute for record in records for attribute in record.numbers))
    times = _time_columns(attributes, records)
    _note_unread(builder, records, times)
    # Without a rank, the records of an MPI run stand for all ranks together.
    default_rank = 0 if str(global_values.get("mpi.world.size", "1")) == "1" else None
    default_rank = _rank(global_values.get("mpi.rank"), default_rank)
    stored = {a: _merge_rule(a) for a in attributes if not a.hidden and not _BOOKKEEPING.fullmatch(a.name)}
    for position, record in enumerate(records):
        seconds: dict[str, Any] = {
            column: record.numbers[a] * scale for a, (column, scale) in times.items() if a in record.numbers
        }
        bogus = not record.path and any(time > _IMPOSSIBLE_SECONDS for time in seconds.values())
        builder.add(_tree_record(builder, position, record, default_rank)._replace(**({} if bogus else seconds)))
        for attribute, value in record.numbers.items():
            if attribute in stored and math.isfinite(value) and not bogus:
                name = (attribute.alias or attribute.name).strip()
                builder.add(shapes.RecordValues(position, name, value, stored[attribute]))
    return builder.finish()


def _label(record: Record, name: re.Pattern[str]) -> str | None:
    return next((value for attribute, value in record.labels.items() if name.fullmatch(attribute)), None)


def _note_unread(builder: Builder, records: list[Record], times: dict[Attribute, tuple[str, float]]) -> None:
    timed = {column[:3] for column, _ in times.values()}
    unread = {a.alias or a.name for r in records for a in r.numbers if a.unit in _SECONDS and not _time_column(a)}
    on_gpu = {name for name in unread if "gpu" in name.lower()}
    kernels = {name for record in records for name in record.labels if "kernel" in name and not _KERNEL.fullmatch(name)}
    has_kernels = any(_label(record, _KERNEL) for record in records)
    if not timed or ("gpu" not in timed and has_kernels):
        names = unread | (set() if has_kernels else kernels)
    else:
        names = (set() if "gpu" in timed else on_gpu) | (set() if has_kernels else kernels)
    if names:
        builder.issue("not_understood", f"has times or kernels that are left out of the tree: {listed(sorted(names))}")


def _rank(value: object, default: int | None) -> int | None:
    text = str(value).removesuffix(".0")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 9 else default


def _tree_record(builder: Builder, position: int, record: Record, rank: int | None) -> shapes.TreeRecords:
    numbers = {attribute.name: value for attribute, value in record.numbers.items()}
    kernel, kind = _label(record, _KERNEL), _label(record, _ACTIVITY)
    activity, name_id, calls = None, None, None
    if kernel:
        activity, name_id = "kernel", builder.kernel(spelling.demangled(kernel, ""))
    elif kind and not kind.lower().startswith("kernel"):
        activity, name_id = "memory", builder.text(kind)
    if activity:
        # A trace has a record per activity; a profile has sums, and rarely a count.
        count = next((value for name, value in numbers.items() if _COUNT.fullmatch(name)), None)
        calls = _rank(count, 1 if "cupti.activity.start" in numbers else None)
    rank = _rank(record.labels.get("mpi.rank", numbers.get("mpi.rank")), rank)
    return shapes.TreeRecords(position, builder.path(record.path, record.apis), rank, activity, name_id, calls)


def _time_columns(attributes: list[Attribute], records: list[Record]) -> dict[Attribute, tuple[str, float]]:
    """The attribute that fills each time column, with its factor to seconds."""
    chosen: dict[str, Attribute] = {}
    # The hidden twin of a time holds the nanoseconds that the visible one rounds away.
    for attribute in sorted(attributes, key=lambda attribute: not attribute.hidden):
        column = _time_column(attribute)
        if column and (not attribute.hidden or attribute.name.startswith(("scsum#", "iscsum#"))):
            chosen.setdefault(column, attribute)
    for device in ("cpu", "gpu"):
        if f"{device}_s" in chosen:
            chosen.pop(f"{device}_inclusive_s", None)
    return {attribute: (column, _to_seconds(attribute, records)) for column, attribute in chosen.items()}


def _time_column(attribute: Attribute) -> str | None:
    declared = _ALIASES.get((attribute.alias or attribute.name).strip(), "")
    found = _TIME.fullmatch(attribute.name) or _TIME.fullmatch(declared)
    if not found:
        return None
    device = "gpu" if found["gpu"] else "cpu"
    operations = found["operations"].split("#")
    inclusive = bool({"inclusive", "iscale", "iscsum"} & set(operations))
    if set(operations[1:]) - {"", "sum", "scale", "inclusive", "iscale"}:
        return None
    if operations[0] in ("min", "avg", "max"):
        # Of an inclusive time these range over ranks; of any other, over calls.
        return f"{device}_{operations[0].replace('avg', 'mean')}_s" if inclusive else None
    if operations[0] not in ("", "sum", "scale", "scsum", "inclusive", "iscale", "iscsum"):
        return None
    return f"{device}_inclusive_s" if inclusive else f"{device}_s"


def _to_seconds(attribute: Attribute, records: list[Record]) -> float:
    name = attribute.name
    if attribute.unit in _SECONDS and not attribute.hidden:
        return _SECONDS[attribute.unit]
    if "scale#" in name or name in _ALIASES or not _TIME.fullmatch(name):
        return 1.0
    if "time.duration" not in name or name.endswith(".ns"):
        return 1e-9
    # Old versions counted whole microseconds under the name that later ones use for seconds.
    totals = (v for r in records for a, v in r.numbers.items() if "time.duration" in a.name and "avg#" not in a.name)
    return 1e-6 if all(total.is_integer() for total in totals) else 1.0


def _merge_rule(attribute: Attribute) -> str | None:
    """How the values of several records of one node combine, if they can."""
    operation = attribute.name.partition("#")[0]
    if operation in ("min", "max"):
        return operation
    if "highwatermark" in attribute.name:
        return "max"
    adds_up = attribute.adds_up or operation in ("sum", "count", "scale", "inclusive", "time", "time (gpu)")
    return "sum" if adds_up and operation not in ("avg", "any") else None
