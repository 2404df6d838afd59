const settings = JSON.parse(document.getElementById("settings").textContent);
const rows = [...document.querySelectorAll("#tree tbody tr")];
const search = document.querySelector("#tree input");
const banner = document.getElementById("chosen");
const views = Object.entries(settings.charts).map(([name, specification]) =>
  vegaEmbed("#" + name + " .chart", specification, settings.options).then((embedded) => embedded.view));

const depthOf = (row) => Number(row.dataset.depth);
const toggleOf = (row) => row.querySelector(".toggle");

// A search shows each match with all above and below it, whatever is collapsed.
function layOutTree() {
  const wanted = search.value.trim().toLowerCase();
  const above = [];
  for (const row of rows) {
    above.length = depthOf(row);
    const matches = row.querySelector(".name").textContent.toLowerCase().includes(wanted);
    if (wanted) {
      row.hidden = !matches && !above.some((parent) => parent.matches);
      if (matches) above.forEach((parent) => { parent.row.hidden = false; });
    } else {
      row.hidden = above.some((parent) => toggleOf(parent.row).getAttribute("aria-expanded") === "false");
    }
    above.push({ row, matches });
  }
}

function expand(row, expanded) {
  toggleOf(row)?.setAttribute("aria-expanded", String(expanded));
}

function choose(region) {
  const path = JSON.parse(region);
  rows.forEach((row) => row.classList.toggle("chosen", path.length > 0 && row.dataset.region === region));
  for (const row of document.querySelectorAll("tr[data-path]")) {
    const own = JSON.parse(row.dataset.path);
    row.hidden = !path.every((name, level) => own[level] === name);
  }
  banner.hidden = path.length === 0;
  banner.querySelector("b").textContent = path.join("/");
  views.forEach((view) => view.then((ready) => ready.signal(settings.scope, region).runAsync()));
}

for (const row of rows) {
  row.querySelector(".name").addEventListener("click", () => choose(row.dataset.region));
  toggleOf(row)?.addEventListener("click", () => {
    expand(row, toggleOf(row).getAttribute("aria-expanded") === "false");
    layOutTree();
  });
}
for (const [id, expanded] of [["expand", true], ["collapse", false]]) {
  document.getElementById(id).addEventListener("click", () => {
    rows.forEach((row) => expand(row, expanded || depthOf(row) === 0));
    layOutTree();
  });
}
search.addEventListener("input", layOutTree);
banner.querySelector("button").addEventListener("click", () => choose("[]"));
