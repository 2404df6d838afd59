"""`perfdb trend`"""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

from perfdb import files, messages
from perfdb.charts import SUFFIXES
from perfdb.commands.arguments import Many, Pairs
from perfdb.commands.privacy import read_redactor
from perfdb.commands.selection import fold_numbered_ranges, select_runs
from perfdb.commands.stats import mixed_machines, read_stats
from perfdb.errors import UsageError
from perfdb.files import PathLike
from perfdb.imports import importing_meanwhile
from perfdb.storage import database
from perfdb.storage.location import Location

if TYPE_CHECKING:
    import altair as alt

_MOST_PLOTS = 16


def trend(
    metric: str,
    against: str = "loaded_at",
    *,
    output: PathLike | None = None,
    key: str | None = None,
    by: str = "region",
    run: Many = None,
    where: Pairs = None,
    region: str | None = None,
    fold: bool = False,
    private: bool = False,
    db: Location = None,
) -> alt.FacetChart:
    """A metric `against` a metadata key, with a line for each value of another `key`, as an Altair chart."""
    if output:
        files.suffix_of(output, SUFFIXES)
    if key == against:
        raise UsageError("--key and --against must differ")
    with importing_meanwhile("perfdb.charts.trend"), database.reading(db) as connection:
        fold_numbered_ranges(connection, fold)
        runs = select_runs(connection, run, where)
        keys = [against, key] if key else [against]
        rows = read_stats(connection, runs, metric, keys, by, region)
        redact = read_redactor(connection, runs, private=private)
        rows = rows if any(map(redact.hides, keys)) else redact(rows)  # naming such a key is asking for it
        notes = list(map(messages.printable, mixed_machines(connection, runs, keys)))
    from perfdb.charts import output as chart_output
    from perfdb.charts.trend import draw

    first_key = 2 if by == "kernel" else 1
    records: list[dict[str, Any]] = [
        {name: record[name] for name in ("count", "mean", "min", "max")}
        | {
            "name": messages.printable(" ▸ ".join([record["region"] or "(root)", *row[1:first_key]])),
            "x": row[first_key] and messages.printable(row[first_key]),
            "series": messages.printable(row[first_key + 1] or "(none)") if key else metric,
        }
        for row, record in zip(rows.rows, rows.records(), strict=True)
    ]
    notes += [f"Runs without {against} are left out."] * any(record["x"] is None for record in records)
    notes += ["Some values are of a sample of the launches."] * any(record["sampled"] for record in rows.records())
    sizes: Counter[str] = Counter()
    for record in records:
        sizes[record["name"]] += abs(record["mean"])
    shown = [name for name, size in sizes.most_common(_MOST_PLOTS) if size or len(sizes) == 1]
    if len(shown) < len(sizes):
        notes.append(f"The {len(shown)} largest of {len(sizes):,}; choose others with --region.")
    plotted = [r | {"order": shown.index(r["name"])} for r in records if r["name"] in shown and r["x"] is not None]
    with chart_output.unchecked():
        chart = draw(plotted, metric, against, key, notes)
    if output:
        chart_output.save(chart, output, f"{metric} against {against}")
    return chart
