"""Writes charts to files that need no network."""

import contextlib
import html
import json
import re
from collections.abc import Iterator
from typing import Any

import altair as alt
import vl_convert

from perfdb import files, messages
from perfdb.charts import SUFFIXES
from perfdb.charts.runtime import runtime
from perfdb.files import PathLike

# Vega's menu otherwise offers to send the chart to its online editor.
EMBED_OPTIONS = {
    "renderer": "svg",
    "actions": {"export": True, "source": False, "compiled": False, "editor": False},
}
# Vega draws nothing if a label is a name that JavaScript's objects inherit. A blank after it does not show.
_INHERITED_NAME = re.compile(
    r'(?<!\\)"(constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String|valueOf|__\w+__)"'
)


@contextlib.contextmanager
def unchecked() -> Iterator[None]:
    """Altair checks each object against the schema as it is made, which takes seconds. The tests check instead."""
    with alt.utils.schemapi.debug_mode(False):
        yield


def specification(chart: alt.TopLevelMixin) -> dict[str, Any]:
    bare = chart.copy(deep=False)
    datasets, bare.datasets = bare.datasets, alt.Undefined  # Altair would walk through every value
    with unchecked():
        text = json.dumps({**bare.to_dict(validate=False), "datasets": datasets})
    spec: dict[str, Any] = json.loads(_INHERITED_NAME.sub(r'"\1 "', text))
    return spec


def script_json(value: object) -> str:
    """JSON in which no name can close the script element around it."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def save(chart: alt.TopLevelMixin, output: PathLike, title: str) -> None:
    suffix, spec = files.suffix_of(output, SUFFIXES), specification(chart)
    if suffix == ".html":
        content = (
            f'<!DOCTYPE html>\n<meta charset="utf-8"><title>{html.escape(title)}</title>\n'
            '<link rel="icon" href="data:,">\n'
            f'<script>{runtime()}</script>\n<div id="chart"></div>\n'
            f'<script>vegaEmbed("#chart", {script_json(spec)}, {script_json(EMBED_OPTIONS)})</script>\n'
        ).encode()
    elif suffix == ".svg":
        content = vl_convert.vegalite_to_svg(spec).encode()
    else:
        content = vl_convert.vegalite_to_png(spec, scale=2) if suffix == ".png" else vl_convert.vegalite_to_pdf(spec)
    with files.replacing(output) as draft:
        draft.write_bytes(content)
    messages.say(f"Wrote {output}")
