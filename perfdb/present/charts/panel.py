"""Fills one plot of a roofline with its roofs, dots, labels and arrows."""

import math
from collections import defaultdict
from itertools import pairwise
from typing import Any

from perfdb.messages import shortened_apart
from perfdb.present.charts import geometry, layers
from perfdb.present.charts.geometry import Axis, Box, Dot
from perfdb.present.charts.marks import Marks
from perfdb.present.charts.roofs import FAR, roof_lines
from perfdb.present.charts.scene import Point, Scene
from perfdb.present.charts.style import GREY, INK, Spec

WALLS = {
    "global": {1: "stride 0", 1 / 4: "stride 1, 4 B", 1 / 8: "stride 1, 8 B", 1 / 32: "stride ≥ 32 B"},
    "shared": {1: "no conflict", 1 / 32: "32-way conflict"},
}
_CROWD = 20
_MOST_LABELS = 60


class Panel:
    """Shows one or more `levels`. Pixels count from the bottom left."""

    def __init__(self, scene: Scene, marks: Marks, levels: list[str], x: Axis, y: Axis) -> None:
        self._scene, self._marks, self._levels, self._x, self._y = scene, marks, levels, x, y
        self._rows: dict[str, list[dict[str, Any]]] = {kind: [] for kind in layers.KINDS}
        self._line_boxes: list[Box] = []
        self._roof_boxes: list[Box] = []
        self._text_boxes: list[Box] = []
        shown = [(point, level) for point in scene.points for level in levels if level in point.places]
        self._dots = sorted(shown, key=lambda dot: -dot[0].time_s)

    def chart(self, title: str, x_title: str, y_title: str | None) -> Spec:
        self._add_links()
        self._add_roofs()
        self._add_walls()
        self._add_arrows()
        self._add_labels()
        marks, name, x, y = self._marks, "_".join(self._levels), self._x, self._y
        self._rows["dots"] = [marks.record(point, level) for point, level in self._dots]
        marks.datasets |= {f"{name}_{kind}": rows for kind, rows in self._rows.items()}
        marks.parameters.append(layers.zoom(name))
        axes = layers.log_axis(name, "x", x.low, x.high, x_title), layers.log_axis(name, "y", y.low, y.high, y_title)
        return layers.panel(name, *axes, marks.looks()) | {"width": x.pixels, "height": y.pixels, "title": title}

    def _pixels(self, x: float, y: float) -> tuple[float, float]:
        return self._x.pixel(x), self._y.pixel(y)

    def _line(self, kind: str, start: tuple[float, float], end: tuple[float, float], **more: Any) -> None:
        self._rows[kind].append(dict(zip(("x", "y", "x2", "y2"), (*start, *end), strict=True)) | more)

    def _add_roofs(self) -> None:
        """Also keeps other labels off the room that theirs may take."""
        x, y = self._x, self._y
        self._rows["roofs"] = roof_lines(self._scene.roofs, self._levels)
        angle = math.atan2(y.pixels / y.decades, x.pixels / x.decades)
        across, up = math.cos(angle), math.sin(angle)
        for roof in self._rows["roofs"]:
            length, value = geometry.text_width(roof["text"]), roof["value"]
            if roof["is_flat"]:
                height = y.pixel(value)
                stacked = sum(abs(y.pixel(other) - height) <= 30 for other in roof["neighbours"])
                self._roof_boxes += geometry.along(max(x.pixel(roof["x"]), 0), height, x.pixels, height, 1)
                self._text_boxes.append(Box(x.pixels - length - 3, height + 3, x.pixels, height + 4 + 11 * stacked))
            else:
                entry, leaving = max(x.low, y.low / value), min(x.high, roof["x2"], y.high / value)
                x0, y0 = self._pixels(entry, entry * value)
                self._roof_boxes += geometry.along(x0, y0, *self._pixels(leaving, leaving * value), 1)
                lift = 2 - 11 * roof["nth"] if roof["nth"] else 7
                a, b = x0 + 18 * across - lift * up, y0 + 18 * up + lift * across
                self._text_boxes += geometry.along(a, b, a + length * across, b + length * up, 4)

    def _add_walls(self) -> None:
        taken = [Box.at(*self._pixels(*point.places[level]), 6, 6) for point, level in self._dots]
        taken += self._roof_boxes + self._text_boxes
        for intensity, name in WALLS.get(self._levels[0], {}).items():
            self._line("lines", (intensity, 1 / FAR), (intensity, FAR), color=GREY, width=1, dash=[4, 3])
            right, length, height = self._x.pixel(intensity), geometry.text_width(name), self._y.pixels
            spots = [Box(right - 13, low, right - 2, low + length) for low in range(4, height - 90, 10)]
            box = next((spot for spot in spots if not spot.touches_any(taken)), spots[0])
            self._rows["labels"].append(
                {"x": intensity, "y": self._y.value(box.bottom), "text": name, "color": "#666666"}
                | {"dx": 0, "dy": -7, "align": "left", "angle": 270}
            )
            self._text_boxes.append(box)
            self._line_boxes.append(Box(right, 0, right + 1, height))

    def _add_links(self) -> None:
        """A kernel's dots at each level are joined, and each to its issue rate."""
        for point in self._scene.points:
            places = sorted(point.places[level] for level in self._levels if level in point.places)
            if len(places) > 1:
                self._line("lines", places[0], places[-1], color="#cccccc", width=1)
                self._line_boxes += geometry.along(*self._pixels(*places[0]), *self._pixels(*places[-1]), 0.5)
            if self._scene.issued and point.issued_rate and self._levels[0] not in WALLS:
                for x, y in places:
                    left, right = (self._x.value(self._x.pixel(x) + side) for side in (-7, 7))
                    self._line("lines", (x, y), (x, point.issued_rate), color=INK, width=0.8, dash=[1, 2])
                    self._line("lines", (left, point.issued_rate), (right, point.issued_rate), color=INK, width=1)

    def _add_arrows(self) -> None:
        trails: dict[tuple[str, str], list[Point]] = defaultdict(list)
        for point, level in self._dots:
            trails[point.identity, level].append(point)
        for (_, level), points in trails.items():
            points.sort(key=lambda point: self._scene.runs.index(point.run))
            for before, after in pairwise(points):
                start, end = before.places[level], after.places[level]
                self._line("arrows", start, end, gap=self._marks.radius(after))
                self._line_boxes += geometry.along(*self._pixels(*start), *self._pixels(*end), 0.5)

    def _add_labels(self) -> None:
        labelled: dict[str, tuple[float, float]] = {}
        dots, places = [], []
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
                places.append(point.places[level])
        frame = Box(1, 1, self._x.pixels - 1, self._y.pixels - 1)
        for index, box, leader in geometry.place_labels(
            dots, self._line_boxes, self._roof_boxes, self._text_boxes, frame, crowded=len(labelled) > _CROWD
        ):
            (x, y), dot = places[index], dots[index]
            # Text is anchored on the side that faces its dot, since its width is only a guess.
            align = "left" if box.left > dot.x else "right" if box.right < dot.x else "center"
            anchor = {"left": box.left + 1, "right": box.right - 1, "center": dot.x}[align]
            self._rows["labels"].append(
                {"x": x, "y": y, "text": dot.label, "align": align}
                | {"dx": anchor - dot.x, "dy": dot.y - (box.bottom + box.top) / 2}
                | ({"leader_dx": leader[0] - dot.x, "leader_dy": dot.y - leader[1]} if leader else {})
            )
