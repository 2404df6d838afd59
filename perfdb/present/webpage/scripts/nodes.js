// A run's rows as a tree, with PyTorch's operators between the regions and their kernels.
const treeOf = memoized((run) => {
  const operators = rowsOf("operators", run);
  const rows = rowsOf("tree", run);
  const leafKey = (row) => pathKey([row.path, row.kind, row.name]);
  const underOperators = new Set(operators.map(leafKey));
  const regions = new Map();
  const holders = new Map();
  const made = (row, parent) => {
    const node = { ...row, row, parent, children: [], depth: parent ? parent.depth + 1 : 0 };
    if (row.kind === "kernel") node.kernel = row.name;
    parent?.children.push(node);
    return node;
  };
  const ownRows = new Map(rows.filter((row) => row.kind === "region").map((row) => [pathKey(row.path), row]));
  const regionAt = (path) => {
    const key = pathKey(path);
    if (!regions.has(key)) {
      const row = ownRows.get(key) ?? { run, path, kind: "region", name: path.at(-1) ?? "(root)" };
      regions.set(key, made(row, path.length ? regionAt(path.slice(0, -1)) : null));
    }
    return regions.get(key);
  };
  const root = regionAt([]);
  for (const row of rows) {
    if (row.kind === "region") regionAt(row.path);
    else if (!underOperators.has(leafKey(row))) made(row, regionAt(row.path));
  }
  const holderKey = (row) => pathKey([row.path, row.operator]);
  for (const row of operators.filter(({ kind }) => kind === "operator")) holders.set(holderKey(row), made(row, regionAt(row.path)));
  for (const row of operators.filter(({ kind }) => kind !== "operator")) made(row, holders.get(holderKey(row)) ?? regionAt(row.path));
  const nodes = [];
  const list = (node) => { nodes.push(node); node.children.forEach(list); };
  list(root);
  return { root, nodes, regions };
});

function chooseNode(node) {
  if (node.kind === "kernel") chooseRow(node);
  else if (node.kind === "operator") choose({ region: node.path, search: node.name });
  else chooseRegion(node.path);
}
