// The roofline of the chosen kernels: a panel for each level, fitted to them.
const MOST_DOTS = 300;
const MOST_LABELS = 40;
const SHAPES = { circle: "●", square: "■", "triangle-up": "▲", diamond: "◆", cross: "✚", "triangle-down": "▼" };
const panelTemplate = memoized(async () => {
  // Compiling takes longer than drawing, so it is done once.
  const blank = { ...settings.panel, width: 300, height: 300, title: "title" };
  const { vgSpec: template, finalize } = await vegaEmbed(element("div"), styled(blank), { mode: "vega-lite", renderer: "none" });
  finalize();
  const dots = template.marks.find(({ name }) => name === "panel_dots_marks");
  dots.encode.update.cursor = { value: "pointer" };
  template.signals.push({ name: "ringed", value: [] });
  template.marks.push({
    type: "symbol", name: "rings", from: { data: dots.name }, interactive: false, aria: false, clip: true,
    encode: {
      update: {
        x: { field: "x" }, y: { field: "y" }, size: { signal: "indexof(ringed, datum.datum.at) < 0 ? 0 : datum.size + 160" },
        stroke: { value: "currentColor" }, strokeWidth: { value: 2 },
      },
    },
  });
  return template;
});
let plotted = { rows: [], views: [] };

const levelsOf = (rows) => settings.levels.filter((level) => rows.some((row) => row[`${level}_intensity`] > 0));
const groupOf = (row) => row.path.at(-2) ?? row.path[0] ?? "(root)";

function fitted(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)].map(Math.log10);
  const margin = Math.max(0.25, 0.09 * (high - low), (1.3 - (high - low)) / 2);
  return [10 ** (low - margin), 10 ** (high + margin)];
}

function dotDetails(row, model, level) {
  return Object.fromEntries(Object.entries({
    title: row.kernel,
    Region: regionText(row.path),
    Precision: words(row.precision),
    Time: nanoseconds(row.duration_ns),
    [model.unit]: amount(row[model.rate]),
    [`${words(level)} intensity`]: amount(row[`${level}_intensity`]),
    "Percent of roof": percent(row.pct_of_roof),
    "Nearest roof": words(row.bound_by),
  }).filter(([, value]) => value));
}

// With two runs, the same kernel and precision in the first.
function earlierDot(row, name) {
  const kernel = runs.length === 2 && row.run === runs[1].run && rowsAbout("kernels", row)[0];
  const twin = kernel && byIdentity(runs[0].run).get(kernel.identity);
  return twin && rowsAbout(name, twin).find(({ precision }) => precision === row.precision);
}
const byIdentity = memoized((run) => new Map(rowsOf("kernels", run).map((row) => [row.identity, row])));

function ring(rows) {
  const ringed = rows.map((row) => plotted.rows.indexOf(row));
  return Promise.all(plotted.views.map((view) => view.signal("ringed", ringed).runAsync()));
}

function walkWithKeys(target, dots, rows) {
  let at = -1;
  target.onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter" && dots[at]) chooseRow(rows[dots[at].at]);
    if (!step || event.altKey) return;
    event.preventDefault();
    at = (Math.max(at, step < 0 ? 0 : -1) + step + dots.length) % dots.length;
    const { title, ...details } = dots[at].tooltip;
    fill(find("#roofline .readout"), element("b", {}, title), Object.entries(details).map(([name, value]) => ` · ${name}: ${value}`));
    ring([rows[dots[at].at]]);
  };
}

async function drawPanel(target, level, rows, looks, yDomain) {
  const { run, model: name } = selection;
  const model = settings.models[name];
  const x = (row) => row?.[`${level}_intensity`];
  const longest = rows[0].duration_ns || 1;
  const inView = (dot) => dot.y >= yDomain[0];
  const dots = rows.map((row, at) => ({
    at, x: x(row), y: row[model.rate], area: 25 + 145 * row.duration_ns / longest, ...looks(row),
    label: at < MOST_LABELS ? drawable(shortened(row.kernel, 28)) : "", tooltip: dotDetails(row, model, level),
  })).filter((dot) => dot.x > 0);
  if (!dots.length) {
    fill(target, element("h3", {}, words(level)), note(`No kernel${scopeText()} has a known ${words(level)} intensity: it has no traffic there, or none was counted.`));
    return null;
  }
  const arrows = dots.map((dot) => [earlierDot(rows[dot.at], name), dot]).filter(([from]) => x(from) > 0 && from[model.rate] > 0)
    .map(([from, to]) => ({ x: x(from), y: from[model.rate], x2: to.x, y2: to.y, gap: Math.sqrt(to.area) / 2 }));
  const roofs = rowsOf("roofs", run).filter((roof) => roof.model === name && roof.level === level);
  const chart = structuredClone(await panelTemplate());
  const datasets = { panel_dots: dots, panel_arrows: arrows, panel_roofs: roofs.filter(({ text }) => text) };
  for (const data of chart.data.filter(({ name }) => /^panel_[a-z]+$/.test(name))) data.values = structuredClone(datasets[data.name] ?? []);
  const domains = { panel_x: fitted([...(dots.some(inView) ? dots.filter(inView) : dots), ...arrows.filter(inView), ...roofs.filter((one) => !one.text && one.x)].map((one) => one.x)), panel_y: yDomain };
  for (const scale of chart.scales) scale.domain = domains[scale.name] ?? scale.domain;
  for (const axis of chart.axes.filter(({ grid }) => !grid)) axis.title = axis.scale === "panel_x" ? model.x_title : model.y_title;
  Object.assign(chart, { width: target.clientWidth, height: Math.min(400, Math.max(340, target.clientWidth / 2)) });
  chart.title.text = words(level);
  Object.assign(target, { tabIndex: 0, role: "group", ariaLabel: `${words(level)} roofline. Arrow keys read its dots; Enter chooses one.` });
  walkWithKeys(target, dots, rows);
  return drawChart(target, labelDots(chart), ({ at }) => chooseRow(rows[at]));
}

panel("run region search model level width", async ({ run, model: name, level }) => {
  const model = settings.models[name];
  const all = dotsOf(run, name).filter((row) => row[model.rate] > 0).sort((a, b) => b.duration_ns - a.duration_ns);
  find("#roofline").hidden = !Object.keys(settings.models).some((one) => dotsOf(run, one).length);
  const options = (select, pairs, value) => {
    fill(select, pairs.map(([key, text]) => element("option", { value: key }, text)));
    select.value = value;
  };
  options(find("#model"), Object.entries(settings.models).map(([key, { title }]) => [key, title]), name);
  options(find("#level"), [...new Set(["all", ...levelsOf(all), level])].map((key) => [key, words(key)]), level);
  const inScope = all.filter(isShown);
  const rows = inScope.slice(0, MOST_DOTS);
  const levels = !rows.length ? [] : level === "all" ? levelsOf(all) : [level];

  // Colours and shapes come from the whole run, so that they stay as the selection changes.
  const groups = [...new Set(all.map(groupOf))].slice(0, settings.palette.length);
  const precisions = [...new Set(all.map((row) => row.precision))];
  const colorOf = (group) => settings.palette[groups.indexOf(group)] ?? "#999";
  const shapeOf = (precision) => Object.keys(SHAPES)[precisions.indexOf(precision) % Object.keys(SHAPES).length];
  const shown = new Set(rows.map(groupOf));
  fill(find("#roofline .key"),
    groups.filter((group) => shown.has(group)).map((group) => swatch(colorOf(group), shortened(group, 30))),
    [...shown].some((group) => !groups.includes(group)) && swatch(colorOf(null), "(others)"),
    precisions.filter(Boolean).map((precision) => element("span", {}, `${SHAPES[shapeOf(precision)]} ${words(precision)}`)));

  const roofs = rowsOf("roofs", run).filter((roof) => roof.model === name);
  const unplotted = isModelled(run, name) ? 0 : rowsOf("kernels", run).filter((row) => isShown(row) && !rowsAbout(name, row).some((dot) => dot[model.rate] > 0)).length;
  // A kernel that takes next to no time does not get to stretch the axes tenfold.
  const least = settings.negligible * rows.reduce((sum, row) => sum + row.duration_ns, 0);
  const lowest = Math.min(...rows.filter((row) => row.duration_ns >= least).map((row) => row[model.rate])) / 10;
  const weighty = rows.filter((row) => row[model.rate] >= lowest);
  const earlier = weighty.map((row) => earlierDot(row, name)?.[model.rate]).filter((rate) => rate > 0);
  const lacking = levels.map((one) => [one, rows.filter((row) => !(row[`${one}_intensity`] > 0)).length]).filter(([, count]) => count && count < rows.length);
  const standIns = [...new Set(rows.flatMap((row) => row.substitutes ?? []))];
  fill(find("#roofline .readout"));
  fill(find("#roofline > .note"),
    !rows.length && `Nothing${scopeText()} has the counts for this model. `,
    isModelled(run, name) && "PyTorch's operators: FLOPs and bytes modelled from their shapes, over the trace's times. ",
    rows.length < inScope.length && `The ${MOST_DOTS} longest of ${amount(inScope.length)}; choose a region or search for the others. `,
    unplotted > 0 && rows.length > 0 && `Kernels without counts for this model are not plotted: ${amount(unplotted)}. `,
    rows.length > 0 && [
      !roofs.length && "No roofs: the files do not describe the device. ",
      lacking.map(([one, count]) => `Not at ${words(one)}, for want of counted traffic there: ${count}. `),
      standIns.length > 0 && `Not exact: ${standIns.map((one) => settings.standIns[one] ?? `${one} is from a substitute`).join("; ")}. `,
      weighty.length < rows.length && `Brief kernels far below the others, which zooming out shows: ${rows.length - weighty.length}. `,
      earlier.length > 0 && `A dot that moved has an arrow from its place in ${runs[0].run}. `,
      "Dot area grows with time. Scroll to zoom, drag to pan, double-click to reset.",
    ]);

  const holder = find("#roofline .panels");
  for (const old of holder.children) views.get(old)?.finalize();
  const columns = [levels.length, 2, 1].find((count) => count <= levels.length && holder.clientWidth / count >= 265 && !(count === 2 && levels.length === 3)) ?? 1;
  holder.style.gridTemplateColumns = `repeat(${columns}, 1fr)`;
  holder.style.minHeight = `${holder.clientHeight}px`;  // so that the page does not jump meanwhile
  fill(holder, levels.map((one) => element("div", { className: `chart ${one}` })));
  const yDomain = fitted([...weighty.map((row) => row[model.rate]), ...earlier, ...roofs.filter((one) => !one.text && one.y).map(({ y }) => y)]);
  const looks = (row) => ({ color: colorOf(groupOf(row)), shape: shapeOf(row.precision) });
  const drawn = await Promise.all(levels.map((one, at) => drawPanel(holder.children[at], one, rows, looks, yDomain)));
  holder.style.minHeight = "";
  plotted = { rows, views: drawn.filter(Boolean) };
});

panel("run region search model level width kernel", () => ring(plotted.rows.filter(isChosen)));
