"""A roofline panel in Vega-Lite. What depends on the axes is an expression, so that it follows a zoom."""

from itertools import pairwise
from typing import Any

from perfdb.present.charts.style import GREY, INK, Spec

# A panel reads one dataset of each kind, named after both.
KINDS = ("lines", "roofs", "arrows", "dots", "labels")


def panel(name: str, x: Spec, y: Spec, looks: Spec, ink: str = INK) -> Spec:
    """`x` and `y` come from `log_axis`, and `looks` are the dots' other channels."""
    position = {"x": x, "y": y}
    span = position | {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
    across, down = (f"scale('{name}_{axis}', {{}})".format for axis in "xy")
    color = {"expr": f"datum.color || '{ink}'"}

    def layer(kind: str, part: str, mark: Spec, encoding: Spec, **expressions: str) -> Spec:
        computed = {key: {"expr": text} for key, text in expressions.items()}
        return {
            "name": f"{name}_{part}",
            "data": {"name": f"{name}_{kind}"},
            "mark": {"clip": True, "aria": part == "dots", **mark, **computed},
            "encoding": encoding,
        }

    text = {"type": "text", "fontSize": 10, "baseline": "middle", "color": color}
    words = {"text": {"field": "text", "type": "nominal"}}
    run, rise = (f"({to(f'datum.{a}2')} - {to(f'datum.{a}')})" for to, a in ((across, "x"), (down, "y")))
    is_long, heading = f"hypot({run}, {rise}) > datum.gap + 8 ? 0.7 : 0", f"atan2({rise}, {run})"
    dots = {"type": "point", "filled": True, "opacity": 0.8, "stroke": "white", "strokeWidth": 0.6}
    sized = {
        "size": {"field": "area", "type": "quantitative", "scale": None},
        "tooltip": {"field": "tooltip", "type": "nominal"},
    }
    return {
        "name": name,
        "layer": [
            layer(
                "lines",
                "lines",
                {"type": "rule", "color": color},
                span,
                strokeWidth="datum.width",
                strokeDash="datum.dash || [1, 0]",
            ),
            layer("roofs", "roofs", {"type": "rule", "color": color, "strokeWidth": 1.5}, span),
            layer("arrows", "shafts", {"type": "rule", "color": ink, "strokeWidth": 0.8}, span, opacity=is_long),
            layer(
                "arrows",
                "heads",
                {"type": "point", "shape": "triangle", "filled": True, "size": 30, "color": ink},
                {},
                x=f"{across('datum.x2')} - (datum.gap + 3) * cos({heading})",
                y=f"{down('datum.y2')} - (datum.gap + 3) * sin({heading})",
                angle=f"90 + {heading} * 180 / PI",
                opacity=is_long,
            ),
            layer(
                "labels",
                "leaders",
                {"type": "rule", "color": GREY, "strokeWidth": 0.6},
                position
                | {
                    "x2": {"value": {"expr": f"{across('datum.x')} + datum.leader_dx"}},
                    "y2": {"value": {"expr": f"{down('datum.y')} + datum.leader_dy"}},
                },
            )
            | {"transform": [{"filter": "isValid(datum.leader_dx)"}]},
            layer("dots", "dots", dots, position | sized | looks),
            layer("roofs", "names", text, words, **_roof_label(name)),
            layer(
                "labels",
                "placed",
                text,
                position | words,
                dx="datum.dx",
                dy="datum.dy",
                align="datum.align",
                angle="datum.angle || 0",
            ),
        ],
    }


def zoom(name: str) -> dict[str, Any]:
    return {"name": f"{name}_zoom", "select": "interval", "bind": "scales", "views": [f"{name}_dots"]}


def log_axis(name: str, field: str, low: float, high: float, title: str | None) -> Spec:
    decades = f"log(domain('{name}_{field}')[1] / domain('{name}_{field}')[0]) / LN10"
    digit = "+slice(format(datum.value, '.0e'), 0, 1)"
    is_round = f"({decades} < 0.8 || indexof({decades} < 3.2 ? [1, 2, 5] : [1], {digit}) >= 0)"
    if field == "x":  # where decades are narrow, every other one
        is_round += f" && (range('{name}_x')[1] / ({decades}) > 38 || round(log(datum.value) / LN10) % 2 == 0)"
    is_moderate = "datum.value >= 1e-5 && datum.value < 1e9"
    return {
        "field": field,
        "type": "quantitative",
        "scale": {"type": "log", "domain": [low, high], "nice": False},
        "axis": {
            "title": title,
            "tickCount": 9,
            "ticks": False,
            "labelPadding": 5,
            "labelExpr": f"{is_round} ? format(datum.value, {is_moderate} ? ',~r' : '.0e') : ''",
            "labelOverlap": "greedy",
            "gridOpacity": {"expr": f"{is_round} ? 1 : 0"},
        },
    }


def _roof_label(name: str) -> dict[str, str]:
    """A slope's label lies where it enters the plot. Flat roofs' are at the right, stacked above any that are close."""
    x, y = f"'{name}_x'", f"'{name}_y'"
    entry = f"max(domain({x})[0], domain({y})[0] / datum.value)"
    heights = [f"scale({y}, datum.neighbours[{place}])" for place in range(5)]  # its own is in the middle
    close = [f"({lower} - {upper} <= 15)" for upper, lower in pairwise(heights)]
    top = f"({close[1]} ? ({close[0]} ? {heights[0]} : {heights[1]}) : {heights[2]})"
    flat_y = f"{top} - 9 - 11 * ({close[2]} ? ({close[3]} ? 2 : 1) : 0)"
    slope = f"atan2(scale({y}, 10) - scale({y}, 1), scale({x}, 10) - scale({x}, 1)) * 180 / PI"
    return {
        "x": f"datum.is_flat ? range({x})[1] - 3 : scale({x}, {entry})",
        "y": f"datum.is_flat ? ({flat_y}) : scale({y}, {entry} * datum.value)",
        "angle": f"datum.is_flat ? 0 : {slope}",
        "align": "datum.is_flat ? 'right' : 'left'",
        "dx": "datum.is_flat ? 0 : 18",
        "dy": "datum.is_flat ? 0 : datum.nth ? 11 * datum.nth - 2 : -7",
        "opacity": f"(datum.is_flat ? datum.x < domain({x})[1] : {entry} < datum.x2) ? 1 : 0",
    }
