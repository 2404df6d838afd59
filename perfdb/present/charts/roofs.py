"""Which of the ceilings a roofline draws, and their lines."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from perfdb.messages import printable, shortened
from perfdb.present.charts.scene import Roof
from perfdb.present.charts.style import ROOF_COLORS
from perfdb.present.formatting import readable

Record = dict[str, Any]
FAR = 1e18  # lines run on this far, so that zooming out does not find their ends
_SAME_ROOF = 0.03  # measured clocks differ this much between runs on one device


def distinct_roofs(ceilings: list[Record], panels: Mapping[str, list[str | None]], column: str) -> Iterator[Roof]:
    """One for each of the `panels` of each ceiling, unless an earlier run has nearly the same."""
    distinct: dict[str, list[Record]] = defaultdict(list)
    for ceiling in ceilings:
        if ceiling["roof"] in panels and ceiling[column]:
            alike = (other for other in distinct[ceiling["roof"]] if other["device"] == ceiling["device"])
            if all(abs(other[column] / ceiling[column] - 1) > _SAME_ROOF for other in alike):
                distinct[ceiling["roof"]].append(ceiling)
    twins: dict[object, list[str]] = defaultdict(list)  # such as FP8 and INT8, whose labels would overprint
    for name, variants in sorted(distinct.items()):
        twins[tuple(round(one[column]) for one in variants) if name.startswith("tensor_") else name].append(name)
    highest = max((one[column] for ones in distinct.values() for one in ones if one["unit"] == "GFLOP/s"), default=0)
    owner = "run" if len({ceiling["run"] for ceiling in ceilings}) > 1 else "device"
    for name, *others in twins.values():
        title = {"issue": "Issue", "shared": "Shared", "mixed": "FMA peak"}.get(name)
        title = title or name.removesuffix("_bandwidth").upper().replace("TENSOR_", "Tensor ")
        title += "".join(f", {other.removeprefix('tensor_').upper()}" for other in others)
        for ceiling in distinct[name]:
            whose = f" ({shortened(printable(ceiling[owner] or ''), 16)})" if len(distinct[name]) > 1 else ""
            is_tera = ceiling["unit"] == "GFLOP/s" and highest >= 1e5
            amount = (
                f"{readable(ceiling[column] / 1000)} TFLOP/s"
                if is_tera
                else f"{readable(ceiling[column])} {ceiling['unit']}"
            )
            label = f"{title}: {amount}{whose}"
            yield from (Roof(panel, ceiling[column], label, ceiling["device"]) for panel in panels[name])


def roof_lines(roofs: list[Roof], levels: list[str]) -> list[Record]:
    """The rows that `layers.panel` draws. Only a panel of several levels tells them apart by colour."""
    highest_first = sorted(roofs, key=lambda roof: -roof.value)
    flats = [roof for roof in highest_first if roof.panel is None]
    slopes = [roof for roof in highest_first if roof.panel in levels]
    heights = [FAR * FAR, FAR, *(roof.value for roof in flats), 1 / FAR, 1 / FAR / FAR]
    rows: list[Record] = []
    for place, roof in enumerate(flats):
        start = min((roof.value / slope.value for slope in slopes if slope.device == roof.device), default=1 / FAR)
        neighbours = {"neighbours": heights[place : place + 5]}
        rows.append({"x": start, "y": roof.value, "x2": FAR, "y2": roof.value, "is_flat": True} | neighbours)
    for place, roof in enumerate(slopes):
        top = max((flat.value for flat in flats if flat.device == roof.device), default=FAR)
        rows.append(
            {"x": 1 / FAR, "y": roof.value / FAR, "x2": top / roof.value, "y2": top, "is_flat": False}
            | {"nth": sum(other.panel == roof.panel for other in slopes[:place])}
            | {"color": ROOF_COLORS[str(roof.panel)] if len(levels) > 1 else None}
        )
    return [row | {"value": roof.value, "text": roof.label} for row, roof in zip(rows, flats + slopes, strict=True)]


def landmarks(roofs: list[Roof], levels: list[str]) -> list[float]:
    """The intensities that show the roofs' corners, and enough of each slope to carry its label."""
    flats = [roof for roof in roofs if roof.panel is None]
    slopes = [roof for roof in roofs if roof.panel in levels]
    corners = [flat.value / slope.value for flat in flats for slope in slopes if flat.device == slope.device]
    # A lower roof's label must fit between the slope and the edge.
    return [corner * factor for corner in corners for factor in (1 / 6, 2 if corner == max(corners) else 30)]


def heights(roofs: list[Roof]) -> list[float]:
    """The rates that show the flat roofs, and the labels that may be stacked above the highest."""
    flats = [roof.value for roof in roofs if roof.panel is None]
    return flats + [top * 1.4 for top in sorted(flats)[2:][-1:]]
