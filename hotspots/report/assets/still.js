// Maps as pictures, and the legend that every kind of map has.

import { box, legend, surface } from "./dom.js";
import { paintScaleBar } from "./labels.js";
import { layerOf } from "./layers.js";
import { backdrop, FAINT, openingBounds, PAPER, paint, showsSeverity, viewOf } from "./paint.js";
import { saveButton } from "./picture.js";

const MOST_CATEGORIES = 12;

export function legendGroups(scene) {
  const collisions = backdrop("collisions");
  const groups = [...scene.layers, ...(collisions && showsSeverity(scene) ? [collisions] : [])].map((layer) => {
    const shape = layer.outline ? "patch outline" : ["dot", "stroke", "patch"][layer.dimension];
    if (layer.legend.length > MOST_CATEGORIES)
      return { title: `${layer.name}: colours only tell them apart`, entries: [] };
    return { title: layer.key, entries: layer.legend, shape };
  });
  if (collisions && scene.collisions === "faint") {
    groups.push({ entries: [["Collision", FAINT]] });
  }
  return [...new Map(groups.map((group) => [JSON.stringify([group.title, group.entries]), group])).values()];
}

/** The map on a canvas of its own, with a scale bar. `under` paints any tiles. */
export function stillOf(view, scene, under) {
  const context = surface(view.width, view.height);
  context.fillStyle = PAPER;
  context.fillRect(0, 0, view.width, view.height);
  under?.(context);
  paint(context, view, scene);
  paintScaleBar(context, view);
  return { image: context.canvas, width: view.width, height: view.height, groups: legendGroups(scene) };
}

export function mountStill(figure, spec) {
  const body = figure.querySelector(".body");
  const scene = { layers: spec.layers.map(layerOf), collisions: spec.collisions };
  const [west, south, east, north] = openingBounds(spec, scene.layers);
  const make = (width) => {
    const height = Math.round(Math.min(width * 0.72, 320));
    const unit = Math.max((east - west) / width, (north - south) / height);
    return stillOf(viewOf([(west + east) / 2, (south + north) / 2], unit, width, height), scene);
  };
  // A close map shows one row, so the scale of all the rows would only be clutter.
  if (spec.around) figure.append(box("legend", legend(legendGroups({ ...scene, layers: scene.layers.slice(0, -1) }))));
  figure.append(saveButton(figure, spec.title, () => make(560)));
  return {
    draw: (width) =>
      body.replaceChildren(Object.assign(make(width).image, { role: "img", ariaLabel: `Map: ${spec.title}` })),
  };
}
