// The tables of findings, kernels, changes, runs and metadata.
const regionColumn = textColumn("Region", (row) => regionText(row.path), (text, row) => nameLink(text, () => chooseRegion(row.path)));
const kernelColumn = (title) => textColumn(title, (row) => row.kernel ?? regionText(row.path),
  (text, row) => nameLink(text, () => chooseRow(row)));
const proseColumn = (title, field) => textColumn(title, field, undefined, "prose");

panel("run", ({ run }) => {
  drawTable("findings", [
    kernelColumn("Kernel or region"),
    numberColumn("Rank", "rank"),
    textColumn("Finding", "finding", words),
    numberColumn("Could save", "saving_ns", nanoseconds),
    proseColumn("Evidence", "evidence"),
    proseColumn("Advice", "advice"),
    textColumn("Line", lineText, (text) => element("code", {}, text), "prose"),
    regionColumn,
  ], [...rowsOf("findings", run)].sort((a, b) => a.rank - b.rank), {
    keep: isShown,
    help: "Savings are estimates, and those of one kernel overlap.",
  });
  drawTable("metadata", [textColumn("Key", "key"), proseColumn("Value", "value")], rowsOf("metadata", run));
  const notes = rowsOf("notes", run);
  find("#notes").hidden = !notes.length;
  fill(find("#notes > div"), notes.map(({ text }) => note(text)));
});

panel("run model level", ({ run, model: name, level }) => {
  const model = settings.models[name];
  const rows = rowsOf("kernels", run).map((kernel) => {
    const [dot] = [...rowsAbout(name, kernel)].sort((a, b) => b.flops - a.flops);
    return { ...kernel, ...dot, class: rowsAbout("signals", kernel)[0]?.class };
  });
  drawTable("kernels", [
    kernelColumn("Kernel"),
    regionColumn,
    numberColumn("Share of kernel time", "pct_of_run", percent),
    numberColumn("GPU time", "calltree_gpu_time_s", seconds),
    numberColumn("Launches", (row) => row.calltree_launches ?? row.launches),
    numberColumn("Profiled time", "duration_ns", nanoseconds),
    textColumn("Sampled", (row) => (row.sampled ? "yes" : null)),
    textColumn("Main precision", "precision", words),
    numberColumn(model.unit, model.rate),
    ...(level === "all" ? settings.levels : [level]).map((one) => numberColumn(`${words(one)} intensity`, `${one}_intensity`)),
    numberColumn("Percent of roof", "pct_of_roof", percent),
    textColumn("Nearest roof", "bound_by", words),
    textColumn("Class", "class", words),
  ], rows, { keep: isShown, help: rows.some((row) => row.duration_ns) ? `Intensity is in ${model.x_title.replace("Warp", "warp")}. ${CLOCKS}` : "" });
});

panel("once", () => {
  const changes = rowsWhere("changes");
  const perLaunch = changes[0]?.basis === "per launch" ? ", a launch" : "";
  drawTable("changes", [
    regionColumn,
    textColumn("Kernel", "kernel", (name, row) => name && nameLink(name, () => chooseRow({ ...row, run: selection.run }))),
    changeColumn,
    numberColumn(`Own time in A${perLaunch}`, "a_time_s", seconds),
    numberColumn(`Own time in B${perLaunch}`, "b_time_s", seconds),
    numberColumn("With inner regions, A", "a_inclusive_s", seconds),
    numberColumn("With inner regions, B", "b_inclusive_s", seconds),
    numberColumn("B/A", "time_ratio", times),
    numberColumn("Launches in A", (row) => (perLaunch ? null : row.a_launches)),
    numberColumn("Launches in B", (row) => (perLaunch ? null : row.b_launches)),
    numberColumn("A of roof", "a_pct_of_roof", percent),
    numberColumn("B of roof", "b_pct_of_roof", percent),
    proseColumn("What changed (× is B over A)", "explanation"),
  ], changes, { keep: isShown, help: rowsWhere("verdict").slice(1).map(({ text }) => element("div", {}, text)) });
  drawTable("runs", [
    textColumn("Run", "run", (run) => nameLink(run, () => chooseRun(run))),
    textColumn("Device", "device"),
    textColumn("Call tree", "calltree_format"),
    numberColumn("Wall clock", "wall_ns", nanoseconds),
    numberColumn("GPU time", "gpu_time_inclusive_s", seconds),
    numberColumn("CPU time", "cpu_time_inclusive_s", seconds),
    numberColumn("Profiled time", "duration_inclusive_ns", nanoseconds),
    numberColumn("Launches", "launches"),
    numberColumn("Unmatched", "unmatched_launches"),
    textColumn("Loaded", "loaded_at"),
  ], runs, { isMarked: (row) => row.run === selection.run });
});

panel("run model level region search", () => ["findings", "kernels", "changes"].forEach((name) => grids.get(name)?.draw()));
panel("run kernel", () => grids.forEach((grid) => grid.draw("page")));

// Runs are set side by side on one clock: the first that the chosen run has.
function drawOverRuns(target, rows, clocks) {
  const own = rows.find((row) => row.run === selection.run) ?? rows[0] ?? {};
  const [title, field, unit] = clocks.find(([, name]) => own[name] != null && !(name.startsWith("duration") && own.sampled)) ?? clocks[0];
  const timed = rows.filter((row) => row[field] != null && !(field.startsWith("duration") && row.sampled));
  return drawHistory(target, title, new Map(timed.map((row) => [row.run, row[field] * unit])));
}

panel("run region width", ({ region }) => {
  const rows = rowsWhere("tree", "name", region.at(-1) ?? "(root)").filter((row) => row.kind === "region" && pathKey(row.path) === pathKey(region));
  find("#history").hidden = rows.filter((row) => row.gpu_time_inclusive_s ?? row.duration_inclusive_ns ?? row.cpu_time_inclusive_s).length < 3;
  return !find("#history").hidden && drawOverRuns(find("#history .chart"), rows,
    [["GPU time", "gpu_time_inclusive_s", 1], ["Profiled time", "duration_inclusive_ns", 1e-9], ["CPU time", "cpu_time_inclusive_s", 1]]);
});
