// The chosen region as a flame graph, below the regions that hold it.
const FLAME_CLOCKS = [
  { title: "GPU time", of: (node) => node.gpu_time_inclusive_s },
  { title: "profiled time", of: (node) => (node.duration_inclusive_ns == null ? null : node.duration_inclusive_ns / 1e9) },
  { title: "CPU time", of: (node) => node.cpu_time_inclusive_s },
];
const FLAME_COLORS = { region: "#9cc7e4", operator: "#d9b8d4", kernel: "#f4c27a", memory: "#a9d9bf" };
const FLAME_ROW = 20;

panel("run region search kernel width", ({ run, region, search }) => {
  const { root, nodes, regions } = treeOf(run);
  const clock = FLAME_CLOCKS.find(({ of }) => nodes.some((node) => of(node) > 0)) ?? FLAME_CLOCKS[0];
  // A region of sampled kernels has no total, and is as wide as what it holds.
  const size = (node) => node.size ??= Math.max(clock.of(node) ?? 0, node.children.reduce((sum, child) => sum + size(child), 0));
  const target = find("#flame");
  const width = target.clientWidth;
  const top = regions.get(pathKey(region)) ?? root;
  const boxes = [];
  const add = (node, x, span) => boxes.push({
    node: () => node,  // Vega copies its data
    x, span, y: node.depth * FLAME_ROW, name: drawable(node.name), color: FLAME_COLORS[node.kind],
    isChosen: isChosen(node),
    isFaded: node.depth < top.depth || Boolean(search && !isFound(node)),
    tooltip: { title: node.name, Kind: node.kind === "memory" ? "copy" : node.kind, [words(clock.title)]: seconds(clock.of(node)) || "a sample" },
  });
  const spread = (node, left) => {
    const span = width * size(node) / size(top);
    if (!(span >= 1)) return;
    add(node, left, span);
    let x = left;
    for (const child of [...node.children].sort((a, b) => size(b) - size(a))) {
      spread(child, x);
      x += width * size(child) / size(top);
    }
  };
  for (let above = top.parent; above; above = above.parent) add(above, 0, width);
  spread(top, 0);
  const kinds = Object.entries(FLAME_COLORS).filter(([kind]) => nodes.some((node) => node.kind === kind));
  fill(find("#code > .note"), element("span", { className: "key" }, kinds.map(([kind, color]) => swatch(color, kind === "memory" ? "Copy" : words(kind)))),
    size(top) ? `Width is ${clock.title}${clock.of(top) == null ? " of a sample" : ""}. Click a region to enter it, or a kernel to see it.`
      : `There is no ${clock.title} in ${regionText(top.path)}.`);
  const field = (name, offset) => ({ field: name, ...(offset && { offset }) });
  return drawChart(target, {
    width,
    height: Math.max(0, ...boxes.map(({ y }) => y + FLAME_ROW)),
    padding: 0,
    autosize: "none",
    description: "Flame graph; the table below has the same rows",
    data: [{ name: "boxes", values: boxes }],
    marks: [
      {
        type: "rect", from: { data: "boxes" }, aria: false,
        encode: {
          enter: {
            x: field("x"), y: field("y"), width: { signal: "max(datum.span - 1, 0.6)" }, height: { value: FLAME_ROW - 1 },
            fill: field("color"), fillOpacity: { signal: "datum.isFaded ? 0.45 : 1" }, cursor: { value: "pointer" },
            stroke: { signal: "datum.isChosen ? 'currentColor' : null" }, strokeWidth: { value: 2 }, tooltip: { signal: "datum.tooltip" },
          },
        },
      },
      {
        type: "text", from: { data: "boxes" }, aria: false, interactive: false,
        encode: {
          enter: {
            x: field("x", 4), y: field("y", 14), text: { signal: "datum.span > 28 ? datum.name : ''" }, limit: field("span", -8),
            fill: { signal: "datum.isFaded ? 'currentColor' : '#111'" }, font: { value: CHART_STYLE.font }, fontSize: { value: 12 },
          },
        },
      },
    ],
  }, ({ node }) => chooseNode(node()));
});
