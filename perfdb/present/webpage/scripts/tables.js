// Tables that sort, follow the selection, print whole and download as CSV.
const library = new Blob([embedded("table-library")], { type: "text/javascript" });
const DataTable = (await import(URL.createObjectURL(library))).jQuery.fn.dataTable;
const PAGE = 12;
const grids = new Map();

// A column has a title, a field of the rows or a function of one, and how to show that.
const numberColumn = (title, field, format = amount) => ({ title, field, show: (value) => format(value), kind: "number" });
const textColumn = (title, field, show = (value) => value ?? "", kind = "") => ({ title, field, show, kind });
const valueOf = (row, { field }) => (typeof field === "function" ? field(row) : row[field]) ?? null;
const filled = (columns, rows) => columns.filter((column, at) => !at || rows.some((row) => (valueOf(row, column) ?? "") !== ""));

function plainTable(allColumns, rows) {
  const columns = filled(allColumns, rows);
  const cells = (tag, content) => element("tr", {}, columns.map((column) => element(tag, { className: column.kind }, content(column))));
  return element("table", {},
    element("thead", {}, cells("th", (column) => column.title)),
    element("tbody", {}, rows.map((row) => cells("td", (column) => column.show(valueOf(row, column), row)))));
}

function csvButton(name, rows) {
  const [formula, number] = [new RegExp(settings.csv.formula), new RegExp(`^${settings.csv.number}$`)];
  const cell = (value) => {
    if (value == null || typeof value === "number") return value ?? "";
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return `"${formula.test(text) && !number.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
  };
  return link("Download CSV", () => {
    const all = rows();
    const fields = [...new Set(all.flatMap(Object.keys))].filter((field) => !["searched", "identity"].includes(field));
    const lines = [fields, ...all.map((row) => fields.map((field) => cell(row[field])))];
    // The byte order mark tells spreadsheets that it is UTF-8.
    const file = new Blob(["\ufeff", ...lines.map((line) => `${line.join(",")}\r\n`)], { type: "text/csv" });
    element("a", { href: URL.createObjectURL(file), download: `${name}.csv` }).click();
  });
}

// Fills the section `name`. The rows keep their order until the reader sorts them.
function drawTable(name, allColumns, rows, { keep = () => true, isMarked = isChosen, help = "" } = {}) {
  grids.get(name)?.destroy();
  grids.delete(name);
  find(`#${name}`).hidden = !rows.length;
  if (!rows.length) return;
  const table = element("table");
  const download = csvButton(name, () => grids.get(name).rows({ search: "applied" }).data().toArray());
  fill(find(`#${name} > div`), table, element("p", { className: "tools" }, download), note(help));
  const grid = new DataTable(table, {
    data: rows,
    columns: filled(allColumns, rows).map((column) => ({
      title: column.title,
      className: column.kind,
      type: column.kind === "number" ? "num" : "string",
      orderSequence: column.kind === "number" ? ["desc", "asc", ""] : ["asc", "desc", ""],
      searchable: false,
      data: (row, use) => (use === "display" ? element("span", {}, column.show(valueOf(row, column), row)) : valueOf(row, column)),
    })),
    order: [],
    autoWidth: false,
    pageLength: PAGE,
    layout: { topStart: null, topEnd: null },
    language: { zeroRecords: "Nothing here is in the chosen region and matches the search.", info: "_START_ to _END_ of _TOTAL_", infoEmpty: "", infoFiltered: "(_MAX_ in all)" },
    rowCallback: (line, row) => line.classList.toggle("chosen", isMarked(row)),
  });
  table.parentElement.classList.add("scroll");
  grids.set(name, grid.search.fixed("selection", (_, row) => keep(row)));
}

addEventListener("beforeprint", () => grids.forEach((grid) => grid.page.len(-1).draw()));
addEventListener("afterprint", () => grids.forEach((grid) => grid.page.len(PAGE).draw()));
