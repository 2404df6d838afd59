"""The dot plot below a roofline: how close each kernel or region comes to each roof."""

import math
from collections import Counter
from typing import Any

from perfdb.messages import shortened, shortened_apart
from perfdb.present.charts.geometry import text_width
from perfdb.present.charts.marks import Marks
from perfdb.present.charts.scene import Point, Scene
from perfdb.present.charts.style import GREY, PALETTE, ROOF_COLORS, Spec
from perfdb.present.formatting import readable

_MOST_ROWS = 90
_ROWS_IN_ONE_COLUMN = 16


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
    records = [_records(scene, marks, name, points) for name, points in zip(names, ranked, strict=True)]
    highest = max(100, *(record["percent"] for row in records for record in row))
    columns = 1 if len(ranked) <= _ROWS_IN_ONE_COLUMN or width < 600 else 2
    size = math.ceil(len(ranked) / columns)
    plot_width = max(220, round(width / columns - max(map(text_width, names)) * (columns - 1) / columns))
    color = _color(scene, {record["series"] for row in records for record in row})
    plots = [
        _column(marks, records[first : first + size], color, highest, plot_width)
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


def _records(scene: Scene, marks: Marks, name: str, points: list[Point]) -> list[dict[str, Any]]:
    records = []
    for point in points:
        shown = point.percentages if len(scene.runs) == 1 else {point.run: max(point.percentages.values())}
        for series, percent in shown.items():
            own = {"Percent of roof": readable(percent)} | ({"Roof": series} if len(scene.runs) == 1 else {})
            common = {"within": marks.within(point), "tooltip": point.details | own}
            records.append({"name": name, "series": series, "percent": percent} | common)
    return records


def _color(scene: Scene, series: set[str]) -> dict[str, Any]:
    domain = scene.runs if len(scene.runs) > 1 else [roof for roof in (*ROOF_COLORS, "nearest") if roof in series]
    colors = PALETTE if len(scene.runs) > 1 else [ROOF_COLORS.get(roof, GREY) for roof in domain]
    legend = {"title": "Run" if len(scene.runs) > 1 else "Roof"}
    if len(scene.runs) == 1:
        legend["labelExpr"] = "length(datum.label) < 5 ? upper(datum.label) : datum.label"
    return {
        "field": "series",
        "type": "nominal",
        "scale": {"domain": domain, "range": colors},
        "legend": legend,
    }


def _column(marks: Marks, rows: list[list[dict[str, Any]]], color: dict[str, Any], highest: float, width: int) -> Spec:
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
        "color": color,
        "tooltip": {"field": "tooltip", "type": "nominal"},
    }
    mark = {"type": "point", "filled": True, "size": 48, "opacity": 0.85}
    return marks.layer([record for row in rows for record in row], mark, encoding, width=width, height={"step": 14})
