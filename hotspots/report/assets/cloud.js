// Points in a cube that the reader turns.

import { extent, stored, written } from "./data.js";
import { box, element, FONT, INK, legend, surface } from "./dom.js";
import { saveButton } from "./picture.js";

const TURNS = { ArrowLeft: [-15, 0], ArrowRight: [15, 0], ArrowUp: [0, -15], ArrowDown: [0, 15] };
const CORNERS = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => [1, 2, 4].map((bit) => (bits & bit ? 1 : -1)));

function paintCloud(context, spec, { width, height, spin, tilt }) {
  const project = ([x, y, z]) => {
    const [across, away] = [x * Math.cos(spin) - y * Math.sin(spin), x * Math.sin(spin) + y * Math.cos(spin)];
    const up = z * Math.cos(tilt) + away * Math.sin(tilt);
    const scale = Math.min(width, height) * 0.28;
    return [width / 2 + across * scale, height / 2 - up * scale, away * Math.cos(tilt) - z * Math.sin(tilt)];
  };
  context.strokeStyle = "#c9ced2";
  context.beginPath();
  CORNERS.forEach((corner, bits) => {
    for (const bit of [1, 2, 4]) {
      context.moveTo(...project(corner));
      context.lineTo(...project(CORNERS[bits | bit]));
    }
  });
  context.stroke();

  const axes = spec.axes.map(({ label, values }) => ({ label, values: stored(values), range: extent(stored(values)) }));
  const sizes = stored(spec.size);
  const largest = sizes && extent(sizes)[1];
  const within = ({ values, range: [least, most] }, row) => (2 * (values[row] - least)) / (most - least || 1) - 1;
  const points = stored(spec.groups).map((group, row) => ({
    group,
    row,
    at: project(axes.map((axis) => within(axis, row))),
  }));
  context.globalAlpha = 0.75;
  for (const { group, row, at } of points.sort((a, b) => b.at[2] - a.at[2])) {
    context.fillStyle = spec.legend[group]?.[1] ?? "#a3a9ae";
    context.beginPath();
    context.arc(at[0], at[1], sizes ? 1.8 + 7 * Math.sqrt(sizes[row] / largest) : 2.6, 0, 2 * Math.PI);
    context.fill();
  }

  Object.assign(context, { globalAlpha: 1, fillStyle: INK, strokeStyle: "#fff", lineWidth: 3, textAlign: "center" });
  const edges = [(t) => [t, -1.3, -1.1], (t) => [1.3, t, -1.1], (t) => [-1.2, -1.2, t]];
  axes.forEach(({ label, range }, axis) => {
    for (const [text, along] of [
      [written(range[0]), -0.85],
      [label, 0],
      [written(range[1]), 0.85],
    ]) {
      const [x, y] = project(edges[axis](along));
      context.font = `${along ? "11px" : "600 12px"} ${FONT}`;
      context.strokeText(text, x, y);
      context.fillText(text, x, y);
    }
  });
  return context.canvas;
}

export function mountCloud(figure, spec) {
  const canvas = element("canvas", {
    tabIndex: 0,
    role: "img",
    ariaLabel: `${spec.title}. Drag or use the arrow keys to turn it.`,
  });
  const pose = { spin: -0.5, tilt: 0.35 };
  const groups = [{ entries: spec.legend }];
  const draw = (width) => {
    Object.assign(pose, { width, height: Math.min(width, 480) });
    return paintCloud(surface(width, pose.height, 2, canvas), spec, pose);
  };
  const turn = (across, down) => {
    pose.spin += across / 100;
    pose.tilt = Math.min(Math.max(pose.tilt + down / 100, -1.5), 1.5);
    draw(pose.width);
  };
  canvas.onpointermove = (event) => event.buttons && turn(event.movementX, event.movementY);
  canvas.onkeydown = (event) => {
    if (!(event.key in TURNS)) return;
    event.preventDefault();
    turn(...TURNS[event.key]);
  };
  figure.querySelector(".body").append(canvas);
  figure.append(
    box("legend", legend(groups)),
    saveButton(figure, spec.title, () => ({ ...pose, image: canvas, groups })),
  );
  return { draw };
}
