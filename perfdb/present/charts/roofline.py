"""Lays a roofline out: a panel per memory level, the walls, the percentages and the notes."""

import textwrap
from collections.abc import Iterable

from perfdb import messages
from perfdb.present.charts import style
from perfdb.present.charts.geometry import Axis
from perfdb.present.charts.marks import Marks
from perfdb.present.charts.panel import WALLS, Panel
from perfdb.present.charts.percent_plot import percent_plot
from perfdb.present.charts.roofs import heights, landmarks
from perfdb.present.charts.scene import Point, Scene
from perfdb.present.charts.style import Spec

_HEIGHT = 340
_WIDTHS = {1: 640, 2: 440, 3: 330, 4: 260}
# A kernel with less of the time than this does not get to stretch the axes tenfold.
NEGLIGIBLE = 0.002


def draw(scene: Scene) -> Spec:
    """Adds to the scene's notes whatever the axes leave out."""
    marks = Marks(scene)
    groups = [scene.levels] if scene.together else [[level] for level in scene.levels]
    width = _WIDTHS[len(groups)]
    points = _weighty(scene)
    rates = [rate for point in points for level, (_, rate) in point.places.items() if level in scene.levels]
    rates += [point.issued_rate for point in points if scene.issued and point.issued_rate]
    y = Axis.around(rates + heights(scene.roofs), _HEIGHT)
    panels: list[Spec] = []
    for levels in groups:
        panel = Panel(scene, marks, levels, Axis.around(_intensities(scene, points, levels), width), y)
        title = ", ".join(level.upper() for level in levels)
        panels.append(panel.chart(title, scene.x_title, None if panels else scene.y_title))
    rows = [{"hconcat": panels, "spacing": 12}]
    if scene.walls:
        rows.append({"hconcat": [_walls(scene, marks, points, space) for space in WALLS], "spacing": 12})
    total_width = width * len(groups)
    if (percentages := percent_plot(scene, marks, total_width)) is not None:
        rows.append(percentages)
    notes = [line for note in scene.notes for line in textwrap.wrap(note, total_width // 5, subsequent_indent="  ")]
    independent = {"color": "independent", "shape": "independent"}
    body = {"vconcat": rows, "spacing": 18, "resolve": {"scale": independent}, "title": style.footnote(notes or [""])}
    return {
        "vconcat": [body],
        "title": style.heading(scene.title, scene.subtitle),
        "datasets": marks.datasets,
        "params": marks.parameters,
        "config": style.CONFIG,
    }


def _weighty(scene: Scene) -> list[Point]:
    """The points that the axes are fitted to."""
    least = NEGLIGIBLE * sum(point.time_s for point in scene.points)
    heavy = [point for point in scene.points if point.time_s >= least] or scene.points
    lowest = min((rate for point in heavy for _, rate in _places(scene, point)), default=0) / 10
    far = [p for p in scene.points if p.time_s < least and any(rate < lowest for _, rate in _places(scene, p))]
    if far:
        names = messages.listed(list(dict.fromkeys(point.label for point in far)))
        scene.notes.append(f"Too slow for these axes, and each under {NEGLIGIBLE:.1%} of the time: {names}.")
    left_out = set(map(id, far))
    return [point for point in scene.points if id(point) not in left_out]


def _places(scene: Scene, point: Point) -> Iterable[tuple[float, float]]:
    return (point.places[level] for level in scene.levels if level in point.places)


def _intensities(scene: Scene, points: list[Point], levels: list[str]) -> list[float]:
    dots = [point.places[level][0] for point in points for level in levels if level in point.places]
    return dots + landmarks(scene.roofs, levels)


def _walls(scene: Scene, marks: Marks, points: list[Point], space: str) -> Spec:
    places = [point.places[space] for point in points if space in point.places]
    if not places:
        scene.notes.append(f"No kernel has counted loads or stores of {space} memory.")
    x = Axis.around([*WALLS[space], *(intensity for intensity, _ in places)], _WIDTHS[2])
    roofs = [roof.value for roof in scene.roofs if roof.panel is None]
    y = Axis.around([*roofs, *(roof / 300 for roof in roofs), *(rate for _, rate in places)], _HEIGHT)
    per = "transaction" if space == "global" else "wavefront"
    return Panel(scene, marks, [space], x, y).chart(
        f"{space.capitalize()} memory walls",
        f"Load and store instructions per {per}",
        "Loads and stores (warp GIPS)",
    )
