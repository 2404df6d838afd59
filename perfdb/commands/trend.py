"""Chart a metric against problem size, ranks, date or other metadata.

Example: perfdb trend gpu_time_s --against ProblemSizeRunParam --key variant -o scaling.svg
"""

from typing import Annotated

from perfdb.commands.options import (
    OUTPUT,
    By,
    Cli,
    Db,
    Fold,
    Metric,
    PathLike,
    Private,
    Region,
    Runs,
    Where,
    command,
)
from perfdb.commands.selection import redactor, selected
from perfdb.commands.stats import read_stats
from perfdb.errors import UsageError
from perfdb.present import files
from perfdb.present.charts import output as charts
from perfdb.present.charts.trend import draw, largest


@command(charts.as_altair)
def trend(
    metric: Metric,
    against: Annotated[str, Cli("Metadata for the x axis, or loaded_at.", "KEY")] = "loaded_at",
    *,
    output: Annotated[PathLike | None, Cli(charts.HELP, "FILE", OUTPUT, "trend.html")] = None,
    key: Annotated[str | None, Cli("A line for each value of this metadata.", "NAME")] = None,
    by: By = "region",
    run: Runs = None,
    where: Where = None,
    region: Region = None,
    fold: Fold = False,
    private: Private = False,
    db: Db = None,
) -> charts.Spec:
    """A metric `against` a metadata key, with a line for each value of another `key`, as an Altair chart."""
    if output:
        files.suffix_of(output, charts.SUFFIXES)
    if key == against:
        raise UsageError("--key and --against must differ")
    keys = [against, key] if key else [against]
    with selected(db, run, where, fold=fold) as (connection, runs):
        answer = largest(read_stats(connection, runs, metric, keys, by, region), by)
        redact = redactor(connection, runs, private=private)
    # Naming such a key is asking for it.
    chart = draw(answer if any(map(redact.hides, keys)) else redact(answer), metric, against, key, by)
    if output:
        charts.save(chart, output, f"{metric} against {against}")
    return chart
