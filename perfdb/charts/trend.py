"""A metric against a metadata key: a small plot for each region or kernel."""

import re
from typing import Any

import altair as alt

from perfdb.charts import style

_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?")


def draw(records: list[dict[str, Any]], metric: str, against: str, key: str | None, notes: list[str]) -> alt.FacetChart:
    """Each record has a `name`, an `x` as text, a `series`, and the `mean`, `min` and `max` of its runs."""
    x: dict[str, Any] = {
        "field": "x",
        "type": "ordinal",
        "sort": None,
        "axis": {"title": against, "labelOverlap": True},
    }
    if all(_NUMBER.fullmatch(record["x"]) for record in records):
        records = [record | {"x": float(record["x"])} for record in records]
        values = sorted({record["x"] for record in records})
        is_wide = values[0] > 0 and values[-1] >= 8 * values[0]
        x = {
            "field": "x",
            "type": "quantitative",
            "scale": {"type": "log" if is_wide else "linear", "zero": False},
        }
        x["scale"] |= {"nice": False, "padding": 10}
        x["axis"] = {"title": against, "format": ".3~s" if values[-1] >= 1e4 else "~g", "labelOverlap": True}
        x["axis"] |= {"values": values} if len(values) <= 8 else {}
    elif all(_DATE.fullmatch(record["x"]) for record in records):
        records = [record | {"x": record["x"].replace(" ", "T") + "Z" * (len(record["x"]) > 10)} for record in records]
        x = {
            "field": "x",
            "type": "temporal",
            "scale": {"type": "utc", "padding": 10},
            "axis": {"title": against},
        }
    y = {"type": "quantitative", "axis": {"title": metric, "format": ".3~s", "tickCount": 4}}
    color = {
        "field": "series",
        "type": "nominal",
        "scale": {"range": style.PALETTE},
        "legend": key and {"title": key},
    }
    tooltip = [{"field": name} for name in ("name", "series", "x", "count", "mean", "min", "max")]
    spread = alt.FacetedEncoding(x=x, color=color, y=y | {"field": "min"}, y2={"field": "max"})
    means = alt.FacetedEncoding(x=x, color=color, y=y | {"field": "mean"}, tooltip=tooltip)
    layers = [
        alt.Chart(mark=alt.MarkDef("rule", opacity=0.6), encoding=spread),
        alt.Chart(mark=alt.MarkDef("line", point=True), encoding=means),
    ]
    header = {
        "title": None,
        "labelFontSize": 11,
        "labelFontWeight": "bold",
        "labelLimit": 240,
        "labelPadding": 3,
        "labelExpr": "truncate(datum.value, 36, 'left')",
    }
    return alt.FacetChart(
        data=alt.NamedData("statistics"),
        spec=alt.LayerChart(layer=layers, width=200, height=120),
        facet={"field": "name", "type": "nominal", "sort": {"field": "order", "op": "min"}, "header": header},
        columns=4,
        resolve={"scale": {"y": "independent"}},
        title=style.heading(
            f"{metric} against {against}",
            ["Dots are means over runs; bars span the least to the greatest.", *notes],
        ),
        datasets={"statistics": records},
        config=style.CONFIG,
    )
