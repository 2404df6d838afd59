// The first screen: the budget, the top findings and the totals of two runs.
const CATEGORIES = { compute: "#0072B2", communication: "#CC79A7", copy: "#E69F00", idle: "#9aa3ad" };
const TOP = 3;

const stack = (parts) => [
  element("div", { className: "stack" }, parts.map(({ color, pct }) => element("i", { style: `width: ${pct}%; background: ${color}` }))),
  element("div", { className: "key" }, parts.map(({ color, pct, name, time }) => swatch(color, name, ` ${percent(pct)}, ${time}`))),
];

function findingCard(row, { withPlace = true } = {}) {
  const place = row.kernel == null ? regionText(row.path) : `${shortened(row.kernel, 60)} in ${regionText(row.path)}`;
  return element("div", { className: "finding" },
    row.advice && row.saving_ns > 0 && element("span", { className: "saving" }, `could save ${nanoseconds(row.saving_ns)}`),
    element("b", {}, words(row.finding)),
    withPlace && [": ", link(place, () => chooseRow(row))],
    row.advice && element("p", {}, row.advice.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase())),
    row.line && element("p", {}, element("code", {}, lineText(row))),
    note(row.evidence));
}

const lineText = (row) => (row.line ? `${row.file.split("/").at(-1)}:${row.line}${row.line_text ? `: ${row.line_text.trim().replace(/\s+/g, " ")}` : ""}` : null);

panel("run region", ({ run, region }) => {
  const here = (row) => pathKey(row.path) === pathKey(region);
  const node = rowsOf("tree", run).find((row) => row.kind === "region" && here(row)) ?? {};
  const budget = rowsOf("budget", run).filter(here);
  const leaves = rowsOf("tree", run).filter((row) => row.kind !== "region" && row.pct_of_gpu_time > 0);
  const longest = (leaves.length ? leaves : rowsOf("kernels", run)).filter((row) => isInside(row.path, region))
    .map((row) => ({ ...row, kernel: row.kernel ?? row.name, pct: row.pct_of_gpu_time ?? row.pct_of_run }))
    .filter(({ pct }) => pct > 0).sort((a, b) => b.pct - a.pct).slice(0, 5);
  const categories = Object.entries(CATEGORIES).flatMap(([category, color]) => budget.filter((row) => row.category === category)
    .map((row) => ({ color, pct: row.pct, name: words(category), time: nanoseconds(row.duration_ns) })));
  const kernels = longest.map((row, at) => ({
    color: settings.palette[at],
    pct: row.pct,
    name: link(shortened(row.kernel, 32), () => chooseRow(row)),
    time: seconds(row.gpu_time_inclusive_s) || nanoseconds(row.duration_ns),
  }));
  const { wall_ns: wall, ranks } = runs.find((row) => row.run === run);
  const gpus = budget[0]?.gpus > 1 ? `, as a mean of ${budget[0].gpus} GPUs` : "";
  fill(find("#budget > div"),
    figures({
      "Wall clock": !region.length && nanoseconds(wall),
      "GPU time": seconds(node.gpu_time_inclusive_s),
      "CPU time": (region.length > 0 || wall == null) && seconds(node.cpu_time_inclusive_s),
      "Profiled time": nanoseconds(node.duration_inclusive_ns),
      Launches: amount(node.launches_inclusive),
    }),
    budget.length ? stack(categories) : kernels.length > 0 && stack(kernels),
    budget.length > 0 && note(region.length ? `The GPU's time on this region's work, or waiting for it${gpus}.`
      : `From the first GPU event to the last${gpus}.`),
    !budget.length && kernels.length > 0 && note("The longest work on the GPU, as shares of all of it in the run.",
      !rowsOf("budget", run).length && " A timeline would show the waits too."),
    ranks > 1 && note(`GPU time, CPU time and launches add up over ${amount(ranks)} ranks.`),
    node.sampled && node.gpu_time_inclusive_s == null && note("Only a sample of the launches was profiled, so there are no totals. A timeline would give them."),
    node.gpu_time_inclusive_s != null && node.duration_inclusive_ns != null && note(CLOCKS));
});

panel("run region search", ({ run }) => {
  const best = new Map();
  for (const row of rowsOf("findings", run).filter((row) => row.advice && row.saving_ns !== 0 && isShown(row)).sort((a, b) => a.rank - b.rank)) {
    // A cause says more than its kernel's class.
    if (best.get(row.kernel_rank)?.kind !== "cause" && (row.kind === "cause" || !best.has(row.kernel_rank))) best.set(row.kernel_rank, row);
  }
  const hasEvidence = rowsOf("findings", run).length || rowsOf("budget", run).length;
  fill(find("#top > div"),
    [...best.values()].slice(0, TOP).map((row) => findingCard(row)),
    best.size > TOP && link(`And ${amount(best.size - TOP)} more`, () => find("#findings").scrollIntoView()),
    !best.size && note(hasEvidence ? `There are no findings to act on${scopeText()}.` : "Findings need a timeline or counters."),
    rowsOf("notes", run).filter(({ is_urgent: isUrgent }) => isUrgent).map(({ text }) => element("p", { className: "slower" }, text)));
});

panel("region", ({ region }) => {
  const [verdict, ...more] = rowsWhere("verdict");
  find("#totals").hidden = !verdict;
  if (!verdict) return;
  const totals = rowsWhere("totals").filter((row) => pathKey(row.path) === pathKey(region));
  const [a, b] = runs.map(({ run }) => shortened(run, 24));
  fill(find("#totals > div"),
    totals.length > 0 && plainTable([
      textColumn(region.length ? `In ${regionText(region)}` : "Total", "title", words),
      numberColumn(`A: ${a}`, "a_time_s", seconds),
      numberColumn(`B: ${b}`, "b_time_s", seconds),
      numberColumn("B/A", "time_ratio", times),
      changeColumn,
    ], totals),
    element("p", {}, element("b", {}, `${verdict.text}. `), link("See each change", () => find("#changes").scrollIntoView())),
    more.slice(0, 2).map(({ text }) => note(text)));
});

const changeColumn = textColumn("Change", "change", (change) => element("span", { className: change }, change));
