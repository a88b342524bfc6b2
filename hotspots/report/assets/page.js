// The report's script. Each widget is drawn when it nears the screen, and all of them before printing.

import { mountBuilder } from "./builder.js";
import { mountChart } from "./chart.js";
import { mountCloud } from "./cloud.js";
import { chosen, data, picked, remembered, shared } from "./data.js";
import { box, button, menu, switcher } from "./dom.js";
import { layerOf } from "./layers.js";
import { mountMap } from "./map.js";
import { mountStill } from "./still.js";
import { mountTable } from "./table.js";

// A4 less its margins, in CSS pixels.
const PAPER_HEIGHT = 990;

const nodes = [...document.querySelectorAll("[data-widget]")];
const specOf = (node) => data.widgets[node.dataset.widget];

function mountTabs(node, spec) {
  const panes = [...node.children];
  const choice = chosen(spec.switch);
  choice.watch((name) => {
    if (!spec.choices.includes(name)) return;
    for (const [position, pane] of panes.entries()) pane.hidden = spec.choices[position] !== name;
  });
  const switchedAbove =
    node.previousElementSibling?.matches(".map") && specOf(node.previousElementSibling).switch === spec.switch;
  if (panes.length > 1 && !switchedAbove) node.prepend(box("toolbar", switcher(spec.switch, spec.choices, choice)));
  return {};
}

function mountSheets(node, spec) {
  const sheets = [...node.querySelectorAll(".sheet")];
  const show = (position) => {
    if (!sheets[position]) return;
    select.selectedIndex = position;
    for (const sheet of sheets) sheet.classList.toggle("current", sheet === sheets[position]);
  };
  const { select, node: label } = menu(
    "Sheet",
    sheets.map((sheet) => sheet.querySelector("h4").textContent),
    show,
  );
  const step = (text, by) => button(text, () => show(select.selectedIndex + by));
  const printOne = () => {
    document.documentElement.classList.add("one-sheet");
    window.print();
  };
  node.firstElementChild.after(
    box("toolbar", label, step("Previous", -1), step("Next", 1), button("Print this sheet", printOne)),
  );
  picked(spec.layer).watch(show);
  shared(`sheets ${spec.layer}`).set({ count: sheets.length, reveal: () => node.scrollIntoView() });
  return {};
}

/** Flies to a row on the nearest map above that has its layer. */
function showOnMap(from, layer, row) {
  const maps = nodes.filter((node) => specOf(node).kind === "map" && specOf(node).layers.includes(layer));
  const figure = maps.filter((node) => nodes.indexOf(node) < nodes.indexOf(from)).at(-1) ?? maps[0];
  figure?.querySelector(".body").scrollIntoView({ block: "nearest" });
  if (figure) widgetOf(figure).flyTo(layerOf(layer), [row]);
}

const MOUNTS = {
  map: mountMap,
  still: mountStill,
  chart: mountChart,
  cloud: mountCloud,
  table: (node, spec) => mountTable(node, spec, showOnMap),
  builder: mountBuilder,
  tabs: mountTabs,
  sheets: mountSheets,
};
const widgetOf = remembered((node) => {
  const spec = specOf(node);
  // What is saved from a sheet must say which site it shows.
  const title = [node.closest(".sheet")?.querySelector("h4").textContent, spec.title].filter(Boolean).join(": ");
  return MOUNTS[spec.kind](node, { ...spec, title });
});

function drawWidget(node, width = node.clientWidth) {
  const widget = widgetOf(node);
  if (width && width !== widget.width) widget.draw?.(width);
  widget.width = width;
  node.classList.add("drawn");
}

const resized = new ResizeObserver((entries) => {
  requestAnimationFrame(() => {
    for (const { target } of entries) drawWidget(target);
  });
});
const nearing = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      drawWidget(target);
      nearing.unobserve(target);
      resized.observe(target);
    }
  },
  { rootMargin: "400px" },
);

/** Browsers announce printing before they lay out for it, so the page takes on the paper's measures by a class. */
function drawForPaper() {
  document.documentElement.classList.add("paper");
  const shown = nodes.filter((node) => node.matches("figure") && !node.closest("details:not([open])"));
  const widths = shown.map((node) => node.clientWidth);
  shown.forEach((node, at) => {
    if (!widths[at]) return;
    drawWidget(node, widths[at]);
    widgetOf(node).print?.(true);
  });
  const sheets = [...document.querySelectorAll(".sheet")];
  const heights = sheets.map((sheet) => sheet.offsetHeight);
  for (const [at, sheet] of sheets.entries()) sheet.style.setProperty("--fit", Math.min(PAPER_HEIGHT / heights[at], 1));
}

function drawForScreen() {
  document.documentElement.classList.remove("paper", "one-sheet");
  const drawn = [...document.querySelectorAll(".drawn")];
  const widths = drawn.map((node) => node.clientWidth);
  drawn.forEach((node, at) => {
    widgetOf(node).print?.(false);
    drawWidget(node, widths[at]);
  });
}

for (const node of nodes) {
  if (node.matches("figure")) nearing.observe(node);
  else widgetOf(node);
}
const firstMap = document.querySelector("#overview .map");
if (firstMap) drawWidget(firstMap);
let printing = false;
addEventListener("beforeprint", () => {
  printing = true;
  drawForPaper();
});
addEventListener("afterprint", () => {
  printing = false;
  drawForScreen();
});
// For previews that send no print events. Chromium flips this query back and forth while it counts the pages.
matchMedia("print").addEventListener(
  "change",
  ({ matches }) => printing || (matches ? drawForPaper() : drawForScreen()),
);
