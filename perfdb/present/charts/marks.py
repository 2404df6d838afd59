"""How a roofline's points look, the same in every panel."""

import math
from collections import Counter
from typing import Any

from perfdb.messages import shortened_apart
from perfdb.present.charts.scene import Point, Scene
from perfdb.present.charts.style import GREY, PALETTE, ROOF_COLORS, Spec
from perfdb.present.formatting import readable

_OTHER = "(others)"


class Marks:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.datasets: dict[str, list[dict[str, Any]]] = {}
        self.parameters: list[Any] = []
        self._labels = shortened_apart((point.label for point in scene.points), 28)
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
            "label": self._labels[point.label],
            "tooltip": details | {f"{level.upper()} intensity": f"{x:.4g}"},
        }

    def looks(self) -> Spec:
        encoding = {"color": self._color()}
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
        return encoding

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
