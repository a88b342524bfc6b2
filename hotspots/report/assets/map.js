// A live map: Folium's Leaflet map with our canvas over it.

import { filterControls, popupOf, searchControl, streetControl } from "./controls.js";
import { chosen, picked, shared } from "./data.js";
import { box, button, element, legend, surface, switcher } from "./dom.js";
import { boundsOf, centreOf, layerOf, rowAt, unitsPerMetre } from "./layers.js";
import { backdrop, isFilled, openingBounds, paint, showsSeverity, viewOf } from "./paint.js";
import { saveButton } from "./picture.js";
import { legendGroups, stillOf } from "./still.js";

const WORLD = 2 * Math.PI * 6378137;
const placeOf = (x, y) => L.Projection.SphericalMercator.unproject(L.point(x, y));
const cornersOf = ([west, south, east, north]) => L.latLngBounds(placeOf(west, south), placeOf(east, north));

/** Where a popup points: the top of any ring, so that what is inside it still shows. */
function anchorOf(layer, row) {
  const [x, y] = centreOf(layer, row);
  return placeOf(x, y + (layer.radii?.[row] ?? 0) * unitsPerMetre(y));
}

function currentView(map, margin = 0) {
  const { x, y } = L.Projection.SphericalMercator.project(map.getCenter());
  const size = map.getSize().multiplyBy(1 + 2 * margin);
  const view = viewOf([x, y], WORLD / 256 / 2 ** map.getZoom(), Math.round(size.x), Math.round(size.y));
  return { ...view, seen: map.getSize() };
}

/** Leaflet slides and scales the canvas while the map moves, and it is painted again when the map rests. */
function canvasOver(map, scene) {
  const canvas = element("canvas");
  const overlay = L.svgOverlay(canvas, map.getBounds()).addTo(map);
  const repaint = () => {
    const view = currentView(map, 0.1);
    if (!view.width) return;
    paint(surface(view.width, view.height, Math.min(devicePixelRatio, 2), canvas), view, scene);
    overlay.setBounds(cornersOf(view.box));
  };
  map.on("moveend", repaint);
  return repaint;
}

function pictureOf(map, scene) {
  const frame = map.getContainer().getBoundingClientRect();
  const paintTiles = (context) => {
    for (const tile of map.getPane("tilePane").querySelectorAll(".leaflet-tile-loaded")) {
      const { x, y, width, height } = tile.getBoundingClientRect();
      context.drawImage(tile, x - frame.x, y - frame.y, width + 0.5, height + 0.5);
    }
  };
  const note = [scene.showing, scene.filter, scene.streets && "Street map © OpenStreetMap contributors."]
    .filter(Boolean)
    .join(" ");
  return { ...stillOf(currentView(map), scene, paintTiles), note, showing: scene.showing };
}

/** What a click finds: the top layer first, and the collisions before any areas under them. */
function found(map, scene, place) {
  const { x, y } = L.Projection.SphericalMercator.project(place);
  const collisions = showsSeverity(scene) && backdrop("collisions");
  const layers = scene.layers.filter((layer) => layer.fields.length || layer.title !== undefined).reverse();
  for (const layer of [
    ...layers.filter((l) => !isFilled(l)),
    collisions,
    ...layers.filter(isFilled),
    backdrop("areas"),
  ]) {
    if (!layer) continue;
    const { unit, metres } = currentView(map);
    const pixels = Math.max(layer.labels ? 12 : 7, (layer.radii?.[0] ?? 0) / metres + 10 * Boolean(layer.radii));
    const dot = layer.radii && pixels > 40 && collisions ? rowAt(collisions, x, y, 6 * unit, scene.kept) : undefined;
    if (dot !== undefined) return [collisions, dot];
    const row = rowAt(layer, x, y, pixels * unit, layer === collisions ? scene.kept : undefined);
    if (row !== undefined) return [layer, row];
  }
  return [];
}

function makeAccessible(map, title, pick) {
  const frame = map.getContainer();
  frame.role = "group";
  frame.ariaLabel = `${title}. Arrow keys pan, plus and minus zoom, and Enter picks what is in the middle.`;
  map.on(
    "keydown",
    ({ originalEvent: { key, target } }) => key === "Enter" && target === frame && pick(map.getCenter()),
  );
  map.on("focus", () => map.scrollWheelZoom.enable());
  map.on("blur", () => map.scrollWheelZoom.disable());
  map.attributionControl.setPrefix(false);
}

/** Adds a block's layers to a Leaflet map. The caller places the controls that come back. */
export function liveMap(map, figure, spec) {
  const layers = spec.layers.map(layerOf);
  const choices = [...new Set(layers.map((layer) => layer.choice).filter(Boolean))];
  const choice = chosen(spec.switch);
  const scene = { layers: [], collisions: spec.collisions };
  const key = box("legend");
  const opening = cornersOf(openingBounds(spec, layers));
  map.fitBounds(opening, { animate: false });
  let openingZoom = map.getZoom();
  // A map that the reader has not zoomed keeps the whole picture when its frame changes.
  map.on("resize", () => {
    if (map.getZoom() === openingZoom && map.getSize().x)
      openingZoom = map.fitBounds(opening, { animate: false }).getZoom();
  });
  const repaint = canvasOver(map, scene);
  let ready = false;
  const change = (changes) => {
    Object.assign(scene, changes);
    if (ready) repaint();
  };

  const choose = (name) => {
    map.closePopup();
    const showing = name && `${spec.switch}: ${name}.`;
    change({ showing, layers: layers.filter((layer) => !layer.choice || layer.choice === name) });
    key.replaceChildren(...legend(legendGroups(scene)));
  };
  const open = (layer, row, place) => {
    const content = popupOf(layer, row);
    const sheets = shared(`sheets ${layer.number}`).value;
    if (row < sheets?.count) content.append(button("Open its sheet", sheets.reveal));
    L.popup({ maxWidth: 300, maxHeight: map.getSize().y - 120, autoPanPaddingTopLeft: [48, 52] })
      .setLatLng(place)
      .setContent(content)
      .openOn(map);
    change({ focus: { layer, rows: [row] } });
    picked(layer.number).set(row);
  };
  const pick = (place) => {
    const [layer, row] = found(map, scene, place);
    if (layer) open(layer, row, layer.dimension ? place : anchorOf(layer, row));
    else if (scene.focus) change({ focus: undefined });
  };
  const flyTo = (layer, rows) => {
    if (layer.choice && !scene.layers.includes(layer)) choice.set(layer.choice);
    map.closePopup();
    map.stop();
    scene.focus = { layer, rows };
    if (rows.length === 1) map.once("moveend", () => open(layer, rows[0], anchorOf(layer, rows[0])));
    const animate = !matchMedia("(prefers-reduced-motion: reduce)").matches;
    map.flyToBounds(cornersOf(boundsOf([layer], rows)).pad(0.3), { maxZoom: 17, duration: 0.6, animate });
  };
  map.on("click", ({ latlng }) => pick(latlng));
  map.on("popupclose", () => change({ focus: undefined }));
  makeAccessible(map, spec.title, pick);

  choose(choices[0]);
  choice.watch((name) => choices.includes(name) && choose(name));
  const collisions = backdrop("collisions");
  const filters =
    spec.collisions === "filter" &&
    collisions &&
    filterControls(collisions.count, (kept, filter) => change({ kept, filter }));
  const searched = () => [...scene.layers, ...["roads", "areas", "collisions", "names"].map(backdrop)].filter(Boolean);
  const streets = streetControl(map, (on) => change({ streets: on }));
  const toolbar = box("toolbar", choices.length > 1 && switcher(spec.switch, choices, choice), filters.menus);
  const search = searchControl(searched, flyTo);
  const actions = box(
    "actions",
    button("Whole map", () => map.closePopup().fitBounds(cornersOf(openingBounds(spec, layers, boundsOf)))),
    streets.node,
    saveButton(figure, spec.title, () => pictureOf(map, scene)),
  );
  ready = true;
  repaint();
  const footer = box("map-footer", key, filters.status, actions, streets.status);
  return { toolbar, search, footer, flyTo, picture: () => pictureOf(map, scene) };
}

export function mountMap(figure, spec) {
  const body = figure.querySelector(".body");
  const map = window.foliumMaps[body.firstElementChild.id]();
  const { toolbar, search, footer, flyTo, picture } = liveMap(map, figure, spec);
  // For scripts that drive the page.
  map.getContainer().leaflet = map;
  const printed = box("print-only");
  body.before(toolbar);
  body.prepend(search);
  body.after(printed, footer);
  return {
    flyTo,
    draw: () => document.documentElement.matches(".paper") || map.invalidateSize(),
    print(on) {
      if (!on) return;
      const { image, showing } = picture();
      printed.replaceChildren(showing ?? "", Object.assign(image, { role: "img", ariaLabel: spec.title }));
    },
  };
}
