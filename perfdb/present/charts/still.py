"""A roofline that will not be zoomed. Its rows are cut to the axes, since each clipped mark costs a PNG 0.1 s."""

import math
from collections.abc import Iterator
from typing import Any

from perfdb.present.charts.style import Spec

Row = dict[str, Any]


def freeze(chart: Spec) -> None:
    chart.pop("params", None)
    datasets = chart["datasets"]
    for panel in _panels(chart):
        frame = {axis: panel["layer"][0]["encoding"][axis]["scale"]["domain"] for axis in "xy"}
        for name in {layer["data"]["name"] for layer in panel["layer"]}:
            datasets[name] = list(filter(None, (_within(row, frame) for row in datasets[name])))
        panel["layer"] = [layer for layer in panel["layer"] if datasets[layer["data"]["name"]] or layer["mark"]["aria"]]
        for layer in panel["layer"]:
            layer["mark"]["clip"] = False
            layer["encoding"].pop("tooltip", None)


def _panels(chart: Spec) -> Iterator[Spec]:
    if "layer" in chart:
        yield chart
    for part in chart.get("vconcat", []) + chart.get("hconcat", []):
        yield from _panels(part)


def _within(row: Row, frame: dict[str, list[float]]) -> Row | None:
    """A point, or the part of a line, that is inside. Lines are straight in the logarithms."""
    ends = {axis: (math.log(row[axis]), math.log(row.get(f"{axis}2") or row[axis])) for axis in frame}
    first, last = 0.0, 1.0
    for axis, (start, end) in ends.items():
        low, high = map(math.log, frame[axis])
        if start != end:
            crossings = sorted((edge - start) / (end - start) for edge in (low, high))
            first, last = max(first, crossings[0]), min(last, crossings[1])
        elif not low <= start <= high:
            return None
    if first >= last:
        return None
    cut = {
        axis + which: math.exp(start + share * (end - start))
        for axis, (start, end) in ends.items()
        for which, share in (("", first), ("2", last))
    }
    return row | cut if "x2" in row else row
