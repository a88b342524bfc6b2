// The script of `explore`: one map that fills its frame, with its controls above and below.

import { data } from "./data.js";
import { liveMap } from "./map.js";

const explored = window.exploredMap;
const holder = explored.getContainer();
const parts = liveMap(explored, holder, data.widgets[0]);
document.body.classList.add("explored");
// Folium gives its map the whole height by id, which no class can override.
Object.assign(holder.style, { flex: 1, height: "auto" });
parts.toolbar.append(parts.search);
holder.before(parts.toolbar);
holder.after(parts.footer);
explored.invalidateSize();
if (data.synthetic) explored.attributionControl.addAttribution("Synthetic data");
