// A chart's scales and axes. Styles are attributes, so that a saved picture looks as the page does.

import { extent, written } from "./data.js";
import { GREY, INK } from "./dom.js";

/** D3, loaded when the first chart needs it. */
export const charting = () => window.d3 ?? window.loadD3();

export const LETTER = 6.2;

/** A scale for these values, as {at, span, ticks, label}, once `spread` is given its pixels. */
export function axisFor(values, { format, count, zero, margin = 0 }) {
  if (values.some((value) => typeof value === "string" || typeof value === "boolean")) {
    const ticks = [...new Set(values)];
    const scale = charting().scale.ordinal().domain(ticks);
    return {
      ticks,
      categorical: true,
      label: (value) => written(value),
      spread: (range) => scale.rangeBands(range),
      at: (value) => scale(value) + scale.rangeBand() / 2,
      span: () => scale.rangeBand(),
    };
  }
  let [least, most] = extent(zero ? [0, ...values] : values);
  if (least > most) [least, most] = [0, 1];
  const pad = margin || (most > least ? 0.03 * (most - least) : Math.abs(most) / 10 || 1);
  const scale = charting()
    .scale.linear()
    .domain([zero && least === 0 ? 0 : least - pad, most + pad]);

  const whole = most - least >= 1 && values.every((value) => value === null || Number.isInteger(value));
  const years = whole && least > 1900 && most < 2100;
  const ticks = scale
    .ticks(scale.ticks(count).length < 3 ? 1.6 * count : count)
    .filter((tick) => !whole || Number.isInteger(tick));
  const places = Math.max(0, -Math.floor(Math.log10(Math.abs(ticks[1] - ticks[0]) || 0.01) + 0.01));
  const plain = years ? "{:d}" : `{:,.${places}f}`;
  // A format too coarse for the ticks would repeat itself.
  const distinct = format && new Set(ticks.map((tick) => written(tick, format))).size === ticks.length;
  const finer = format?.includes("%") ? `{:.${Math.max(places - 2, 0)}%}` : plain;
  return {
    ticks,
    label: (value) => written(value, distinct ? format : finer),
    spread: (range) => scale.range(range),
    at: scale,
    span: (width) => Math.abs(scale(width) - scale(0)),
  };
}

export const longestLabel = (axis) => Math.max(1, ...axis.ticks.map((tick) => axis.label(tick).length)) * LETTER;

const clipped = (text, pixels) => (text.length * LETTER > pixels + 1 ? `${text.slice(0, pixels / LETTER - 1)}…` : text);

export function addText(parent, text, attributes) {
  return parent
    .append("text")
    .attr({ fill: GREY, ...attributes })
    .text(text);
}

export function drawAxes(svg, frame, bottom, side, [bottomTitle, sideTitle]) {
  const { left, right, top, base, slanted } = frame;
  const rule = (x1, y1, x2, y2, stroke) => svg.append("line").attr({ x1, y1, x2, y2, stroke });
  const every = (axis, pixels) => (axis.categorical ? Math.ceil(pixels / axis.span()) : 1);
  side.ticks.forEach((tick, position) => {
    if (position % every(side, 12)) return;
    const y = side.at(tick);
    if (!side.categorical) rule(left, y, right, y, tick === 0 ? "#9aa3aa" : "#e6e9eb");
    addText(svg, clipped(side.label(tick), left - 8), { x: left - 6, y, dy: "0.32em", "text-anchor": "end" });
  });
  rule(left, base, right, base, "#9aa3aa");
  bottom.ticks.forEach((tick, position) => {
    if (position % every(bottom, slanted ? 16 : longestLabel(bottom) + 2)) return;
    const x = bottom.at(tick);
    rule(x, side.categorical ? top : base, x, base + 4, side.categorical ? "#e6e9eb" : "#9aa3aa");
    const placed = slanted
      ? { transform: `translate(${x + 3},${base + 12}) rotate(-35)`, "text-anchor": "end" }
      : {
          x: Math.min(x, right + 12 - (bottom.label(tick).length * LETTER) / 1.8),
          y: base + 17,
          "text-anchor": "middle",
        };
    addText(svg, clipped(bottom.label(tick), slanted ? 110 : 200), placed);
  });
  addText(svg, clipped(sideTitle, right), { x: 0, y: 12, fill: INK });
  addText(svg, clipped(bottomTitle, right), { x: right, y: frame.height - 4, "text-anchor": "end", fill: INK });
}
