"""One plot of a roofline: its roofs, dots, labels and arrows."""

import math
from collections import defaultdict
from itertools import pairwise
from typing import Any

from perfdb.messages import shortened_apart
from perfdb.present.charts import geometry
from perfdb.present.charts.geometry import Axis, Box, Dot
from perfdb.present.charts.marks import Marks
from perfdb.present.charts.scene import Point, Scene
from perfdb.present.charts.style import GREY, INK, ROOF_COLORS, Spec

WALLS = {
    "global": {1: "stride 0", 1 / 4: "stride 1, 4 B", 1 / 8: "stride 1, 8 B", 1 / 32: "stride ≥ 32 B"},
    "shared": {1: "no conflict", 1 / 32: "32-way conflict"},
}
_CROWD = 20
_MOST_LABELS = 60
_FAR = 1e9  # roofs run on this far, so that zooming out does not find their ends


class Panel:
    """Shows one or more `levels`. Pixels count from the bottom left."""

    def __init__(self, scene: Scene, marks: Marks, levels: list[str], x: Axis, y: Axis) -> None:
        self._scene, self._marks, self._levels, self._x, self._y = scene, marks, levels, x, y
        self._lines: list[dict[str, Any]] = []
        self._texts: list[dict[str, Any]] = []
        self._line_boxes: list[Box] = []
        self._text_boxes: list[Box] = []
        shown = [(point, level) for point in scene.points for level in levels if level in point.places]
        self._dots = sorted(shown, key=lambda dot: -dot[0].time_s)

    def chart(self, title: str, x_title: str, y_title: str | None) -> Spec:
        self._add_links()
        self._add_walls()
        self._add_sloped_roofs()
        self._add_flat_roofs()
        self._add_arrows()
        self._add_labels()
        marks = self._marks
        position = {"x": _log_axis("x", self._x, x_title), "y": _log_axis("y", self._y, y_title)}
        lines = marks.layer(
            self._lines,
            {
                "type": "rule",
                "clip": True,
                "strokeWidth": {"expr": "datum.width"},
                "strokeDash": {"expr": "datum.dash"},
            }
            | {"color": {"expr": "datum.color"}},
            position | {"x2": {"field": "x2"}, "y2": {"field": "y2"}},
        )
        placed = {name: {"expr": f"datum.{name}"} for name in ("dx", "dy", "angle", "color", "align")}
        texts = marks.layer(
            self._texts,
            {"type": "text", "clip": True, "fontSize": 10, "baseline": "middle", **placed},
            position | {"text": {"field": "text", "type": "nominal"}},
        )
        dots = marks.dots([marks.record(point, level) for point, level in self._dots], position, "_".join(self._levels))
        return {"layer": [lines, dots, texts], "width": self._x.pixels, "height": self._y.pixels, "title": title}

    def _pixels(self, x: float, y: float) -> tuple[float, float]:
        return self._x.pixel(x), self._y.pixel(y)

    def _line(
        self, start: tuple[float, float], end: tuple[float, float], color: str, width: float, **more: Any
    ) -> None:
        ends = dict(zip(("x", "y", "x2", "y2"), (*start, *end), strict=True))
        self._lines.append(ends | {"color": color, "width": width, "dash": [1, 0]} | more)

    def _text(self, x: float, y: float, text: str, color: str, **more: Any) -> None:
        plain = {"dx": 0, "dy": 0, "angle": 0, "align": "left"}
        self._texts.append({"x": x, "y": y, "text": text, "color": color} | plain | more)

    def _add_flat_roofs(self) -> None:
        x, y = self._x, self._y
        slopes = [roof for roof in self._scene.roofs if roof.panel in self._levels]
        for roof in self._scene.roofs:
            start = min((roof.value / s.value for s in slopes if s.device == roof.device), default=x.low / _FAR)
            if roof.panel is None and start < x.high:
                self._line((start, roof.value), (x.high * _FAR, roof.value), INK, 1.5)
                height, width = y.pixel(roof.value), geometry.text_width(roof.label)
                self._line_boxes += geometry.along(max(x.pixel(start), 0), height, x.pixels, height, 1)
                # Beside the corner, since the far end is where compute-bound kernels need the room.
                rights = range(round(min(max(x.pixel(start), 0) + width + 4, x.pixels - 3)), x.pixels - 2, 8)
                (box,) = self._claim([[Box(right - width, height + 2, right, height + 13)] for right in rights])
                self._text(x.value(box.right), roof.value, roof.label, INK, dy=-7, align="right")

    def _add_sloped_roofs(self) -> None:
        x, y = self._x, self._y
        angle = math.atan2(y.pixels / y.decades, x.pixels / x.decades)
        across, up = math.cos(angle), math.sin(angle)
        for roof in (roof for roof in self._scene.roofs if roof.panel in self._levels):
            flats = [flat.value for flat in self._scene.roofs if flat.panel is None and flat.device == roof.device]
            top, color = max(flats, default=y.high * _FAR), ROOF_COLORS[str(roof.panel)]
            self._line((x.low / _FAR, x.low / _FAR * roof.value), (top / roof.value, top), color, 1.5)
            entry, leaving = max(x.low, y.low / roof.value), min(x.high, min(top, y.high) / roof.value)
            (x0, y0), (x1, y1) = (
                self._pixels(entry, entry * roof.value),
                self._pixels(leaving, leaving * roof.value),
            )
            # The label lies above the line, from where that has come far enough into the plot.
            first, length = round(8 + 13 * up / across * (x0 < 13)), geometry.text_width(roof.label)
            offsets = range(first, max(first + 1, round(math.hypot(x1 - x0, y1 - y0) - length)), 10)
            starts = [(x0 + offset * across - 8 * up, y0 + offset * up + 8 * across) for offset in offsets]
            spots = [geometry.along(a, b, a + length * across, b + length * up, 4) for a, b in starts]
            left, bottom = starts[spots.index(self._claim(spots))]
            self._text(x.value(left), y.value(bottom), roof.label, color, angle=360 - math.degrees(angle))
            self._line_boxes += geometry.along(x0, y0, x1, y1, 1)

    def _claim(self, spots: list[list[Box]]) -> list[Box]:
        """The first spot for a text that is free, or else the first."""
        dots = [Box.at(*self._pixels(*point.places[level]), 6, 6) for point, level in self._dots]
        taken = self._line_boxes + self._text_boxes + dots
        spot = next((spot for spot in spots if not any(box.touches_any(taken) for box in spot)), spots[0])
        self._text_boxes += spot
        return spot

    def _add_walls(self) -> None:
        for intensity, name in WALLS.get(self._levels[0], {}).items():
            self._line((intensity, self._y.low / _FAR), (intensity, self._y.high * _FAR), GREY, 1, dash=[4, 3])
            right, length, height = self._x.pixel(intensity), geometry.text_width(name), self._y.pixels
            (box,) = self._claim([[Box(right - 13, low, right - 2, low + length)] for low in range(4, height - 90, 10)])
            self._text(intensity, self._y.value(box.bottom), name, "#666666", angle=270, dy=-7)
            self._line_boxes.append(Box(right, 0, right + 1, height))

    def _add_links(self) -> None:
        """A kernel's dots at each level are joined, and each to its issue rate."""
        for point in self._scene.points:
            within = self._marks.within(point)
            places = sorted(point.places[level] for level in self._levels if level in point.places)
            if len(places) > 1:
                self._line(places[0], places[-1], "#cccccc", 1, within=within)
                self._line_boxes += geometry.along(*self._pixels(*places[0]), *self._pixels(*places[-1]), 0.5)
            if self._scene.issued and point.issued_rate and self._levels[0] not in WALLS:
                for x, y in places:
                    left, right = (self._x.value(self._x.pixel(x) + side) for side in (-7, 7))
                    self._line((x, y), (x, point.issued_rate), INK, 0.8, dash=[1, 2], within=within)
                    self._line((left, point.issued_rate), (right, point.issued_rate), INK, 1, within=within)

    def _add_arrows(self) -> None:
        trails: dict[tuple[str, str], list[Point]] = defaultdict(list)
        for point, level in self._dots:
            trails[point.identity, level].append(point)
        for (_, level), points in trails.items():
            points.sort(key=lambda point: self._scene.runs.index(point.run))
            for before, after in pairwise(points):
                (x0, y0), (x1, y1) = self._pixels(*before.places[level]), self._pixels(*after.places[level])
                radius, heading = self._marks.radius(after), math.atan2(y1 - y0, x1 - x0)
                if math.hypot(x1 - x0, y1 - y0) < radius + 8:
                    continue
                tip_x, tip_y = x1 - (radius + 1) * math.cos(heading), y1 - (radius + 1) * math.sin(heading)
                barbs = [
                    (tip_x - 6 * math.cos(heading + turn), tip_y - 6 * math.sin(heading + turn))
                    for turn in (-0.45, 0.45)
                ]
                tip = (self._x.value(tip_x), self._y.value(tip_y))
                for from_x, from_y in [(x0, y0), *barbs]:
                    start = (self._x.value(from_x), self._y.value(from_y))
                    self._line(start, tip, "#555555", 1, within=self._marks.within(after))
                self._line_boxes += geometry.along(x0, y0, x1, y1, 0.5)

    def _add_labels(self) -> None:
        labelled: dict[str, tuple[float, float]] = {}
        dots, owners = [], []
        short = shortened_apart((point.label for point, _ in self._dots), 28)
        # A kernel is labelled once: at its outermost level, in its first run.
        order = sorted(self._dots, key=lambda dot: (-self._levels.index(dot[1]), self._scene.runs.index(dot[0].run)))
        for point, level in order:
            x, y = self._pixels(*point.places[level])
            label = short[point.label] if point.identity not in labelled else None
            labelled.setdefault(point.identity, (x, y))
            first_x, first_y = labelled[point.identity]
            if label or math.hypot(x - first_x, y - first_y) > 3:  # a twin on the same spot is no rival
                dots.append(Dot(x, y, self._marks.radius(point), label if len(labelled) <= _MOST_LABELS else None))
                owners.append((point, level))
        crowded = len(labelled) > _CROWD
        for index, box, leader in geometry.place_labels(
            dots, self._line_boxes, self._text_boxes, self._x.pixels, self._y.pixels, crowded=crowded
        ):
            (point, level), dot = owners[index], dots[index]
            within = self._marks.within(point)
            # Text is anchored on the side that faces its dot, since its width is only a guess.
            align = "left" if box.left > dot.x else "right" if box.right < dot.x else "center"
            anchor = {"left": box.left + 1, "right": box.right - 1, "center": dot.x}[align]
            shift = {"dx": anchor - dot.x, "dy": dot.y - (box.bottom + box.top) / 2}
            self._text(*point.places[level], dot.label or "", INK, align=align, within=within, **shift)
            if leader:
                self._line(
                    point.places[level],
                    (self._x.value(leader[0]), self._y.value(leader[1])),
                    GREY,
                    0.6,
                    within=within,
                )


def _log_axis(field: str, axis: Axis, title: str | None) -> dict[str, Any]:
    # Ticks reach well past the data, for zooming out.
    steps = (1, 2, 5) if axis.decades < 3.2 else (1,)
    powers = range(math.floor(math.log10(axis.low)) - 4, math.ceil(math.log10(axis.high)) + 5)
    is_moderate = "datum.value >= 1e-3 && datum.value < 1e8"
    return {
        "field": field,
        "type": "quantitative",
        "scale": {"type": "log", "domain": [axis.low, axis.high], "nice": False},
        "axis": {
            "title": title,
            "values": [float(f"{step}e{power}") for power in powers for step in steps],
            "labelExpr": f"format(datum.value, {is_moderate} ? ',~r' : '.0e')",
            "labelOverlap": "greedy",
        },
    }
