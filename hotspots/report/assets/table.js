// Tables that sort, search, page and download, and that lead to their places on a map.

import { extent, interval, picked, stored, written } from "./data.js";
import { box, button, download, element } from "./dom.js";

const MOST_PRINTED = 60;
const compareText = new Intl.Collator("en-GB", { numeric: true }).compare;

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet would run these as formulas.
  return `"${value.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"`;
}

function csvOf(columns, rows) {
  const fields = columns.flatMap(({ label, values, low, high }) =>
    [
      [label, values],
      [`${label}, low`, low],
      [`${label}, high`, high],
    ].filter(([, number]) => number !== undefined),
  );
  const lines = [fields.map(([label]) => label), ...rows.map((row) => fields.map(([, number]) => stored(number)[row]))];
  return new Blob(["\ufeff", lines.map((cells) => cells.map(csvCell).join(",")).join("\r\n")], { type: "text/csv" });
}

function cellOf(column, row) {
  const value = column.cells[row];
  const text = written(value, column.format);
  const range = interval(column, row);
  const cell = element(
    "td",
    { className: column.numeric ? "number" : text.length > 40 ? "long" : text.length > 12 ? "middling" : "short" },
    text,
  );
  if (range) cell.append(" ", element("small", {}, range));
  const shade = stored(column.shade)?.[row];
  if (shade)
    cell.style.background = `rgb(${shade > 0 ? "224 96 64" : "67 147 195"} / ${0.7 * Math.min(Math.abs(shade), 1)})`;
  if (column.bar && value > 0) {
    cell.classList.add("bar");
    cell.style.setProperty("--share", `${(100 * value) / column.most}%`);
  }
  return cell;
}

function sortedBy({ cells, numeric }, rows, direction) {
  const compare = (a, b) => (numeric ? a - b : compareText(a, b));
  const missing = (row) => cells[row] === null;
  return [...rows].sort((a, b) => missing(a) - missing(b) || direction * compare(cells[a], cells[b]));
}

export function mountTable(figure, spec, showOnMap) {
  const columns = spec.columns.map((column) => {
    const cells = stored(column.values);
    return {
      ...column,
      cells,
      numeric: cells.some((value) => typeof value === "number"),
      most: column.bar && extent(cells)[1],
    };
  });
  const all = columns[0]?.cells.map((_, row) => row) ?? [];
  const placeOfRow = (row) => stored(spec.places)?.[row] ?? row;
  const usual = all.length <= spec.rows + 2 ? all.length : spec.rows;
  const state = { order: all, rows: all, first: 0, size: usual, text: "", current: undefined };
  const body = element("tbody");
  const count = element("span", { role: "status" });
  const turn = (pages) => () => update({ first: state.first + pages * usual });
  const [previous, next] = [button("Previous", turn(-1)), button("Next", turn(1))];

  function rowOf(row) {
    const line = element(
      "tr",
      {},
      columns.map((column) => cellOf(column, row)),
    );
    line.classList.toggle("stressed", Boolean(stored(spec.highlight)?.[row]));
    line.classList.toggle("current", row === state.current);
    if (spec.layer === undefined || placeOfRow(row) < 0) return line;
    line.classList.add("linked");
    line.onclick = () => showOnMap(figure, spec.layer, placeOfRow(row));
    line.firstChild.replaceChildren(
      element("button", { type: "button", title: "Show on the map" }, [...line.firstChild.childNodes]),
    );
    return line;
  }

  function update(changes) {
    Object.assign(state, changes);
    const { text, order, first, size } = state;
    const texts = (row) => columns.map(({ cells }) => cells[row] ?? "").join(" ");
    state.rows = text ? order.filter((row) => texts(row).toLowerCase().includes(text)) : order;
    const shown = state.rows.slice(first, first + size);
    body.replaceChildren(...shown.map(rowOf));
    const total = written(state.rows.length);
    count.textContent = shown.length
      ? `${written(first + 1)} to ${written(first + shown.length)} of ${total}`
      : "No rows";
    previous.disabled = first === 0;
    next.disabled = first + size >= state.rows.length;
  }

  const heads = columns.map((column) => {
    const head = element("th", { scope: "col", className: column.numeric ? "number" : "" });
    const sort = () => {
      const direction = head.ariaSort === "ascending" ? "descending" : "ascending";
      for (const other of heads) other.ariaSort = other === head ? direction : null;
      update({ order: sortedBy(column, all, direction === "ascending" ? 1 : -1), first: 0 });
    };
    head.append(button(column.label, sort, { ariaLabel: column.label ? null : "Sort by this column" }));
    return head;
  });
  const search = element("input", { type: "search", placeholder: "Find in table", ariaLabel: `Find in ${spec.title}` });
  search.oninput = () => update({ text: search.value.trim().toLowerCase(), first: 0 });
  const table = element("table", { ariaLabel: spec.title }, element("thead", {}, element("tr", {}, heads)), body);
  table.classList.toggle(
    "heat",
    columns.some((column) => column.shade !== null),
  );
  table.classList.toggle("wide", columns.length > 9);
  const save = button("Download CSV", () => download(csvOf(columns, state.rows), spec.title, "csv"), {
    className: "save",
  });
  figure.querySelector(".body").append(table);
  figure.append(box("pager", all.length > usual ? [count, previous, next, search] : [], save));
  update({});

  picked(spec.layer).watch((place) => {
    const position = state.rows.findIndex((row) => placeOfRow(row) === place);
    const focused = body.contains(document.activeElement);
    if (position >= 0) update({ current: state.rows[position], first: position - (position % usual) });
    if (focused) body.querySelector(".current button")?.focus({ preventScroll: true });
  });
  const whole = figure.closest(".sheet") || all.length <= MOST_PRINTED;
  return { print: (on) => whole && update({ first: 0, size: on ? MOST_PRINTED : usual }) };
}
