// The script of `explore`: one map that fills its frame, with its controls laid over it.

import { data } from "./data.js";
import { liveMap } from "./map.js";

const explored = window.exploredMap;
const parts = liveMap(explored, explored.getContainer(), data.widgets[0]);
parts.toolbar.append(parts.search);
for (const [position, node] of Object.entries({ topright: parts.toolbar, bottomright: parts.footer })) {
  node.classList.add("overlaid");
  L.DomEvent.disableClickPropagation(node);
  Object.assign(L.control({ position }), { onAdd: () => node }).addTo(explored);
}
