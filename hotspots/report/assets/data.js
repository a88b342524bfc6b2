// The page's data, unpacked when first needed, and the state that widgets share.

export const data = JSON.parse(document.getElementById("hotspots-data").textContent);

export function remembered(make) {
  const made = new Map();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key);
  };
}

/** The inverse of `pack` in store.py. */
export function unpack(text) {
  const numbers = new Uint32Array(text.length);
  let count = 0;
  let shift = 0;
  for (let at = 0; at < text.length; at++) {
    const bits = text.charCodeAt(at) - 63;
    numbers[count] |= (bits & 31) << shift;
    shift = bits > 31 ? shift + 5 : 0;
    if (!shift) count++;
  }
  return numbers.subarray(0, count);
}

/** A stored column as an array, or undefined where a block has none. */
export const stored = remembered((number) => {
  const item = data.store[number];
  if (!item?.levels) return item;
  const codes = unpack(item.codes);
  const values = new Array(codes.length);
  for (let row = 0; row < codes.length; row++) values[row] = item.levels[codes[row]];
  return values;
});

const numberFormat = remembered((pattern) => {
  const [, before = "", plus, comma, digits, type, after = ""] =
    pattern.match(/^(.*)\{:?(\+?)(,?)(?:\.(\d+))?([a-z%]?)\}(.*)$/s) ?? [];
  const places = type === "d" ? 0 : digits;
  const fixed = places !== undefined && type !== "g";
  const formatter = new Intl.NumberFormat("en-GB", {
    style: type === "%" ? "percent" : "decimal",
    useGrouping: comma !== "",
    ...(fixed
      ? { minimumFractionDigits: places, maximumFractionDigits: places }
      : { maximumSignificantDigits: digits ?? 3, maximumFractionDigits: 0, roundingPriority: "morePrecision" }),
  });
  return (value) => {
    const size = formatter.format(Math.abs(value));
    const sign = !/[1-9]/.test(size) ? "" : value < 0 ? "−" : (plus ?? "");
    return sign + before + size + after;
  };
});

/** A value as it reads, in a format written as Python's. */
export function written(value, pattern = "") {
  if (value === null || value === undefined) return "–";
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" ? numberFormat(pattern)(value) : value;
}

export function interval(column, row) {
  const [low, high] = [stored(column.low)?.[row], stored(column.high)?.[row]];
  if (typeof low !== "number" || typeof high !== "number") return "";
  return `${written(low, column.format)} to ${written(high, column.format)}`;
}

export function extent(values) {
  let [least, most] = [Infinity, -Infinity];
  for (const value of values) {
    if (typeof value !== "number") continue;
    if (value < least) least = value;
    if (value > most) most = value;
  }
  return [least, most];
}

/** A value that widgets share. One that is drawn late still hears the latest. */
export const shared = remembered(() => {
  const listeners = [];
  return {
    value: undefined,
    set(value) {
      this.value = value;
      for (const listener of listeners) listener(value);
    },
    watch(listener) {
      listeners.push(listener);
      if (this.value !== undefined) listener(this.value);
    },
  };
});

/** The row of a layer that was last picked, on a map or off it. */
export const picked = (layer) => shared(`picked ${layer}`);

/** The choice of the switches of one name. */
export const chosen = (name) => shared(`chosen ${name}`);
