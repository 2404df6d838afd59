"""What a roofline shows, in terms that suit both models."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass
class Point:
    run: str
    label: str
    path: list[str]
    identity: str  # the same in every run, so that arrows can join them
    group: str
    precision: str
    time_s: float
    places: dict[str, tuple[float, float]]  # intensity and rate, by panel
    issued_rate: float | None
    percentages: dict[str, float]  # by roof
    details: dict[str, str]


class Roof(NamedTuple):
    panel: str | None  # None for a flat roof, which is in every panel
    value: float
    label: str
    device: str | None


@dataclass
class Scene:
    title: str
    subtitle: list[str]
    x_title: str
    y_title: str
    runs: list[str]
    levels: list[str]
    points: list[Point]
    roofs: list[Roof]
    notes: list[str] = field(default_factory=list)
    together: bool = False
    issued: bool = False
    walls: bool = False
