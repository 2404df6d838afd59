// Each GPU's time in slices, coloured by budget category.
panel("run region width", ({ run, region }) => {
  const slices = rowsOf("slices", run);
  find("#timeline").hidden = !slices.length;
  if (!slices.length) return null;
  const lanes = slices.at(-1).lane;
  const height = Math.max(3, Math.min(36, Math.floor(360 / lanes)));
  const names = [];
  const values = slices.flatMap((slice) => {
    names[slice.lane] = [slice.rank != null && `rank ${slice.rank}`, `GPU ${slice.device ?? ""}`].filter(Boolean).join(", ");
    const tooltip = { title: names[slice.lane], From: nanoseconds(slice.start_ns), "Longest work": slice.path ? regionText(slice.path) : "none" };
    const opacity = !region.length || (slice.path && isInside(slice.path, region)) ? 1 : 0.2;
    let bottom = slice.lane + 0.45;
    return Object.entries(CATEGORIES).filter(([name]) => slice[name] > 0).map(([name, color]) => {
      tooltip[words(name)] = percent(slice[name]);
      const [y, y2] = [bottom, bottom -= 0.009 * slice[name]];
      return { x: slice.start_ns / 1e9, x2: (slice.start_ns + slice.duration_ns) / 1e9, y, y2, color, opacity, tooltip, path: slice.path };
    });
  });
  fill(find("#timeline .key"), Object.entries(CATEGORIES).map(([name, color]) => swatch(color, words(name))),
    "Each slice is divided by its shares; a click chooses the region whose work is longest there.",
    region.length > 0 && " It is faded where that is another.");
  const target = find("#timeline .chart");
  return drawChart(target, styled({
    autosize: { type: "fit-x", contains: "padding" },
    width: target.clientWidth,
    height: height * lanes,
    description: "Each GPU's time, by budget category",
    data: { values },
    params: [{ name: "names", value: names }],
    mark: {
      type: "rect", aria: false, cursor: "pointer",
      color: { expr: "datum.color" }, opacity: { expr: "datum.opacity" }, tooltip: { expr: "datum.tooltip" },
    },
    encoding: {
      x: { field: "x", type: "quantitative", scale: { nice: false }, axis: { title: "Time from the first GPU event, by each file's own clock", grid: false, tickCount: 8, labelOverlap: true, labelExpr: "timeText(datum.value)" } },
      x2: { field: "x2" },
      y: {
        field: "y", type: "quantitative", scale: { domain: [lanes + 0.5, 0.5], nice: false, zero: false },
        axis: { title: null, grid: false, ticks: false, values: [...names.keys()].slice(1), labelOverlap: "greedy", labelExpr: "names[datum.value]" },
      },
      y2: { field: "y2" },
    },
  }), ({ path }) => path && chooseRegion(path));
});
