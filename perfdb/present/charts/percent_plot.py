"""The dot plot below a roofline: how close each kernel or region comes to each roof."""

import math
from collections import Counter
from typing import Any

from perfdb.messages import shortened, shortened_apart
from perfdb.present.charts.geometry import text_width
from perfdb.present.charts.marks import Marks
from perfdb.present.charts.scene import Point, Scene
from perfdb.present.charts.style import INK, PALETTE, Spec
from perfdb.present.formatting import readable

_MOST_ROWS = 90
_ROWS_IN_ONE_COLUMN = 16
_SHAPES = dict.fromkeys(("issue", "compute", "nearest"), "circle")
_SHAPES |= {"l1": "triangle-up", "l2": "cross", "l3": "diamond", "dram": "square", "memory": "triangle-down"}


def percent_plot(scene: Scene, marks: Marks, width: int) -> Spec | None:
    """A row per kernel, the closest to its roof first. With several runs, each shows only its nearest roof."""
    rows: dict[str, list[Point]] = {}
    for point in sorted(scene.points, key=lambda point: -point.time_s):
        if point.percentages:
            rows.setdefault(point.identity, []).append(point)
    if len(rows) > _MOST_ROWS:
        scene.notes.append(f"The percentages are those of the {_MOST_ROWS} longest of {len(rows):,}.")
    ranked = sorted(list(rows.values())[:_MOST_ROWS], key=lambda points: -max(points[0].percentages.values()))
    if not ranked:
        return None
    names = _distinct([points[0] for points in ranked])
    records = [_records(scene, name, points) for name, points in zip(names, ranked, strict=True)]
    highest = max(100, *(record["percent"] for row in records for record in row))
    columns = 1 if len(ranked) <= _ROWS_IN_ONE_COLUMN or width < 600 else 2
    size = math.ceil(len(ranked) / columns)
    plot_width = max(220, round(width / columns - max(map(text_width, names)) * (columns - 1) / columns))
    looks = _looks(scene, {record["series"] for row in records for record in row})
    plots = [
        _column(marks, records[first : first + size], looks, highest, plot_width)
        for first in range(0, len(ranked), size)
    ]
    title = "Percent of roof"
    if any("issue" in points[0].percentages for points in ranked):
        title += " (issue: by issued instructions, however few threads they serve)"
    return {"hconcat": plots, "title": title}


def _distinct(points: list[Point]) -> list[str]:
    """The same kernel in several regions, or precisions, still needs a row of its own for each."""
    short = shortened_apart((point.label for point in points), 28)
    names = [short[point.label] for point in points]
    for detail in (
        lambda point: point.precision,
        lambda point: shortened("".join(point.path[-1:]), 16) or "(root)",
    ):
        details = {name: {detail(p) for p, other in zip(points, names, strict=True) if other == name} for name in names}
        names = [
            f"{name} · {detail(p)}" if len(details[name]) > 1 else name for p, name in zip(points, names, strict=True)
        ]
    seen: Counter[str] = Counter()
    for index, name in enumerate(names):
        seen[name] += 1
        names[index] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def _records(scene: Scene, name: str, points: list[Point]) -> list[dict[str, Any]]:
    records = []
    for point in points:
        shown = point.percentages if len(scene.runs) == 1 else {point.run: max(point.percentages.values())}
        for series, percent in shown.items():
            own = {"Percent of roof": readable(percent)} | ({"Roof": series} if len(scene.runs) == 1 else {})
            records.append({"name": name, "series": series, "percent": percent, "tooltip": point.details | own})
    return records


def _looks(scene: Scene, series: set[str]) -> Spec:
    """Runs have colours and roofs have shapes, so that no colour means two things."""
    channel = {"field": "series", "type": "nominal"}
    if len(scene.runs) > 1 and not scene.together:
        return {"color": channel | {"scale": {"domain": scene.runs, "range": PALETTE}, "legend": {"title": "Run"}}}
    if len(scene.runs) > 1:
        return {"shape": channel | {"scale": {"domain": scene.runs}, "legend": {"title": "Run"}}}
    roofs = [roof for roof in _SHAPES if roof in series]
    legend = {"title": "Roof", "labelExpr": "length(datum.label) < 5 ? upper(datum.label) : datum.label"}
    return {"shape": channel | {"scale": {"domain": roofs, "range": list(map(_SHAPES.get, roofs))}, "legend": legend}}


def _column(marks: Marks, rows: list[list[dict[str, Any]]], looks: Spec, highest: float, width: int) -> Spec:
    encoding = {
        "x": {
            "field": "percent",
            "type": "quantitative",
            "scale": {"domain": [0, highest], "nice": False, "padding": 6},
            "axis": {"title": "% of roof", "tickCount": 5},
        },
        "y": {
            "field": "name",
            "type": "nominal",
            "sort": [row[0]["name"] for row in rows],
            "axis": {"title": None, "grid": True, "labelLimit": 400},
        },
        **looks,
        "tooltip": {"field": "tooltip", "type": "nominal"},
    }
    name = f"percentages_{len(marks.datasets)}"
    marks.datasets[name] = [record for row in rows for record in row]
    mark = {"type": "point", "filled": True, "size": 48, "opacity": 0.75, "color": INK}
    return {"data": {"name": name}, "mark": mark, "encoding": encoding, "width": width, "height": {"step": 14}}
