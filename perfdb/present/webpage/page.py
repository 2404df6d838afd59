"""Fills the report's template with its rows, its scripts and their libraries."""

import html
from collections import defaultdict
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from string import Template
from typing import Any

from perfdb import __version__
from perfdb.messages import listed, printable
from perfdb.present import csv_cells, licences
from perfdb.present.charts import layers, style
from perfdb.present.charts.output import runtime, script_json
from perfdb.present.charts.roofline import NEGLIGIBLE
from perfdb.present.charts.roofs import distinct_roofs, heights, landmarks, roof_lines
from perfdb.present.charts.staging import LEVELS, MODELS, STAND_INS
from perfdb.rows import Rows

_FOLDER = Path(__file__).parent
_LOOKS = {channel: {"field": channel, "type": "nominal", "scale": None} for channel in ("color", "shape")}
# Each uses only those before it.
_SCRIPTS = "text data selection charts tables overview timeline nodes flame tree roofline lists kernel main"


def render(tables: dict[str, Rows], redact: Callable[[Any], Any]) -> str:
    runs = [row[0] for row in tables["runs"].rows]
    tables = tables | {"roofs": _roofs(tables)}
    del tables["ceilings"]
    panel = layers.panel(
        "panel",
        layers.log_axis("panel", "x", 1, 2, ""),
        layers.log_axis("panel", "y", 1, 2, ""),
        _LOOKS,
        "currentColor",
    )
    settings = {
        "panel": panel | {"params": [layers.zoom("panel")], "datasets": {f"panel_{kind}": [] for kind in layers.KINDS}},
        "models": {name: model._asdict() for name, model in MODELS.items()},
        "levels": LEVELS,
        "standIns": STAND_INS,
        "negligible": NEGLIGIBLE,
        "palette": style.PALETTE[:-1],  # the last is too dark for a dark page
        "csv": {"formula": csv_cells.FORMULA, "number": csv_cells.NUMBER},
    }
    bundle = Path(str(metadata.distribution("itables").locate_file("itables/html/dt_bundle.js")))
    return Template(_read(_FOLDER / "page.html")).substitute(
        title=html.escape(printable(redact(listed(runs)))),
        version=__version__,
        style=_read(_FOLDER / "page.css"),
        licences=html.escape(f"{licences.charts()}\n{licences.tables()}"),
        tables=script_json({name: _columns(rows, redact) for name, rows in tables.items()}),
        settings=script_json(settings),
        chart_library=runtime(),
        table_library=script_json(_read(bundle)),
        script="\n".join(_read(_FOLDER / f"scripts/{name}.js") for name in _SCRIPTS.split()),
    )


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _columns(rows: Rows, redact: Callable[[Any], Any]) -> dict[str, object]:
    """Names repeat, so a column of text lists each once and refers to it by number."""
    columns: dict[str, object] = {}
    for name, values in zip(rows.columns, zip(*rows.rows, strict=True), strict=False):
        first = next((value for value in values if value is not None), None)
        if isinstance(first, str | list):
            codes: dict[Any, int] = {}
            keys = (tuple(value) if isinstance(value, list) else value for value in values)
            numbers = [codes.setdefault(key, len(codes)) for key in keys]
            columns[name] = {"values": [_printable(redact(key)) for key in codes], "codes": numbers}
        else:
            columns[name] = values
    return columns


def _printable(value: object) -> object:
    if isinstance(value, tuple):
        return list(map(_printable, value))
    return printable(value) if isinstance(value, str) else value


def _roofs(tables: dict[str, Rows]) -> Rows:
    """For each run, model and level, the lines to draw; a row without text is an x or a y to keep in view."""
    ceilings, precisions = defaultdict(list), defaultdict(set)
    for ceiling in tables["ceilings"].records():
        ceilings[ceiling["run"]].append(ceiling)
    for dot in tables["flop"].records() + tables["modelled"].records():
        precisions[dot["run"]].add(dot["precision"])
    rows: list[dict[str, Any]] = []
    for run, own in ceilings.items():
        for name, model in MODELS.items():
            flats = precisions[run] if name == "flop" else {"issue"}
            roofs = list(distinct_roofs(own, model.panels(LEVELS, flats), "value"))
            for level in {roof.panel for roof in roofs} - {None}:
                lines = roof_lines(roofs, [str(level)]) + [{"x": x} for x in landmarks(roofs, [str(level)])]
                lines += [{"y": y} for y in heights(roofs)]
                rows += [{"run": run, "model": name, "level": level} | line for line in lines]
    columns = list({name: None for row in rows for name in row})
    return Rows(columns, [tuple(map(row.get, columns)) for row in rows])
