"""Decodes a report's metric values in bulk.

Launches with the same metric list are decoded together, one metric at a time. Merging the values of a single
metric, rather than those of a single launch, keeps the type of each value tied to its name.
"""

from array import array
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

from perfdb.loaders import limits
from perfdb.loaders.ncu.messages import MESSAGES, string
from perfdb.loaders.profile import DEVICE_PREFIX, Builder, Scalar, Series

_BATCH_VALUES = 100_000  # stays in the processor's cache
_HELD_VALUES = 2_000_000
_EXACT_INTEGERS = 1 << 53


class _Layout:
    """The launches that share one list of metrics."""

    def __init__(self, name_ids: Sequence[int]) -> None:
        self.name_ids = name_ids
        self.ordinals = array("i")
        self.undecoded: list[bytes] = []
        self.series: list[Series] | None = None
        self.kept: list[int] = []
        self.attributes: list[int] = []


class MetricValues:
    """Names may be resolved only by later blocks, so values wait here until `names` has them."""

    def __init__(self, builder: Builder, names: list[str], keeps: Callable[[str], bool]) -> None:
        self._builder = builder
        self._names = names
        self._keeps = keeps
        self._layouts: dict[bytes, _Layout] = {}
        self._devices: dict[tuple[int, object], int | None] = {}
        self._count = self._handed_on = 0
        self.device_keys: dict[int, int | None] = {}

    def add(self, ordinal: int, kind: str, merged: Any, encoded_result: bytes) -> Sequence[int]:
        """Returns the ids of its metrics' names."""
        values = merged.values[:]
        if len(values) != len(merged.names):  # a metric without a value: merging lost its place
            message = MESSAGES["KernelMetrics" if kind == "kernel" else "OtherMetrics"]
            metrics = message.FromString(encoded_result).metrics
            merged = MESSAGES["MergedMetrics"](names=[metric.name for metric in metrics])
            values = [metric.value for metric in metrics]
        merged.ClearField("values")
        merged.DiscardUnknownFields()
        key = merged.SerializeToString()
        layout = self._layouts.get(key) or self._layouts.setdefault(key, _Layout(merged.names[:]))
        layout.ordinals.append(ordinal)
        layout.undecoded += values
        self._count += len(values)
        if len(layout.undecoded) > _BATCH_VALUES:
            limits.check(self._count, limits.VALUES, "metric values")
            self._decode(layout)
        return layout.name_ids

    def take(self) -> list[Series]:
        """The values so far, once they are many."""
        taken: list[Series] = []
        if self._count - self._handed_on > _HELD_VALUES:
            self._handed_on = self._count
            for layout in self._layouts.values():
                self._decode(layout)
                if layout.series is not None:
                    taken += layout.series
                    layout.ordinals = array("i")
                    layout.series = [Series(series.metric_id, layout.ordinals) for series in layout.series]
        return taken

    def finish(self) -> set[int]:
        """Returns the ordinals of the launches whose metric names the report lacks."""
        unnamed: set[int] = set()
        for layout in self._layouts.values():
            self._decode(layout)
            if layout.series is None:
                unnamed.update(layout.ordinals)
            else:
                self._builder.profile.series += layout.series
        return unnamed

    def _decode(self, layout: _Layout) -> None:
        if layout.series is None and not self._resolve(layout):
            return
        assert layout.series is not None
        encoded, layout.undecoded = layout.undecoded, []
        if not encoded:
            return
        width = len(layout.name_ids)
        ordinals = layout.ordinals[-(len(encoded) // width) :]
        for place, series in zip(layout.kept, layout.series, strict=True):
            self._extend(series, encoded[place::width])
        if layout.attributes:
            pick = itemgetter(*layout.attributes)
            for row, ordinal in enumerate(ordinals):
                launch = encoded[row * width : (row + 1) * width]
                self.device_keys[ordinal] = self._device(layout, pick(launch), launch)

    def _resolve(self, layout: _Layout) -> bool:
        if max(layout.name_ids, default=-1) >= len(self._names):
            return False
        places = {self._names[name_id]: place for place, name_id in enumerate(layout.name_ids)}
        layout.series = []
        for name, place in places.items():
            if name.startswith(DEVICE_PREFIX):
                layout.attributes.append(place)
            elif self._keeps(name):
                layout.kept.append(place)
                layout.series.append(Series(self._builder.metric(name), layout.ordinals))
        return True

    def _device(self, layout: _Layout, attributes: object, launch: list[bytes]) -> int | None:
        key = (id(layout), attributes)
        try:
            return self._devices[key]
        except KeyError:
            named = {self._names[layout.name_ids[at]]: _scalar(launch[at]) for at in layout.attributes}
            return self._devices.setdefault(key, self._builder.device(named))

    def _extend(self, series: Series, encoded: list[bytes]) -> None:
        count = len(encoded)
        if encoded[0] == encoded[-1] and encoded.count(encoded[0]) == count:
            return series.repeat(_scalar(encoded[0]), count, self._builder)
        if series.text_ids is None:
            merged = MESSAGES["MergedValues"].FromString(b"".join(encoded))
            if len(merged.doubles) == count and not merged.integers:
                merged.DiscardUnknownFields()
                return series.values.frombytes(merged.SerializeToString()[-8 * count :])
            if len(merged.integers) == count and max(integers := merged.integers[:]) <= _EXACT_INTEGERS:
                return series.values.fromlist(integers)
        for value in encoded:
            series.repeat(_scalar(value), 1, self._builder)
        return None


@lru_cache(maxsize=4096)
def _scalar(encoded: bytes) -> Scalar:
    fields = MESSAGES["Value"].FromString(encoded).ListFields()
    value: Scalar | bytes = fields[0][1] if fields else None
    return string(value) if isinstance(value, bytes) else value
