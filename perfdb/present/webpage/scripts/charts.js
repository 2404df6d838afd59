// Draws Vega charts in the page's own colours.
const FAINT = "#8884";
const CHART_STYLE = {
  font: "Helvetica, Arial, sans-serif",
  background: "transparent",
  view: { stroke: FAINT },
  title: { color: "currentColor", anchor: "start", fontSize: 12 },
  axis: {
    labelColor: "currentColor", titleColor: "currentColor", titleFontWeight: "normal",
    gridColor: FAINT, tickColor: FAINT, domain: false,
  },
};
// Vega fails on a label that is a name which objects inherit. A blank after it does not show.
const drawable = (text) => (text in {} ? `${text} ` : text);
const views = new WeakMap();

// `onPick` gets the datum of the mark that was clicked.
async function drawChart(target, specification, onPick) {
  views.get(target)?.finalize();
  const chart = await vegaEmbed(target, specification, {
    mode: specification.marks ? "vega" : "vega-lite", renderer: "svg", actions: false, expressionFunctions: { timeText: seconds },
  });
  views.set(target, chart);
  let pressed;
  chart.view.addEventListener("pointerdown", (event) => { pressed = event; });
  chart.view.addEventListener("click", (event, item) => {
    const wasDragged = pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > 4;
    if (item?.datum?.tooltip && !wasDragged) onPick(item.datum);
  });
  return chart.view;
}

const styled = (specification) => ({ autosize: { type: "fit", contains: "padding" }, ...specification, config: CHART_STYLE });

// A time for each run that has one; a click goes to that run.
function drawHistory(target, title, timeByRun) {
  const values = runs.map(({ run }, order) => ({ order, run, time: timeByRun.get(run), isChosen: run === selection.run }))
    .filter(({ time }) => time != null)
    .map((row) => ({ ...row, tooltip: { title: row.run, [title]: seconds(row.time) } }));
  if (!values.length) return fill(target, note("No run has a time to show."));
  const names = runs.map(({ run }) => drawable(shortened(run, 20)));
  return drawChart(target, styled({
    width: target.clientWidth,
    height: 170,
    data: { values },
    params: [{ name: "names", value: names }],
    encoding: {
      x: {
        field: "order", type: "quantitative", scale: { domain: [-0.5, runs.length - 0.5], nice: false, zero: false },
        axis: { title: null, grid: false, tickMinStep: 1, labelExpr: "names[datum.value] || ''", labelOverlap: "greedy", labelSeparation: 8 },
      },
      y: { field: "time", type: "quantitative", axis: { title, tickCount: 4, labelExpr: "timeText(datum.value)" } },
    },
    layer: [
      { mark: { type: "line", color: "#888", strokeWidth: 1, aria: false } },
      {
        mark: {
          type: "circle", opacity: 1, cursor: "pointer", tooltip: { expr: "datum.tooltip" },
          size: { expr: `datum.isChosen ? 110 : ${runs.length > 60 ? 14 : 50}` },
          color: { expr: `datum.isChosen ? '${settings.palette[1]}' : '${settings.palette[0]}'` },
        },
      },
    ],
  }), ({ run }) => chooseRun(run));
}
