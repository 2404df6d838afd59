"""The look that all charts share."""

from typing import Any

Spec = dict[str, Any]  # Vega-Lite

# Okabe and Ito's colours, which stay apart for colour-blind readers, then three more.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7F3C8D", "#8C6D31", "#333333"]
GREY = "#999999"
INK = "#222222"
ROOF_COLORS = {
    "l1": "#D55E00",
    "l2": "#009E73",
    "l3": "#CC79A7",
    "dram": "#0072B2",
    "global": "#D55E00",
    "shared": "#D55E00",
}
CONFIG: dict[str, Any] = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "white",
    "view": {"stroke": "#bbbbbb"},
    "axis": {"gridColor": "#eeeeee", "domain": False, "tickColor": "#bbbbbb", "titleFontWeight": "normal"},
    "legend": {"orient": "top", "titleOrient": "left", "labelLimit": 220, "columns": 8},
    "title": {"anchor": "start", "fontSize": 12, "subtitleColor": "#555555"},
}


def heading(text: str, subtitle: list[str]) -> dict[str, Any]:
    return {"text": text, "subtitle": subtitle, "fontSize": 16, "subtitleFontSize": 11, "offset": 12}


def footnote(lines: list[str]) -> dict[str, Any]:
    return {
        "text": lines,
        "orient": "bottom",
        "fontSize": 10,
        "fontWeight": "normal",
        "color": "#555555",
        "offset": 14,
    }
