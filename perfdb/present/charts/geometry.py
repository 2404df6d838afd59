"""Positions on logarithmic axes, and labels that keep clear of each other and of the dots."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

Position = tuple[float, float]

LINE_HEIGHT = 11
_DIRECTIONS = [(1, 0), (-1, 0), (0, 1), (0, -1), (0.75, 0.75), (-0.75, 0.75), (0.75, -0.75), (-0.75, -0.75)]
_DIRECTIONS += [(across, up) for across in (0.92, -0.92) for up in (0.38, -0.38)]
_LEADER_LENGTHS = (0, 12, 24, 38, 54, 75, 100)
_MAJOR = 8  # the first dots, which take most time


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    pixels: int

    @classmethod
    def around(cls, values: Sequence[float], pixels: int) -> "Axis":
        low, high = math.log10(min(values, default=1)), math.log10(max(values, default=1))
        margin = max(0.25, 0.09 * (high - low), (1.3 - (high - low)) / 2)
        return cls(10 ** (low - margin), 10 ** (high + margin), pixels)

    @property
    def decades(self) -> float:
        return math.log10(self.high / self.low)

    def pixel(self, value: float) -> float:
        return self.pixels * math.log10(value / self.low) / self.decades

    def value(self, pixel: float) -> float:
        return self.low * math.pow(10, pixel / self.pixels * self.decades)


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def at(cls, x: float, y: float, half_width: float, half_height: float) -> "Box":
        return cls(x - half_width, y - half_height, x + half_width, y + half_height)

    def touches(self, other: "Box") -> bool:
        return self[0] < other[2] and other[0] < self[2] and self[1] < other[3] and other[1] < self[3]

    def touches_any(self, others: Sequence["Box"]) -> bool:
        left, bottom, right, top = self
        return any(True for a, b, c, d in others if bottom < d and b < top and left < c and a < right)

    def holds(self, other: "Box") -> bool:
        return self[0] <= other[0] and self[1] <= other[1] and self[2] >= other[2] and self[3] >= other[3]


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    label: str | None


class Placed(NamedTuple):
    dot: int
    box: Box
    leader: Position | None  # where a line from the dot ends


def text_width(text: str) -> float:
    """A generous guess, in pixels, for 10-point Helvetica."""
    return (
        sum(
            3.2 if c in "iljtfr.,:;()<>|1 /" else 7.2 if c.isupper() or c in "mw" else 5.7 if c.isascii() else 10
            for c in text
        )
        + 3
    )


def along(x0: float, y0: float, x1: float, y1: float, thickness: float) -> list[Box]:
    """Small boxes that cover a line."""
    steps = max(1, min(300, round(math.hypot(x1 - x0, y1 - y0) / 4)))
    return [
        Box.at(x0 + (x1 - x0) * at / steps, y0 + (y1 - y0) * at / steps, thickness, thickness)
        for at in range(steps + 1)
    ]


def place_labels(
    dots: Sequence[Dot], lines: list[Box], roofs: list[Box], texts: list[Box], frame: Box, *, crowded: bool
) -> Iterator[Placed]:
    """Label the dots in order while there is room. In a `crowded` plot only those that stand apart are labelled."""
    marks = [Box.at(dot.x, dot.y, dot.radius, dot.radius) for dot in dots]
    barriers = roofs  # a leader that crossed a roof or another leader would point the reader to the wrong place
    for index, dot in enumerate(dots):
        if dot.label is None or not marks[index].touches(frame):
            continue
        is_major = index < _MAJOR
        if crowded and not is_major and sum(math.hypot(dot.x - other.x, dot.y - other.y) < 11 for other in dots) > 2:
            continue
        near = Box.at(dot.x, dot.y, 300, 100)
        rivals = [other for other, mark in zip(dots, marks, strict=True) if other is not dot and mark.touches(near)]
        solid = [box for box in marks + texts if box.touches(near)]
        # A leader may start among dots that overlap its own, or along the roof that it is at.
        start = Box.at(dot.x, dot.y, dot.radius + 5 * is_major, dot.radius + 5 * is_major)
        uncrossable = [box for box in solid + barriers if box.touches(near) and not box.touches(start)]
        is_sparing = crowded and not is_major
        # Where it must be labelled, a label may at worst lie across a line.
        for avoided in [solid + [box for box in lines + barriers if box.touches(near)], solid][: 2 - is_sparing]:
            spots = _candidates(dot, _LEADER_LENGTHS[:3] if is_sparing else _LEADER_LENGTHS)
            free = (spot for spot in spots if frame.holds(spot[0]) and not spot[0].touches_any(avoided))
            if found := next((spot for spot in free if _is_clear(*spot, dot, rivals, uncrossable)), None):
                texts = [*texts, found[0]]
                barriers = barriers + (along(dot.x, dot.y, *found[1], 0.5) if found[1] else [])
                yield Placed(index, *found)
                break


def _is_clear(box: Box, leader: Position | None, dot: Dot, rivals: list[Dot], uncrossable: list[Box]) -> bool:
    """Whether a reader can tell whose label it is."""
    if leader:
        if min((_gap(box, other) for other in rivals), default=99) < 7:
            return False
        return not any(part.touches_any(uncrossable) for part in along(dot.x, dot.y, *leader, 1.6))
    return all(_gap(box, other) >= _gap(box, dot) + 3 for other in rivals)


def _gap(box: Box, dot: Dot) -> float:
    across = max(box.left - dot.x, dot.x - box.right, 0)
    return math.hypot(across, max(box.bottom - dot.y, dot.y - box.top, 0)) - dot.radius


def _candidates(dot: Dot, lengths: Sequence[int]) -> Iterator[tuple[Box, Position | None]]:
    half_width, half_height = text_width(dot.label or "") / 2, LINE_HEIGHT / 2
    for length in lengths:
        reach = dot.radius + 1.5 + length
        for across, up in _DIRECTIONS:
            x, y = dot.x + across * reach * (1.35 if up and not length else 1), dot.y + up * reach
            centre_x = x + math.copysign(half_width, across) * bool(across)
            centre_y = y + math.copysign(half_height, up) * bool(up)
            yield Box.at(centre_x, centre_y, half_width, half_height), (x, y) if length else None
