"""How a roofline's points look, the same in every panel."""

import math
from collections import Counter
from typing import Any

from perfdb.present.charts.scene import Point, Scene, region_key
from perfdb.present.charts.style import GREY, PALETTE, ROOF_COLORS, Spec
from perfdb.present.formatting import readable

# A page sets this parameter to show one region. Marks that belong to no region stay.
SCOPE = "scope"
_IN_SCOPE = f"!datum.within || indexof(datum.within, {SCOPE}) >= 0"
_OTHER = "(others)"


class Marks:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.datasets: dict[str, list[dict[str, Any]]] = {}
        self.parameters: list[Any] = [{"name": SCOPE, "value": region_key([])}]
        self._longest = max((point.time_s for point in scene.points), default=0) or 1
        self._largest_area = 170 if len(scene.points) <= 30 else 110
        times: Counter[str] = Counter()
        for point in scene.points:
            times[point.group] += round(point.time_s * 1e9)
        self._groups = sorted(group for group, _ in times.most_common(len(PALETTE)))
        self._has_others = len(times) > len(self._groups)
        self._precisions = sorted({point.precision for point in scene.points} - {""})

    def radius(self, point: Point) -> float:
        return math.sqrt(self._area(point)) / 2 + 0.5

    def within(self, point: Point) -> list[str]:
        return [region_key(point.path[:length]) for length in range(len(point.path) + 1)]

    def record(self, point: Point, level: str) -> dict[str, Any]:
        x, y = point.places[level]
        details = point.details
        if level in ("global", "shared"):  # these dots count only loads and stores
            details = {name: details[name] for name in ("title", "Run", "Region") if name in details}
            details["GIPS of loads and stores"] = readable(y)
        return {
            "x": x,
            "y": y,
            "area": self._area(point),
            "level": level.upper(),
            "run": point.run,
            "group": point.group if point.group in self._groups else _OTHER,
            "precision": point.precision,
            "within": self.within(point),
            "tooltip": details | {f"{level.upper()} intensity": f"{x:.4g}"},
        }

    def layer(self, rows: list[dict[str, Any]], mark: dict[str, Any], encoding: dict[str, Any], **more: Any) -> Spec:
        name = f"rows_{len(self.datasets)}"
        self.datasets[name] = rows
        return {
            "data": {"name": name},
            "mark": mark,
            "encoding": encoding,
            "transform": [{"filter": _IN_SCOPE}],
            **more,
        }

    def dots(self, rows: list[dict[str, Any]], position: dict[str, Any], name: str) -> Spec:
        zoom = {"name": f"zoom_{name}", "select": "interval", "bind": "scales", "views": [name]}
        self.parameters.append(zoom)
        encoding = position | {
            "color": self._color(),
            "size": {"field": "area", "type": "quantitative", "scale": None},
            "tooltip": {"field": "tooltip", "type": "nominal"},
        }
        shapes = (
            "precision" if self._precisions else "run" if self._scene.together and len(self._scene.runs) > 1 else ""
        )
        if shapes:
            domain = self._precisions or self._scene.runs
            legend = {"title": shapes.capitalize(), "symbolFillColor": GREY}
            encoding["shape"] = {
                "field": shapes,
                "type": "nominal",
                "scale": {"domain": domain},
                "legend": legend,
            }
        mark = {
            "type": "point",
            "filled": True,
            "clip": True,
            "opacity": 0.8,
            "stroke": "white",
            "strokeWidth": 0.6,
        }
        return self.layer(rows, mark, encoding, name=name)

    def _area(self, point: Point) -> float:
        return 25 + (self._largest_area - 25) * point.time_s / self._longest

    def _color(self) -> dict[str, Any]:
        scene = self._scene
        if scene.together:
            levels = scene.levels + (["global", "shared"] if scene.walls else [])
            field, domain, colors = (
                "level",
                [level.upper() for level in levels],
                [ROOF_COLORS[level] for level in levels],
            )
        elif len(scene.runs) > 1:
            field, domain, colors = "run", scene.runs, PALETTE
        else:
            field, domain = "group", self._groups + [_OTHER] * self._has_others
            colors = [*PALETTE[: len(self._groups)], GREY]
        title = "In region" if field == "group" else field.capitalize()
        named = domain[: len(scene.levels)] if scene.together else domain  # the walls have L1's colour
        legend = {"title": title, "values": named} if len(named) > 1 else None
        return {
            "field": field,
            "type": "nominal",
            "scale": {"domain": domain, "range": colors},
            "legend": legend,
        }
