// The header, and what sets the page going.
fill(find("#run"), runs.map(({ run }) => element("option", { value: run }, run)));
find("#run").onchange = ({ target }) => chooseRun(target.value);
for (const name of ["model", "level"]) find(`#${name}`).onchange = ({ target }) => choose({ [name]: target.value });
// A word is one step for Back, not one for each letter.
find("#search").oninput = ({ target }) => choose({ search: target.value }, { replace: Boolean(selection.search && target.value) });

panels.unshift({
  follows: ["run", "region", "search", "absent"],
  draw({ run, region, search, absent }) {
    find("#run").value = run;
    if (find("#search").value !== search) find("#search").value = search;
    fill(find("#crumbs"), link("Whole run", () => chooseRegion([])),
      region.flatMap((name, level) => [" / ", link(shortened(name, 30), () => chooseRegion(region.slice(0, level + 1)))]));
    Object.assign(find("#stale"), { hidden: !absent.length, textContent: absent.join(" ") });
  },
});

panel("run width", () => fill(find("#jumps"), [...document.querySelectorAll("[data-jump]:not([hidden])")]
  .map((section) => link(section.dataset.jump, () => section.scrollIntoView()))));

addEventListener("keydown", ({ key, target }) => key === "Escape" && target.id !== "search" && chooseKernel(null));
addEventListener("popstate", refresh);
addEventListener("resize", refresh);
refresh();
