"""What a loader hands back: rows by shape, and metric values in bulk."""

import json
import math
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import xxhash

from perfdb.loaders import limits, secrets, shapes, spelling
from perfdb.loaders.shapes import Names

DEFAULT_DOMAIN = "<default domain>"
DEVICE_PREFIX = "device__attribute_"
NO_PATH = 0

Columns = dict[str, Sequence[Any]]
Scalar = float | int | str | None


def text_id(text: str) -> int:
    """An id that every process and every load agrees on without asking the database."""
    return xxhash.xxh3_64_intdigest(text.encode(errors="backslashreplace")) >> 1


DURATION = "gpu__time_duration.sum"
DISPATCH_DURATION = "Dispatch_Duration"  # AMD's files have only timestamps
DURATION_IDS = [text_id(DURATION), text_id(DISPATCH_DURATION)]


@dataclass
class Series:
    """One metric over many launches."""

    metric_id: int
    ordinals: "array[int]"
    values: "array[float]" = field(default_factory=lambda: array("d"))  # NaN where there is no number
    text_ids: "array[int] | None" = None  # 0 where there is no text; None if there is none at all

    def repeat(self, value: Scalar, times: int, builder: "Builder") -> None:
        number, text = number_and_text(value)
        if text is not None and self.text_ids is None:
            self.text_ids = array("q", [0]) * len(self.values)
        if self.text_ids is not None:
            self.text_ids += array("q", [0 if text is None else builder.text(text)]) * times
        self.values += array("d", [math.nan if number is None else number]) * times


@dataclass
class Profile:
    tables: dict[type, list[Columns]] = field(default_factory=dict)
    series: list[Series] = field(default_factory=list)
    # True if the profiler measured every launch, False if only a sample, None if that is not known.
    complete: bool | None = None
    draft: Any = None  # what only its loader's `combine` can read, and roughly how many values that holds
    draft_cells: int = 0
    progress: float = 0  # of a task that gives several, the share that is done

    @property
    def cells(self) -> int:
        """Roughly how many values it holds."""
        cells = sum(len(column) for chunks in self.tables.values() for chunk in chunks for column in chunk.values())
        return cells + self.draft_cells + sum(len(series.values) for series in self.series)


class Builder:
    """Collects a profile's rows, giving each name and path one row and an id."""

    def __init__(self) -> None:
        self.profile = Profile()
        self._rows: dict[type, list[tuple[Any, ...]]] = defaultdict(list)
        self._seen: set[tuple[type, int]] = set()
        self.once(shapes.Paths(NO_PATH, (), ()))

    def add(self, row: tuple[Any, ...]) -> None:
        self._rows[type(row)].append(row)

    def add_columns(self, shape: Any, columns: Mapping[str, Sequence[Any]]) -> None:
        """Add many rows at once. Columns that are left out are NULL."""
        chunk = {name: _packed(shape.__annotations__[name], values) for name, values in columns.items()}
        self.profile.tables.setdefault(shape, []).append(chunk)

    def add_rows(self, shape: Any, rows: Sequence[tuple[Any, ...]]) -> None:
        if rows:
            self.add_columns(shape, dict(zip(shape._fields, zip(*rows, strict=True), strict=False)))

    def metadata(self, key: str, value: object) -> None:
        if value is not None and value != "":
            self.add(shapes.Metadata(key, secrets.without_secrets(key, str(value))))

    def issue(self, issue: str, message: str) -> None:
        self.add(shapes.Issues(issue, message))

    def text(self, text: str) -> int:
        return self.once(shapes.Texts(text_id(text), text))

    def metric(self, name: str, printed_unit: str | None = None, vendor: str = "nvidia") -> int:
        return self.once(shapes.Metrics(text_id(name), name, printed_unit, vendor))

    def kernel(self, signature: str) -> int:
        return self.once(kernel_name(signature))

    def path(self, path: Names, apis: Names = (), tell_apart: str = "") -> int:
        """`tell_apart` gives one path several ids, where more than its names hangs on the id."""
        limits.check_nesting(len(path) + len(apis))
        if not (path or apis or tell_apart):
            return NO_PATH
        return self.once(shapes.Paths(text_id(repr((path, apis, tell_apart))), path, apis))

    def device(self, attributes: Mapping[str, Scalar]) -> int | None:
        """Store Nsight Compute's `device__attribute_*` values, or what another tool has of them."""
        if not attributes:
            return None
        key = text_id(repr(attributes))
        if self._is_new(shapes.DeviceAttributes, key):
            for name, value in attributes.items():
                self.add(shapes.DeviceAttributes(key, name, *number_and_text(value)))
        return key

    def finish(self) -> Profile:
        for shape, rows in self._rows.items():
            self.add_rows(shape, rows)
        return self.profile

    def _is_new(self, shape: type, key: int) -> bool:
        known = len(self._seen)
        self._seen.add((shape, key))
        return len(self._seen) > known

    def once(self, row: tuple[Any, ...]) -> int:
        key: int = row[0]
        if self._is_new(type(row), key):
            self.add(row)
        return key


def number_and_text(value: Scalar) -> tuple[float | None, str | None]:
    """An integer that a double would round is also kept as text."""
    if value is None or isinstance(value, str):
        return None, value
    return float(value), str(value) if isinstance(value, int) and float(value) != value else None


def _packed(annotation: object, values: Sequence[Any]) -> Sequence[Any]:
    if annotation is int:
        return values if isinstance(values, array) else array("q", values)
    if annotation == int | None:
        array("q", filter(None, values))  # raises here, where the loader can name the file
    if annotation == Names:
        return [secrets.without_url_credentials(json.dumps(names)) for names in values]
    if annotation in (str, str | None) and any("://" in text for text in set(values) if isinstance(text, str)):
        return [text and secrets.without_url_credentials(text) for text in values]
    return values


@cache
def kernel_name(signature: str) -> shapes.KernelNames:
    name = spelling.analyse(signature)
    return shapes.KernelNames(
        text_id(signature),
        signature,
        text_id(name.skeleton),
        None if name.parameters is None else text_id(name.parameters),
        name.scopes,
        name.labels,
    )
