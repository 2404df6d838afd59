// The call tree as a table with one tab stop, which the arrow keys walk.
const TREE_COLUMNS = [
  textColumn("Region, operator or kernel", "name"),
  numberColumn("GPU time", "gpu_time_inclusive_s", seconds),
  numberColumn("CPU time", "cpu_time_inclusive_s", seconds),
  numberColumn("Launches", "launches_inclusive"),
  numberColumn("Profiled time", "duration_inclusive_ns", nanoseconds),
];
const OPEN_ROWS = 60;  // levels are open at first while they fit in this many rows
const MORE_ROWS = 100;
const treeBody = find("#tree tbody");
let treeRows = [];
let cursor;
let treeLimit;

function openLevels(nodes) {
  let level = [nodes[0]];
  for (let shown = 0; level.length && (!level[0].depth || shown <= OPEN_ROWS);) {
    const below = level.flatMap((node) => node.children);
    shown += below.length;
    for (const node of level) node.isOpen ??= !node.depth || shown <= OPEN_ROWS;
    level = below;
  }
}

function drawTree() {
  const { root, nodes } = treeOf(selection.run);
  const isWanted = (node) => !selection.search || isFound(node) || node.children.some(isWanted);
  const isMarked = (node) => isChosen(node) || (node.kind === "region" && node.depth > 0 && pathKey(node.path) === pathKey(selection.region));
  treeRows = [];
  const list = (node) => {
    if (!isWanted(node)) return;
    treeRows.push(node);
    if (node.isOpen) node.children.forEach(list);
  };
  list(root);
  const hidden = treeRows.length - treeLimit;
  treeRows = treeRows.filter((node, at) => at < treeLimit || isMarked(node));
  if (!treeRows.includes(cursor)) [cursor] = treeRows;
  const hadFocus = treeBody.contains(document.activeElement);
  const [name, ...columns] = filled(TREE_COLUMNS, nodes);
  fill(find("#tree thead"), element("tr", {}, [name, ...columns].map(({ title, kind }) => element("th", { className: kind }, title))));
  fill(treeBody, treeRows.map((node) => element("tr",
    {
      className: `${node.kind} ${isMarked(node) ? "chosen" : ""}`,
      tabIndex: node === cursor ? 0 : -1,
      ariaLevel: node.depth + 1,
      ariaSelected: isMarked(node),
      ariaExpanded: node.children.length ? Boolean(node.isOpen) : null,
      onclick: ({ target }) => {
        cursor = node;
        if (target.className === "toggle" && node.children.length) setOpen([node], !node.isOpen);
        else chooseNode(node);
      },
    },
    element("td", {}, element("span", { className: "name", title: node.name, style: `padding-left: ${node.depth * 1.1}em` },
      element("i", { className: "toggle" }), node.name, node.sampled && " *")),
    columns.map((column) => element("td", { className: "number" }, column.show(valueOf(node, column)))))));
  if (hadFocus) treeBody.rows[treeRows.indexOf(cursor)]?.focus({ preventScroll: true });
  fill(find("#code .tools"),
    hidden > 0 && link(`Show more of the other ${amount(hidden)} rows`, () => { treeLimit *= 3; drawTree(); }),
    link("Expand all", () => setOpen(nodes, true)),
    link("Collapse all", () => setOpen(nodes.slice(1), false)),
    csvButton("tree", () => nodes.map(({ row }) => row)),
    "Times include all below. Arrow keys move; Enter chooses.",
    nodes.some((node) => node.sampled) && " * Not all launches were profiled.");
}

function setOpen(nodes, isOpen) {
  for (const node of nodes) node.isOpen = isOpen;
  drawTree();
}

treeBody.addEventListener("keydown", (event) => {
  const at = event.target.sectionRowIndex;
  const node = cursor = treeRows[at];
  const move = (to) => {
    if (!treeRows[to]) return;
    cursor = treeRows[to];
    [...treeBody.rows].forEach((row, place) => { row.tabIndex = place === to ? 0 : -1; });
    treeBody.rows[to].focus();
  };
  const isBranch = node.children.length > 0;
  const action = {
    ArrowDown: () => move(at + 1),
    ArrowUp: () => move(at - 1),
    Home: () => move(0),
    End: () => move(treeRows.length - 1),
    ArrowRight: () => isBranch && (node.isOpen ? move(at + 1) : setOpen([node], true)),
    ArrowLeft: () => (isBranch && node.isOpen ? setOpen([node], false) : move(treeRows.indexOf(node.parent))),
    Enter: () => chooseNode(node),
  }[event.key];
  if (!action || event.altKey) return;
  event.preventDefault();
  action();
});

panel("run search", () => { treeLimit = MORE_ROWS; });

panel("run region search kernel", ({ run, region, search }) => {
  const { nodes, regions } = treeOf(run);
  openLevels(nodes);
  const revealed = nodes.filter((node) => isChosen(node) || (search && isFound(node)));
  for (const node of [...revealed, regions.get(pathKey(region))]) {
    for (let above = node?.parent; above; above = above.parent) above.isOpen = true;
  }
  drawTree();
  // Only the tree's own box scrolls, not the page.
  const [row, box] = [[...treeBody.querySelectorAll(".chosen")].at(-1), find("#code .scroll")];
  if (row && !(row.offsetTop > box.scrollTop && row.offsetTop < box.scrollTop + box.clientHeight - 20)) box.scrollTop = row.offsetTop - 80;
});
