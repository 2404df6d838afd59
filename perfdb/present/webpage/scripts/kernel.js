// The panel about the chosen kernel.
const LOADS = ["issue", "fp64", "fp32", "tensor", "l1", "shared", "l2", "dram"];
const kernelPanel = find("#kernel");
let opener;

const titled = (title, content) => content && [element("h3", {}, title), content];
const bars = (pairs) => pairs.length > 0 && element("div", { className: "bars" }, pairs.flatMap(([name, pct]) => [
  element("span", {}, words(name)),
  element("i", { style: `width: ${Math.min(pct, 100)}%` }),
  element("span", { className: "number" }, percent(pct)),
]));

function sourceLines(kernel) {
  const quoted = (row) => row.text ?? rowsAbout("findings", kernel).find(({ file, line }) => file === row.file && line === row.line)?.line_text;
  const rows = rowsAbout("lines", kernel);
  const waste = (row) => ["excess_sectors", "excess_wavefronts", "local_sectors", "atomic_sectors"]
    .filter((name) => row[name] > 0).map((name) => `${amount(row[name])} ${name.replace("_", " ")}`);
  return rows.length > 0 && element("div", {}, plainTable([
    textColumn("Line", "line", (line, row) => element("div", { title: row.file },
      element("code", {}, lineText({ ...row, line_text: quoted(row) })),
      note([row.stall && `stalls on ${row.stall.replaceAll("_", " ")}`, ...waste(row)].filter(Boolean).join("; ")))),
    numberColumn("Instructions", "instruction_pct", percent),
    numberColumn("Stalls", "stall_pct", percent),
  ], rows), rows.some((row) => quoted(row) == null) && note("Only the findings' lines are quoted, unless the report is written with --source."));
}

function drawKernel({ kernel }) {
  const hadFocus = kernelPanel.contains(document.activeElement);
  if (kernel && !hadFocus) opener = document.activeElement;
  kernelPanel.hidden = !kernel;
  if (!kernel) return hadFocus && opener?.focus({ preventScroll: true });
  const [signals = {}] = rowsAbout("signals", kernel);
  const [dot = {}] = rowsAbout("instruction", kernel);
  const findings = [...rowsAbout("findings", kernel)].sort((a, b) => a.rank - b.rank);
  const history = runs.length > 1 && element("div", { className: "chart" });
  fill(kernelPanel,
    Object.assign(link("Close", () => chooseKernel(null)), { className: "close", title: "Escape" }),
    element("h2", {}, shortened(kernel.kernel, 120)),
    note("in ", link(regionText(kernel.path), () => chooseRegion(kernel.path))),
    figures({
      "GPU time": seconds(kernel.calltree_gpu_time_s),
      "Of kernel time": percent(kernel.pct_of_run),
      Launches: amount(kernel.calltree_launches ?? kernel.launches),
      [kernel.sampled ? `Profiled time, of ${amount(kernel.launches)}` : "Profiled time"]: nanoseconds(kernel.duration_ns),
      GIPS: amount(dot.gips),
      [`Of the ${words(dot.bound_by)} roof`]: percent(dot.pct_of_roof),
      ...Object.fromEntries(rowsAbout("flop", kernel).map((row) => [`${words(row.precision)} GFLOP/s`, amount(row.gflops)])),
      Occupancy: percent(signals.occupancy_pct),
      "Active threads": amount(signals.active_threads),
      Blocks: amount(signals.blocks),
    }),
    kernel.duration_ns == null && note("No counters were collected for this kernel."),
    titled("Findings", findings.length > 0 && element("div", {}, findings.map((row) => findingCard(row, { withPlace: false })))),
    titled("Source lines", sourceLines(kernel)),
    titled("Load on each unit", bars(LOADS.map((name) => [name, signals[`${name}_pct`]]).filter(([, pct]) => pct != null))),
    titled("Stalls, as shares of its warps' time", bars(rowsAbout("stalls", kernel).map(({ reason, pct }) => [reason, pct]))),
    titled("Over the runs", history),
    titled("Signature", element("code", {}, kernel.signature)));
  kernelPanel.scrollTop = 0;
  if (hadFocus) kernelPanel.focus({ preventScroll: true });
  return history && drawOverRuns(history, rowsWhere("kernels", "identity", kernel.identity),
    [["GPU time", "calltree_gpu_time_s", 1], ["Profiled time", "duration_ns", 1e-9], ["Median launch", "median_duration_ns", 1e-9]]);
}

// First, since it is the answer to a click, and takes width from the others.
panels.unshift({ follows: ["run", "kernel"], draw: drawKernel });
