// A premium built up step by step, for the segment and area that the reader picks.

import { chosen, picked, stored, written } from "./data.js";
import { box, element, menu } from "./dom.js";

const OPERATIONS = {
  times: (total, amount) => total * amount,
  plus: (total, amount) => total + amount,
  "at least": Math.max,
  subtotal: (total) => total,
};

function stepsFor(spec, segment, row) {
  const factors = { segment: segment.factor, area: stored(spec.factor)[row] };
  let total = 0;
  const lines = spec.steps.map(({ label, operation, amount, note }) => {
    const [value, before] = [factors[amount] ?? amount, total];
    total = OPERATIONS[operation](total, value);
    const money = written(value, spec.format);
    const changes = {
      times: `× ${written(value, "{:.3f}")}`,
      plus: before ? `+ ${money}` : "",
      "at least": `at least ${money}`,
    };
    return {
      label,
      note,
      change: changes[operation],
      before: operation === "subtotal" ? 0 : before,
      total,
      sum: operation === "subtotal",
    };
  });
  if (!lines.at(-1).sum) lines.push({ label: "Premium", before: 0, total, sum: true });
  lines.at(-1).total = stored(segment.premiums)?.[row] ?? total;
  return lines;
}

function stepRow({ label, note, change, before, total, sum }, most, format) {
  const share = (amount) => `${(100 * amount) / most}%`;
  const bar = element("i", { className: total < before ? "down" : before ? "up" : "" });
  Object.assign(bar.style, { marginLeft: share(Math.min(before, total)), width: share(Math.abs(total - before)) });
  return element(
    "tr",
    { className: sum ? "stressed" : "" },
    element("th", { scope: "row" }, label, " ", note && element("small", {}, note)),
    element("td", { className: "number" }, change),
    element("td", { className: "number" }, written(total, format)),
    element("td", { className: "waterfall" }, bar),
  );
}

export function mountBuilder(figure, spec) {
  const [codes, names] = [stored(spec.area), stored(spec.name)];
  const areas = codes.map((code, row) => (names?.[row] ? `${names[row]} (${code})` : String(code)));
  const segments = spec.segments.map(({ name }) => name);
  const choice = chosen(spec.switch);
  const segment = menu(spec.switch, segments, (position) => choice.set(segments[position]));
  const list = element("datalist", { id: `areas-${figure.dataset.widget}` });
  const input = element("input", { type: "search", placeholder: "Type a name or code" });
  input.setAttribute("list", list.id);
  const [caption, body] = [element("caption"), element("tbody")];
  let area = 0;

  const update = () => {
    const lines = stepsFor(spec, spec.segments[segment.select.selectedIndex], area);
    const most = Math.max(...lines.map(({ total }) => total));
    caption.textContent = `${segment.select.selectedOptions[0].text}, in ${areas[area]}`;
    body.replaceChildren(...lines.map((line) => stepRow(line, most, spec.format)));
  };
  input.oninput = input.onfocus = () => {
    const text = input.value.trim().toLowerCase();
    const rows = [...areas.keys()].filter((row) => areas[row].toLowerCase().includes(text));
    // A country has too many areas for one list.
    list.replaceChildren(...rows.slice(0, 200).map((row) => new Option(areas[row])));
    if (text && rows.length) area = rows.find((row) => String(codes[row]).toLowerCase() === text) ?? rows[0];
    update();
  };
  choice.watch((name) => {
    segment.select.selectedIndex = Math.max(segments.indexOf(name), 0);
    update();
  });
  for (const layer of spec.layers) {
    picked(layer).watch((row) => {
      [area, input.value] = [row, ""];
      update();
    });
  }
  const toolbar = box("toolbar", segment.node, element("label", {}, element("span", {}, "Area"), input), list);
  figure.querySelector(".body").append(toolbar, element("table", { ariaLive: "polite" }, caption, body));
  update();
  return {};
}
