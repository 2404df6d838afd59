// Elements and numbers for people. Names only ever become text nodes.
const find = (selector) => document.querySelector(selector);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

const fill = (target, ...children) => target.replaceChildren(...element("div", {}, ...children).childNodes);
const note = (...text) => element("p", { className: "note" }, ...text);
const link = (text, onclick) => element("button", { type: "button", onclick }, text);
const nameLink = (text, onclick) => Object.assign(link(shortened(text, 44), onclick), { className: "name", title: text });
const swatch = (color, ...text) => element("span", {}, element("i", { style: `background: ${color}` }), ...text);

const [threeDigits, fourDigits, whole] = [
  { minimumSignificantDigits: 3, maximumSignificantDigits: 3 },
  { maximumSignificantDigits: 4 },
  { maximumFractionDigits: 0 },
].map((options) => new Intl.NumberFormat("en-US", options).format);

const known = (format) => (value) => (value == null ? "" : format(value));
const amount = known((value) => (Math.abs(value) >= 1000 ? whole : fourDigits)(value));
const percent = known((value) => (value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(value < 9.95 ? 1 : 0)}%`));
const times = known((value) => `${value < 0.1 ? value.toPrecision(2) : value.toFixed(2)}×`);
const seconds = known((value) => {
  const [unit, size] = [["s", 1], ["ms", 1e-3], ["µs", 1e-6]].find(([, size]) => Math.abs(value) >= size * 0.9995) ?? [];
  if (!unit) return value ? `${whole(value * 1e9)} ns` : "0";
  return `${(Math.abs(value / size) >= 1000 ? whole : threeDigits)(value / size)} ${unit}`;
});
const nanoseconds = known((value) => seconds(value / 1e9));
const words = known((name) => name.replaceAll("_", " ").replace(/\b(dram|l[123]|sm|gpu|cpu|[tb]f\d+|fp\d+|int\d)\b/g,
  (short) => short.toUpperCase()).replace(/^./, (first) => first.toUpperCase()));
const regionText = (path) => path.join("/") || "(root)";
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most / 2 - 1)}…${text.slice(-most / 2)}` : text);

const figures = (pairs) => element("dl", { className: "figures" }, Object.entries(pairs)
  .filter(([, value]) => value)
  .map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value))));

const CLOCKS = "GPU time is the call tree's, from an ordinary run. Profiled time is the counter tool's, which replays "
  + "kernels, so it may be longer; rooflines use it.";
