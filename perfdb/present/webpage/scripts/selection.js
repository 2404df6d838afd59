// What the reader has chosen. The address is its only home, so that Back, reload and links need nothing more.
let selection;
const panels = [];

function readAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const run = (runs.find((row) => row.run === asked.get("run")) ?? runs.at(-1)).run;
  const models = Object.keys(settings.models);
  const model = models.find((name) => name === asked.get("model"))
    ?? models.find((name) => dotsOf(run, name).length) ?? models[0];
  const [kernel] = asked.has("kernel") ? rowsAbout("kernels", { run, path: asked.getAll("at"), kernel: asked.get("kernel") }) : [];
  const region = asked.getAll("region");
  const absent = [
    asked.has("run") && asked.get("run") !== run && `This page has no run ${asked.get("run")}, and shows ${run}.`,
    !rowsOf("tree", run).some((row) => isInside(row.path, region)) && region.length && `${run} has no region ${regionText(region)}.`,
    asked.has("kernel") && !kernel && `${run} has no kernel ${asked.get("kernel")} in ${regionText(asked.getAll("at"))}.`,
  ].filter(Boolean);
  const level = settings.levels.find((name) => name === asked.get("level")) ?? "all";
  return { run, model, level, region, kernel, search: asked.get("search") ?? "", absent };
}

// Each change is a name in the address and its value, or its list of values.
function choose(changes, { replace = false } = {}) {
  const address = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    address.delete(name);
    for (const part of Array.isArray(value) ? value : value ? [value] : []) address.append(name, part);
  }
  if (`${address}` === location.hash.slice(1)) return;
  history[replace ? "replaceState" : "pushState"](null, "", `#${address}`);
  refresh();
}

const kernelChoice = (row) => ({ kernel: row ? [row.kernel] : [], at: row?.path });
const chooseKernel = (row) => choose(kernelChoice(row));
// A finding can be about many numbered ranges at once. Then it leads to the region that holds them.
function chooseRegion(path) {
  const { regions } = treeOf(selection.run);
  const inAnyRun = (region) => regions.has(pathKey(region)) || rowsWhere("changes").some((row) => pathKey(row.path) === pathKey(region));
  choose({ region: path.map((_, level) => path.slice(0, level + 1)).findLast(inAnyRun) ?? [] });
}

const chooseRow = (row) => (rowsAbout("kernels", row).length ? chooseKernel(row) : chooseRegion(row.path));

// The chosen kernel may have another name in that run.
function chooseRun(run) {
  const twin = selection.kernel && rowsWhere("kernels", "identity", selection.kernel.identity).find((row) => row.run === run);
  choose({ run, ...(twin && kernelChoice(twin)) });
}

const isInside = (path, region) => region.every((name, level) => path[level] === name);
const isChosen = (row) => Boolean(selection.kernel) && row.kernel === selection.kernel.kernel
  && pathKey(row.path) === pathKey(selection.kernel.path);

function isFound(row) {
  const wanted = selection.search.trim().toLowerCase();
  if (!wanted) return true;
  const kernel = row.kernel && row.run ? rowsAbout("kernels", row)[0] : null;
  const findings = row.finding ? [row] : kernel ? rowsAbout("findings", kernel) : [];
  row.searched ??= [row.path.join("/"), row.operator, row.kernel ?? row.name, kernel?.signature, row.evidence, row.advice, row.file,
    ...(kernel && !("name" in row) ? rowsAbout("operators", kernel) : []).map(({ operator }) => operator),
    ...findings.flatMap(({ finding }) => [finding, words(finding)])].join("\n").toLowerCase();
  return row.searched.includes(wanted);
}

const isShown = (row) => isInside(row.path, selection.region) && isFound(row);
const scopeText = () => (selection.region.length ? ` in ${regionText(selection.region)}` : "")
  + (selection.search ? ` matching “${selection.search}”` : "");

// `draw` runs whenever one of the parts of the selection that it `follows` has changed.
function panel(follows, draw) {
  panels.push({ follows: follows.split(" "), draw });
}

let refreshes = 0;
let drawing = Promise.resolve();

function refresh() {
  const turn = ++refreshes;
  selection = readAddress();
  document.body.ariaBusy = "true";
  drawing = drawing.then(async () => {
    const isChart = (one) => one.follows.includes("width");
    for (const one of [...panels].sort((a, b) => isChart(a) - isChart(b))) {
      if (turn !== refreshes) return;
      const width = isChart(one) && find("main").clientWidth;
      const state = { ...selection, kernel: selection.kernel && kernelKey(selection.kernel), width };
      const key = JSON.stringify(one.follows.map((name) => state[name]));
      if (key === one.key) continue;
      if (width && !document.hidden) {  // a chart takes long: first show what is done, and take the next click
        await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
        if (turn !== refreshes) return;
      }
      one.key = key;
      await one.draw(selection);
    }
    if (turn === refreshes) document.body.ariaBusy = "false";
  }).catch(reportError);
}
