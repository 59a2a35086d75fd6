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

/** As Rust rounds: an exact half goes to the even digit. @param {number} value @param {number} decimals */
function fixed(value, decimals) {
  const halves = value * 2 ** (decimals + 1);
  const shifted = value * 10 ** decimals;
  return (halves % 2 === 1 ? (2 * Math.round(shifted / 2)) / 10 ** decimals : value).toFixed(decimals);
}

/** Three significant digits. @param {number | null} value @param {string[]} units */
function scaled(value, units) {
  if (value === null) return NOT_MEASURED;
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value < 9.995 ? 2 : 1;
  return `${fixed(value, decimals)} ${units[unit]}`;
}

/** @param {number | null} ns */
export function duration(ns) {
  return scaled(ns !== null && ns < 1000 ? Math.round(ns) : ns, ["ns", "µs", "ms", "s"]);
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

/** @param {number | null} bytesPerS */
export function byteRate(bytesPerS) {
  return bytesPerS === null ? NOT_MEASURED : `${bytes(bytesPerS)}/s`;
}

/** Never rounds something to nothing, or nearly all to all. @param {number} fraction */
export function percent(fraction) {
  const value = fraction * 100;
  if (!(value > 0)) return "0%";
  if (value < 0.05) return "<0.1%";
  if (value >= 99.95 && value < 100) return ">99.9%";
  return `${fixed(value, value < 9.95 || (value >= 99.5 && value < 100) ? 1 : 0)}%`;
}

/** @param {number | null} fraction */
export function percentOrNone(fraction) {
  return fraction === null ? NOT_MEASURED : percent(fraction);
}

/** `4×2`, without the dimensions that are 1 at the end. @param {number[]} size */
export function dimensions(size) {
  if (size.every((extent) => extent === 0)) return NOT_MEASURED;
  return size.slice(0, size.findLastIndex((extent) => extent !== 1) + 1 || 1).join("×");
}
