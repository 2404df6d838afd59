"""Fills the report's template."""

import base64
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2

from perfdb import __version__
from perfdb.present import formatting
from perfdb.present.charts import output as chart_output
from perfdb.present.charts.marks import SCOPE
from perfdb.present.charts.scene import region_key
from perfdb.present.csv_cells import as_csv
from perfdb.rows import Rows


@dataclass
class Table:
    name: str
    title: str
    data: Rows  # what its CSV holds
    shown: Rows
    paths: list[list[str]] | None = None  # each row's region, if it has one
    notes: list[str] = field(default_factory=list)


@dataclass
class Figure:
    name: str
    title: str
    specification: dict[str, Any] | None
    table: Table | None
    notes: list[str]


def render(title: str, summary: Table, tree: Table, figures: list[Figure], tables: list[Table]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"readable": formatting.readable, "region_key": region_key, "csv_link": _csv_link}
    settings = {
        "charts": {figure.name: figure.specification for figure in figures if figure.specification},
        "options": chart_output.EMBED_OPTIONS,
        "scope": SCOPE,
    }
    return environment.get_template("page.html").render(
        title=title,
        version=__version__,
        summary=summary,
        tree=tree,
        figures=figures,
        tables=tables,
        numeric_columns=formatting.numeric_columns,
        runtime=chart_output.runtime(),
        settings=chart_output.script_json(settings),
    )


def _csv_link(rows: Rows) -> str:
    # The byte order mark tells spreadsheets that it is UTF-8.
    return "data:text/csv;base64," + base64.b64encode(as_csv(rows).encode("utf-8-sig")).decode()
