// Lines, bars, dots and areas, drawn as SVG with D3.

import { addText, axisFor, charting, drawAxes, LETTER, longestLabel } from "./axes.js";
import { data, extent, stored, written } from "./data.js";
import { box, element, FONT, INK, legend, surface } from "./dom.js";
import { saveButton } from "./picture.js";

/** Each series with its points, which stand on `from`: zero, or the top of the stack below. */
function seriesOf(spec) {
  const stack = new Map();
  return spec.series.map((series) => {
    const [ys, lows, highs, sizes] = [series.y, series.low, series.high, series.size].map(stored);
    const solid = series.kind === "bars" || series.kind === "area";
    const points = stored(series.x).map((x, at) => {
      const from = (solid && spec.stacked && stack.get(x)) || 0;
      if (solid) stack.set(x, from + ys[at]);
      return {
        x,
        from,
        value: ys[at],
        y: from + ys[at],
        low: lows?.[at] ?? null,
        high: highs?.[at] ?? null,
        size: sizes?.[at],
      };
    });
    return { ...series, solid, points: points.filter((point) => point.x !== null && point.value !== null) };
  });
}

function smallestGap(values) {
  const sorted = [...new Set(values)].sort((a, b) => a - b);
  return sorted.length > 1 ? extent(sorted.slice(1).map((value, at) => value - sorted[at]))[0] : 1;
}

/** The axes and margins for a width. `at(x, y)` is a pixel whichever way the chart lies. */
function layOut(spec, series, width) {
  const points = series.flatMap((each) => each.points);
  const bars = series.filter((each) => each.kind === "bars");
  const gap = bars.length ? smallestGap(bars.flatMap((each) => each.points.map((point) => point.x))) : 0;
  const marked = (axis) =>
    [...spec.marks.map((mark) => mark[axis]), ...(spec.regions?.[axis] ?? [])].filter((v) => v !== null);
  const scatter = series.some((each) => each.kind === "dots" && each.size !== null);
  const [least, most] = spec.small ? [140, scatter ? 270 : 170] : [230, scatter ? 460 : 330];
  let height = Math.round(Math.min(Math.max(width * (scatter ? 0.85 : 0.68), least), most));
  const counts = [Math.max(width / 100, 2), Math.max(height / 70, 2)];
  if (spec.horizontal) counts.reverse();
  const x = axisFor([...points.map((p) => p.x), ...marked("x")], {
    format: spec.x_format,
    count: counts[0],
    margin: 0.6 * gap,
  });
  const y = axisFor([...points.flatMap((p) => [p.y, p.low, p.high]), ...marked("y")], {
    format: spec.y_format,
    count: counts[1],
    zero: series.some((each) => each.solid),
  });
  const [bottom, side] = spec.horizontal ? [y, x] : [x, y];
  const titles = spec.horizontal ? [spec.y_label, spec.x_label] : [spec.x_label, spec.y_label];
  if (titles[1] === spec.title) titles[1] = "";
  if (side.categorical) height = side.ticks.length * Math.max(24, spec.stacked ? 0 : 12 * bars.length) + 60;
  // Down the side, a numeric x is only an order, as in a silhouette plot.
  else if (spec.horizontal && series.every((each) => each.kind === "area")) side.ticks = [];
  const [left, right] = [Math.min(longestLabel(side) + 14, 0.45 * width), width - 12];
  const letters = longestLabel(bottom);
  const slanted = bottom.categorical && letters > 5 * LETTER && letters * bottom.ticks.length > right - left;
  const below = (slanted ? 0.6 * Math.min(letters, 110) + 18 : 24) + (titles[0] ? 16 : 0);
  if (slanted) height += below - 40;
  const frame = { left, right, top: titles[1] ? 24 : 8, base: height - below, height, slanted };
  bottom.spread([left, right]);
  side.spread(spec.horizontal ? [frame.top, frame.base] : [frame.base, frame.top]);
  const turned = (along, up) => (spec.horizontal ? [up, along] : [along, up]);
  const at = (xValue, yValue, shift = 0) => turned(x.at(xValue) + shift, y.at(yValue));
  return {
    frame,
    bottom,
    side,
    titles,
    x,
    y,
    at,
    bars,
    slot: x.span(gap),
    largest: extent(points.map((p) => p.size))[1],
  };
}

const pathThrough = (pixels) => charting().svg.line()(pixels);

function describe(spec, series, { x, value, low, high, size }) {
  const range = low === null ? "" : ` (${written(low, spec.y_format)} to ${written(high, spec.y_format)})`;
  const where = written(x, spec.x_format || (Number.isInteger(x) ? "{:d}" : ""));
  return `${series.name && `${series.name}, `}${where}: ${written(value, spec.y_format)}${range}${size ? `; count ${written(size)}` : ""}`;
}

function drawSeries(svg, spec, series, plot) {
  const { points, colour, kind } = series;
  const { at } = plot;
  const path = (d, attributes) => svg.append("path").attr({ d, fill: "none", ...attributes });
  const between = (some, upper, lower) =>
    pathThrough([...some.map((p) => at(p.x, p[upper])), ...some.map((p) => at(p.x, p[lower])).reverse()]);
  const titled = (mark, point) => mark.append("title").text(describe(spec, series, point));
  const bounded = points.filter((point) => point.low !== null && point.high !== null);
  const dot = (point, r, attributes) => {
    const [cx, cy] = at(point.x, point.y);
    titled(svg.append("circle").attr({ cx, cy, r, fill: colour, ...attributes }), point);
  };
  let shift = 0;
  if (kind === "area") path(between(points, "y", "from"), { fill: colour, opacity: 0.85 });
  if (kind === "line") {
    if (bounded.length) path(between(bounded, "high", "low"), { fill: colour, opacity: 0.16 });
    const dashes = series.dashed ? "5 4" : null;
    path(pathThrough(points.map((p) => at(p.x, p.y))), {
      stroke: colour,
      "stroke-width": 2,
      "stroke-dasharray": dashes,
    });
    if (!series.dashed && points.length <= 60) for (const point of points) dot(point, points.length > 25 ? 1.5 : 2.5);
    return;
  }
  if (kind === "bars") {
    // Bars share a slot only with those at the same x.
    const xs = new Set(points.map((point) => point.x));
    const beside = spec.stacked ? [series] : plot.bars.filter((other) => other.points.some((point) => xs.has(point.x)));
    const width = Math.min(plot.slot * (plot.x.categorical ? 0.74 : 0.9), 72) / beside.length;
    shift = (beside.indexOf(series) - (beside.length - 1) / 2) * width;
    for (const p of points) {
      const corners = [
        [p.from, -1],
        [p.y, -1],
        [p.y, 1],
        [p.from, 1],
      ].map(([y, way]) => at(p.x, y, shift + (way * width) / 2));
      titled(path(pathThrough(corners), { fill: colour }), p);
    }
  }
  for (const p of bounded) {
    path(pathThrough([at(p.x, p.low, shift), at(p.x, p.high, shift)]), {
      stroke: kind === "bars" ? INK : colour,
      "stroke-width": 1.5,
    });
  }
  if (kind !== "dots") return;
  const biggest = spec.small ? 6 : 9;
  if (points.length > 400 || spec.small) {
    const radius = (p) => (p.size ? Math.max(biggest * Math.sqrt(p.size / plot.largest), 1.6) : 1.8).toFixed(1);
    const circle = (p, r) => `M${at(p.x, p.y).map((pixel) => pixel.toFixed(1))}m-${r},0a${r},${r} 0 1 0 0,-.01`;
    path(points.map((p) => circle(p, radius(p))).join(""), { fill: colour, opacity: 0.7 });
  } else
    for (const p of points)
      dot(p, p.size ? Math.max(biggest * Math.sqrt(p.size / plot.largest), 2.2) : 3.8, { opacity: 0.8 });
}

function drawRegions(svg, regions, { at }) {
  const cells = stored(regions.cells);
  const rows = cells.length / regions.across;
  const context = surface(regions.across, rows, 1);
  cells.forEach((colour, cell) => {
    context.fillStyle = colour;
    context.fillRect(cell % regions.across, rows - 1 - Math.floor(cell / regions.across), 1, 1);
  });
  const [[x, y], [right, base]] = [at(regions.x[0], regions.y[1]), at(regions.x[1], regions.y[0])];
  const placed = { x, y, width: right - x, height: base - y, preserveAspectRatio: "none", opacity: 0.14 };
  svg.append("image").attr({ ...placed, href: context.canvas.toDataURL() });
}

function drawMarks(svg, spec, { frame, x, y, at }) {
  const taken = [];
  for (const mark of spec.marks) {
    let [across, down] = [frame.right, frame.top + 18];
    if (mark.x !== null && mark.y !== null) {
      [across, down] = at(mark.x, mark.y);
      svg.append("circle").attr({ cx: across, cy: down, r: 5.5, fill: "none", stroke: INK, "stroke-width": 2 });
    } else {
      const pixel = mark.x === null ? y.at(mark.y) : x.at(mark.x);
      const upright = (mark.x === null) === spec.horizontal;
      const ends = upright
        ? [
            [pixel, frame.top],
            [pixel, frame.base],
          ]
        : [
            [frame.left, pixel],
            [frame.right, pixel],
          ];
      svg.append("path").attr({ d: pathThrough(ends), stroke: INK, "stroke-dasharray": "3 3" });
      [across, down] = upright ? [pixel, down] : [across, pixel + 3];
    }
    const length = mark.label.length * LETTER;
    const left = Math.max(across + length + 8 > frame.right ? across - length - 6 : across + 7, 0);
    let line = down - 8 < frame.top + 6 ? down + 18 : down - 8;
    while (taken.some((t) => Math.abs(t.line - line) < 13 && t.left < left + length && left < t.left + t.length))
      line += 14;
    taken.push({ left, line, length });
    const halo = { stroke: "#fff", "stroke-width": 3, "stroke-linejoin": "round", "paint-order": "stroke" };
    addText(svg, mark.label, { x: left, y: line, fill: INK, "font-weight": 600, ...halo });
  }
}

function chartOf(spec, width) {
  const series = seriesOf(spec);
  const plot = layOut(spec, series, width);
  const { height } = plot.frame;
  const svg = charting().select(element("div")).append("svg");
  svg.attr({ width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "font-family": FONT, "font-size": 12 });
  svg.attr("aria-label", `Chart: ${[spec.title, spec.y_label, spec.x_label].filter(Boolean).join(", ")}`);
  if (spec.regions) drawRegions(svg, spec.regions, plot);
  drawAxes(svg, plot.frame, plot.bottom, plot.side, plot.titles);
  for (const each of series) if (each.points.length) drawSeries(svg, spec, each, plot);
  drawMarks(svg, spec, plot);
  return { node: svg.node(), width, height };
}

function groupsOf({ series = [] }) {
  const entries = [...new Map(series.filter(({ name }) => name).map(({ name, colour }) => [name, colour]))];
  return entries.length ? [{ entries, shape: { line: "stroke", dots: "dot" }[series[0].kind] ?? "patch" }] : [];
}

/** A row of charts with the same legend shows it once, above them all. */
function placeLegend(figure, groups) {
  const row = figure.parentElement;
  const same = (other) => JSON.stringify(groupsOf(data.widgets[other.dataset.widget] ?? {})) === JSON.stringify(groups);
  const key = box("legend", legend(groups));
  if (!groups.length || !row.matches(".row") || ![...row.children].every(same)) figure.append(key);
  else if (!row.previousElementSibling?.matches(".legend")) row.before(key);
}

export function mountChart(figure, spec) {
  const body = figure.querySelector(".body");
  const groups = groupsOf(spec);
  placeLegend(figure, groups);
  const picture = async () => {
    const { node, width, height } = chartOf(spec, 640);
    const image = element("img", {
      src: `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(node))}`,
    });
    await image.decode();
    return { image, width, height, groups };
  };
  figure.append(saveButton(figure, spec.title || spec.y_label, picture));
  return { draw: (width) => body.replaceChildren(chartOf(spec, width).node) };
}
