"""Writes charts to files that need no network."""

import html
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from perfdb import messages
from perfdb.present import files, licences
from perfdb.present.charts import still
from perfdb.present.charts.style import Spec as Spec
from perfdb.present.files import PathLike
from perfdb.storage.cache import cached

if TYPE_CHECKING:
    import altair

SUFFIXES = (".html", ".svg", ".png", ".pdf")
HELP = "An .html, .svg, .png or .pdf file."
# Vega's menu otherwise offers to send the chart to its online editor.
_EMBED_OPTIONS = {
    "renderer": "svg",
    "actions": {"export": True, "source": False, "compiled": False, "editor": False},
}
# Vega draws nothing if a label is a name that JavaScript's objects inherit. A blank after it does not show.
_INHERITED_NAME = re.compile(
    r'(?<!\\)"(constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String|valueOf|__\w+__)"'
)


def as_altair(spec: Spec) -> "altair.VConcatChart | altair.FacetChart":
    import altair

    def part(spec: Spec) -> Any:
        # Given their parts, the constructors would rename the views, and the parameters that zoom would not follow.
        kinds = {"vconcat": altair.VConcatChart, "hconcat": altair.HConcatChart, "layer": altair.LayerChart}
        empty = next((kind() for key, kind in kinds.items() if key in spec), None)
        chart = (
            altair.FacetChart(spec=altair.Chart()) if "facet" in spec else altair.Chart() if empty is None else empty
        )
        for key, value in spec.items():
            setattr(chart, key, list(map(part, value)) if key in kinds else part(value) if key == "spec" else value)
        if "encoding" in spec:
            chart.encoding = altair.FacetedEncoding(**spec["encoding"])
        if "params" in spec:
            forms = {True: altair.TopLevelSelectionParameter, False: altair.VariableParameter}
            chart.params = [forms["select" in parameter](**parameter) for parameter in spec["params"]]
        if "data" in spec:
            chart.data = altair.NamedData(**spec["data"])
        return chart

    with altair.utils.schemapi.debug_mode(False):  # checking each part takes seconds, so the tests do it instead
        whole: altair.VConcatChart | altair.FacetChart = part(spec)
    return whole


def drawable(spec: Spec) -> Spec:
    safe: Spec = json.loads(_INHERITED_NAME.sub(r'"\1 "', json.dumps(spec)))
    return safe


def runtime() -> str:
    """Vega, Vega-Lite and vega-embed under their licence, and `labelDots`."""
    import vl_convert

    release = vl_convert.__version__  # type: ignore[attr-defined]
    vega = cached(f"vega-{release}.js", lambda: vl_convert.javascript_bundle().encode()).decode()  # type: ignore[call-arg]
    labels = Path(__file__).with_name("labels.js").read_text(encoding="utf-8")
    return f"/*\n{licences.charts()}*/\n{vega}\n{labels}"


def script_json(value: object) -> str:
    """JSON in which no name can close the script element around it."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")


def save(chart: Spec, output: PathLike, title: str) -> None:
    import vl_convert

    suffix, spec = files.suffix_of(output, SUFFIXES), drawable(chart)
    if suffix != ".html":
        still.freeze(spec)
    if suffix == ".html":
        content = (
            f'<!DOCTYPE html>\n<meta charset="utf-8"><title>{html.escape(title)}</title>\n'
            '<link rel="icon" href="data:,">\n'
            f'<script>{runtime()}</script>\n<div id="chart"></div>\n'
            f'<script>vegaEmbed("#chart", {script_json(spec)}, {{...{script_json(_EMBED_OPTIONS)}, patch: labelDots}})'
            "</script>\n"
        ).encode()
    elif suffix == ".svg":
        content = vl_convert.vegalite_to_svg(spec).encode()
    else:
        content = vl_convert.vegalite_to_png(spec, scale=2) if suffix == ".png" else vl_convert.vegalite_to_pdf(spec)
    with files.replacing(output) as draft:
        draft.write_bytes(content)
    messages.say(f"Wrote {output}")
