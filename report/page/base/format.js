// Figures as people read them, rounded as in the text report.

const NOT_MEASURED = "–";
const GROUPED = new Intl.NumberFormat("en-US");

/** @param {number | null} number */
export function count(number) {
  return number === null ? NOT_MEASURED : GROUPED.format(number);
}

/** @param {number} number @param {string} one @param {string} [many] */
export function counted(number, one, many = `${one}s`) {
  return `${count(number)} ${number === 1 ? one : many}`;
}

/** Three significant digits. @param {number | null} value @param {string[]} units */
function scaled(value, units) {
  if (value === null) return NOT_MEASURED;
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value < 9.995 ? 2 : 1;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number | null} ns */
export function duration(ns) {
  return scaled(ns, ["ns", "µs", "ms", "s"]);
}

/** A time on the axis, with the digits that tell it from one `stepNs` later. @param {number} ns @param {number} stepNs */
export function instant(ns, stepNs) {
  const [unitNs, unit] = ns >= 1e9 ? [1e9, "s"] : ns >= 1e6 ? [1e6, "ms"] : [1e3, "µs"];
  const decimals = Math.min(9, Math.max(0, Math.ceil(Math.log10(unitNs / stepNs) - 1e-9)));
  return ns === 0 ? "0" : `${(ns / unitNs).toFixed(decimals)} ${unit}`;
}

/** @param {number | null} number */
export function bytes(number) {
  return scaled(number, ["B", "kB", "MB", "GB", "TB"]);
}

/** Never rounds something to nothing, or nearly all to all. @param {number} fraction */
export function percent(fraction) {
  // Sums of rounded shares miss 1 by a little.
  const value = Math.abs(fraction - 1) < 1e-6 ? 100 : fraction * 100;
  if (!(value > 0)) return "0%";
  if (value < 0.05) return "<0.1%";
  if (value >= 99.95 && value < 100) return ">99.9%";
  return `${value.toFixed(value < 9.95 || (value >= 99.5 && value < 100) ? 1 : 0)}%`;
}

/** @param {string} path */
export function fileName(path) {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}

/** @template T @param {Iterable<T>} items @param {(item: T) => number | null} value */
export function sum(items, value) {
  let total = 0;
  for (const item of items) total += value(item) ?? 0;
  return total;
}

/** Whether `text` holds every word of `query`, in any case. @param {string} query */
export function matcher(query) {
  const words = query.toLowerCase().split(/\s+/);
  return (/** @type {string} */ text) => words.every((word) => text.toLowerCase().includes(word));
}
