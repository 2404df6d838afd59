// The rows that perfdb wrote into the page.
const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
const tables = embedded("tables");
const settings = embedded("settings");

function memoized(compute) {
  const results = new Map();
  return (...names) => {
    const key = JSON.stringify(names);
    if (!results.has(key)) results.set(key, compute(...names));
    return results.get(key);
  };
}

// The rows of a table: all, or those in which `column` has `value`.
const rowsWhere = memoized((name, column, value) => {
  const columns = Object.entries(tables[name] ?? {});
  const cell = (values, at) => (values.codes ? values.values[values.codes[at]] : values[at]);
  const first = columns[0]?.[1] ?? [];
  const rows = [];
  for (let at = 0; at < (first.codes ?? first).length; at++) {
    if (column && cell(tables[name][column], at) !== value) continue;
    const row = {};
    for (const [title, values] of columns) row[title] = cell(values, at);
    rows.push(row);
  }
  return rows;
});
const rowsOf = (name, run) => rowsWhere(name, "run", run);
const runs = rowsWhere("runs");

const pathKey = (path) => JSON.stringify(path);
const kernelKey = (row) => pathKey(row.path) + row.kernel;
const byKernel = memoized((name, run) => {
  const groups = new Map();
  for (const row of rowsOf(name, run)) {
    const key = kernelKey(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
});
const rowsAbout = (name, kernel) => byKernel(name, kernel.run).get(kernelKey(kernel)) ?? [];

// A trace without counters has its operators on the FLOP roofline.
const isModelled = (run, model) => model === "flop" && !rowsOf("flop", run).length && rowsOf("modelled", run).length > 0;
const dotsOf = (run, model) => rowsOf(isModelled(run, model) ? "modelled" : model, run);
