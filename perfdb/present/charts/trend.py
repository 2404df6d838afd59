"""A metric against a metadata key: a small plot for each region or kernel."""

import re
from collections import Counter, defaultdict
from typing import Any

from perfdb import messages
from perfdb.present.charts import style
from perfdb.present.charts.style import Spec
from perfdb.rows import Answer, Rows

_MOST_PLOTS = 16
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?")


def largest(answer: Answer, by: str) -> Answer:
    """The rows of the regions or kernels that get a plot, largest first."""
    width, mean = 2 if by == "kernel" else 1, answer.rows.columns.index("mean")
    plots = defaultdict(list)
    for row in answer.rows.rows:
        plots[row[:width]].append(row)
    sizes = Counter({name: sum(abs(row[mean]) for row in rows) for name, rows in plots.items()})
    shown = [name for name, size in sizes.most_common(_MOST_PLOTS) if size or len(sizes) == 1]
    cut = [f"The {len(shown)} largest of {len(sizes):,}; choose others with --region."] * (len(shown) < len(sizes))
    return Answer(Rows(answer.rows.columns, [row for name in shown for row in plots[name]]), answer.notes + cut)


def draw(answer: Answer, metric: str, against: str, key: str | None, by: str) -> Spec:
    rows, notes = answer.rows, list(map(messages.printable, answer.notes))
    first_key = 2 if by == "kernel" else 1
    records: list[dict[str, Any]] = [
        {name: record[name] for name in ("count", "mean", "min", "max")}
        | {
            "name": messages.printable(": ".join([record["region"] or "(root)", *row[1:first_key]])),
            "x": row[first_key] and messages.printable(row[first_key]),
            "series": messages.printable(row[first_key + 1] or "(none)") if key else metric,
        }
        for row, record in zip(rows.rows, rows.records(), strict=True)
    ]
    notes += [f"Runs without {against} are left out."] * any(record["x"] is None for record in records)
    notes += ["Some values are of a sample of the launches."] * any(record["sampled"] for record in rows.records())
    order = {name: place for place, name in enumerate(dict.fromkeys(record["name"] for record in records))}
    plotted = [r | {"at": r["x"], "order": order[r["name"]]} for r in records if r["x"] is not None]
    return _facets(plotted, metric, against, key, notes)


def _facets(records: list[dict[str, Any]], metric: str, against: str, key: str | None, notes: list[str]) -> Spec:
    """Each record has a `name`, an `x` as text, a `series`, and the `mean`, `min` and `max` of its runs."""
    x: dict[str, Any] = {
        "field": "x",
        "type": "ordinal",
        "sort": "ascending" if against == "loaded_at" else None,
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
    elif against == "loaded_at":  # runs that were loaded together would fall on one spot
        x["axis"] |= {"labelExpr": "slice(datum.label, 0, 16)", "labelAngle": -30}
    elif all(_DATE.fullmatch(record["x"]) for record in records):
        records = [record | {"x": record["x"].replace(" ", "T") + "Z" * (len(record["x"]) > 10)} for record in records]
        x = {
            "field": "x",
            "type": "temporal",
            "scale": {"type": "utc", "padding": 10},
            "axis": {"title": against},
        }
    # A prefix such as the m of 150m would read as a unit.
    labels = "format(datum.value, abs(datum.value) >= 1e4 ? '.3~s' : '.4~g')"
    y = {"type": "quantitative", "axis": {"title": metric, "labelExpr": labels, "tickCount": 4}}
    color = {
        "field": "series",
        "type": "nominal",
        "scale": {"range": style.PALETTE},
        "legend": key and {"title": key},
    }
    tooltip = [{"field": name} for name in ("name", "series", "at", "count", "mean", "min", "max")]
    shared = {"x": x, "color": color}
    layers = [
        {
            "mark": {"type": "rule", "opacity": 0.6},
            "encoding": shared | {"y": y | {"field": "min"}, "y2": {"field": "max"}},
        },
        {
            "mark": {"type": "line", "point": True},
            "encoding": shared | {"y": y | {"field": "mean"}, "tooltip": tooltip},
        },
    ]
    header = {
        "title": None,
        "labelFontSize": 11,
        "labelFontWeight": "bold",
        "labelLimit": 240,
        "labelPadding": 3,
        "labelExpr": "truncate(datum.value, 36, 'left')",
    }
    return {
        "data": {"name": "statistics"},
        "spec": {"layer": layers, "width": 200, "height": 120},
        "facet": {"field": "name", "type": "nominal", "sort": {"field": "order", "op": "min"}, "header": header},
        "columns": 4,
        "resolve": {"scale": {"y": "independent"}, "axis": {"x": "independent"}},
        "title": style.heading(
            f"{metric} against {against}",
            ["Dots are means over runs; bars span the least to the greatest.", *notes],
        ),
        "datasets": {"statistics": records},
        "config": style.CONFIG,
    }
