"""Times perfdb beside its rivals. docs/speed.md has the set-up and the method."""

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import numpy as np

import perfdb
from benchmarks import inputs
from benchmarks.processes import PERFDB, call_time, measure, row, versus

RIVALS = Path(__file__).with_name("rivals.py")
TUTORIAL_LAUNCHES = 3445
RANGE_QUESTION = "SELECT * FROM range_times"
CLICKS = {
    "Choose a kernel": "#kernels tbody button",
    "Choose a region": "#kernels tbody td:nth-child(2) button",
    "Back to the whole run": "#crumbs button",
    "Sort": "#kernels th:nth-child(6)",
}
TIMED_CLICK = """async (target) => {
    const frame = () => new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
    const start = performance.now();
    document.querySelector(target).click();
    await frame();
    const answered = performance.now() - start;
    while (document.body.ariaBusy === "true") await frame();
    return [answered, performance.now() - start];
}"""


class Benchmarks:
    def __init__(self, corpus: Path, folder: Path, rival_python: str, nsys: str) -> None:
        self._corpus, self._folder, self._nsys = corpus, folder, nsys
        self._rival = [rival_python, RIVALS]
        self._tree = corpus / "rajaperf/raja-8M.cali"
        self._repeater = inputs.Repeater(self._tree.with_suffix(".ncu-repz"))
        self._db = folder / "benchmark.duckdb"

    def thicket(self) -> None:
        report = self._report("tutorial-size.ncu-rep", TUTORIAL_LAUNCHES)
        theirs = measure([*self._rival, "thicket_join", self._tree, report], memory=True)
        versus("Load 3,445 launches", self._load("--run=joined", self._tree, report, repeats=15), theirs)
        tutorial = sorted((self._corpus / "tutorial").rglob("*.cali"))
        for seed in range(100):
            inputs.caliper_variant(tutorial[seed % 6], self._folder / f"hundred/{seed}.cali", seed)
        for count, folder in ((6, self._corpus / "tutorial"), (100, self._folder / "hundred")):
            theirs = measure([*self._rival, "thicket_load", folder], repeats=3 if count < 10 else 1, memory=True)
            versus(f"Load {count} Caliper profiles", self._load(folder), theirs)

    def agreement(self) -> None:
        """Thicket reads Caliper's times in whole microseconds; perfdb has kernel times in nanoseconds."""
        tutorial = self._corpus / "tutorial"
        self._load(tutorial, repeats=1)
        columns = "[mean, std, min, median, max] AS five"
        for metric, query in {
            "time": f"SELECT path, {columns} FROM region_stats('time') WHERE len(path) > 0",
            "time (gpu)": f"SELECT path || ['cudaLaunchKernel', signature] AS path, {columns}"
            " FROM kernel_stats('calltree_gpu_time_s')",
        }.items():
            printed = subprocess.check_output([*self._rival, "thicket_stats", tutorial, metric], stderr=subprocess.PIPE)
            theirs = {tuple(path): five for path, five in json.loads(printed.splitlines()[-1])}
            ours = perfdb.sql(query, db=self._db)
            gaps = [np.ma.filled(five, np.nan) - theirs[tuple(path)] for path, five in ours.itertuples(index=False)]
            row(
                f"Statistics of `{metric}` at {len(gaps)} nodes",
                f"at most {1e6 * np.nanmax(np.abs(gaps)):.2g} µs apart",
            )

    def timelines(self) -> None:
        timeline = shutil.copyfile(self._corpus / "large/train-1000-steps.sqlite", self._folder / "timeline.sqlite")
        row("Load a timeline of 114,000 launches", self._load(timeline), "", "")
        theirs = measure([self._nsys, "stats", "--report", "nvtx_kern_sum", timeline], repeats=1)
        versus("Its time per range, beside `nsys stats`", self._command("sql", RANGE_QUESTION), theirs)
        longer = self._made("longer.sqlite", inputs.longer_timeline, timeline, 10)
        row("Load ten times that", self._load(longer, repeats=1), "", "")
        (self._folder / "trace").mkdir(exist_ok=True)
        trace = shutil.copyfile(self._corpus / "large/train-100-steps.json.gz", self._folder / "trace/trace.json.gz")
        row("Load a trace of 11,400 launches", self._load(trace), "", "")
        theirs = measure([*self._rival, "hta_ranges", trace.parent], repeats=1)
        versus("Its time per range, beside HolisticTraceAnalysis", self._command("sql", RANGE_QUESTION), theirs)
        (self._folder / "longer").mkdir(exist_ok=True)
        longer = self._made("longer/trace.json.gz", inputs.longer_trace, trace, 10)
        theirs = measure([*self._rival, "hta_diagnosis", longer.parent], repeats=1, memory=True)
        loaded, asked = self._load(longer), self._command("diagnose")
        versus("Load and diagnose ten times that", loaded._replace(seconds=loaded.seconds + asked.seconds), theirs)
        ranks = self._made("ranks", inputs.ranks_of_a_job, Path(__file__).parent.parent / "tests/samples/ddp", 64, 5)
        loaded, asked = self._load(ranks), self._command("diagnose")
        late = perfdb.sql("SELECT late_rank FROM findings WHERE finding = 'straggler'", db=self._db).late_rank.tolist()
        row(
            f"Load 64 ranks, and name the straggler {late}", loaded, asked, f"{1 + asked.seconds / loaded.seconds:.2f}×"
        )

    def huge(self) -> None:
        large, raw_page = (
            self._corpus / "large",
            Path(__file__).parent.parent / "tests/samples/bottlenecks-forms/raw-page.csv",
        )
        for work, paths in {
            "100,000 launches": ["--run=joined", self._tree, self._report("100000.ncu-repz", 100_000)],
            "A raw page of 224 MB": [self._made("large.csv", inputs.longer_csv, raw_page, 224)],
            "100,000 dispatches": [
                self._made("amd", inputs.longer_workload, self._corpus / "public/amd/mi200-mixbench", 100_000)
            ],
            "A trace of 5 GB": [self._made("5GB.json", inputs.longer_trace, large / "train-100-steps.json.gz", 122)],
            "10 million launches": [
                self._made("longest.sqlite", inputs.longer_timeline, large / "train-1000-steps.sqlite", 88)
            ],
        }.items():
            cost = self._load(*paths, repeats=1)
            row(work, cost, f"{cost.cores:.1f} cores", f"diagnose {self._command('diagnose')}")

    def page(self) -> None:
        """The report of 5,000 kernels in Chromium: until it is all drawn, and until a click's first frame."""
        from playwright.sync_api import sync_playwright

        self._load(self._made("kernels", inputs.many_kernels, None, 5000), "--gpu=A100-80GB", repeats=1)
        address = perfdb.report(output=self._folder / "report.html", db=self._db).absolute().as_uri()
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

            def settle(action: Callable[[], object] = lambda: None) -> None:
                action()
                page.wait_for_selector("body[aria-busy=false]")

            row("Open", f"{call_time(partial(settle, lambda: (page.goto('about:blank'), page.goto(address)))):.2f} s")
            for what, target in CLICKS.items():
                row(what, *(f"{ms:.0f} ms" for ms in page.evaluate(TIMED_CLICK, target)))
                settle()

    def year(self) -> None:
        nights = self._folder / "year"
        for night in range(1000):
            inputs.caliper_variant(self._tree, nights / f"night-{night:04}.cali", night)
            self._report(f"year/night-{night:04}.ncu-repz", 600, night)
        first = self._load(*nights.glob("night-0000.*"))
        whole = measure([*PERFDB, "load", "--db", self._db, nights], repeats=1, memory=True)
        (values,) = perfdb.sql("SELECT count(*) AS n FROM launch_metrics", db=self._db).n
        row("Load 1,000 runs of 600 launches", whole, f"{self._db.stat().st_size / values:.1f} bytes a value")
        row("Load the folder again", self._command("load", nights), "")
        last = []
        for night in ("night-0997", "night-0998", "night-0999"):
            perfdb.remove(night, db=self._db)
            last.append(measure([*PERFDB, "load", "--db", self._db, *nights.glob(f"{night}.*")], repeats=1))
        row("Load the last run", sorted(last)[1], f"{sorted(last)[1].seconds / first.seconds:.2f} times the first")
        self.questions()

    def questions(self) -> None:
        """Asks the database that `year` left."""
        a, b = "night-0400", "night-0900"
        row("`--help`", measure([*PERFDB, "--help"]), "")
        for name, arguments, options in [
            ("runs", [], {}),
            ("describe", ["kernels"], {}),
            ("ceilings", [], {"run": a}),
            ("tree", [], {"run": a}),
            ("diagnose", [], {"run": a}),
            ("compare", [a, b], {}),
            ("stats", ["gips"], {}),
            ("trend", ["gpu_time_s"], {"output": self._folder / "trend.html"}),
            ("roofline", [], {"run": a, "output": self._folder / "roofline.html"}),
            ("roofline", [], {"run": a, "output": self._folder / "roofline.svg"}),
            ("roofline", [], {"run": a, "output": self._folder / "roofline.png"}),
            ("report", [], {"run": a, "output": self._folder / "report.html"}),
        ]:
            flags = [f"--{option}={value}" for option, value in options.items()]
            in_python = call_time(partial(getattr(perfdb, name), *arguments, **options, db=self._db))
            row(
                f"`{name}` {Path(options.get('output', '')).suffix}",
                self._command(name, *arguments, *flags),
                f"{in_python:.2f} s",
            )
        row("`report` of two", self._command("report", "--run", a, "--run", b, "-o", self._folder / "report.html"))
        for form in ("csv", "table", "json", "markdown"):
            row(
                f"540,000 rows as {form}",
                self._command("sql", f"--format={form}", f"FROM launch_metrics WHERE run IN ('{a}', '{b}')"),
            )
        views = "SELECT table_name FROM duckdb_columns() WHERE schema_name = 'main' AND column_name = 'run'"
        queries = {
            view: f"FROM {view} WHERE run IN ('{a}', '{b}')" for view in perfdb.sql(views, db=self._db).table_name
        }
        costs = {view: self._command("sql", "--format=csv", query) for view, query in queries.items()}
        ranked = sorted(costs, key=costs.get)
        for place in (len(ranked) // 2, *range(len(ranked) - 4, len(ranked))):
            view = ranked[place]
            in_python = call_time(partial(perfdb.sql, queries[view], db=self._db))
            with duckdb.connect(self._db, read_only=True) as connection:
                in_sql = call_time(partial(_rows_of, connection, queries[view]))
            row(f"`{view}` ({place + 1} of {len(ranked)})", costs[view], f"{in_python:.2f} s", f"{in_sql:.2f} s")
        every_run = [*PERFDB, "export", "instruction_roofline", "-o", self._folder / "all.parquet", "--db", self._db]
        row("Export `instruction_roofline` of all runs", measure(every_run, memory=True), "")

    def _report(self, name: str, launches: int, seed: int = 0) -> Path:
        path = self._folder / name
        return path if path.exists() else self._repeater.write(path, launches, seed)

    def _made(self, name: str, make: Callable[..., Path], source: Path | None, *sizes: int) -> Path:
        path = self._folder / name
        return path if path.exists() else make(*[source] * bool(source), path, *sizes)

    def _load(self, *arguments: object, repeats: int = 3):
        return measure([*PERFDB, "load", "--db", self._db, *arguments], repeats=repeats, fresh=self._db, memory=True)

    def _command(self, name: str, *arguments: object):
        return measure([*PERFDB, name, "--db", self._db, *arguments], repeats=5)


def _rows_of(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    connection.execute(f"CREATE OR REPLACE TEMP TABLE result AS {query}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "groups", nargs="+", choices=["thicket", "agreement", "timelines", "huge", "page", "year", "questions"]
    )
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--folder", type=Path, required=True, help="for 25 GB of inputs, which are reused")
    parser.add_argument("--rival-python", default=sys.executable)
    parser.add_argument("--nsys", default="nsys")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    benchmarks = Benchmarks(given.corpus, given.folder, given.rival_python, given.nsys)
    for group in given.groups:
        getattr(benchmarks, group)()
