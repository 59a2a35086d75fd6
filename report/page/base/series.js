// Figures over time.

import { h } from "./dom.js";
import { bytes, duration, instant, percent } from "./format.js";

/** @param {number} value @param {string} unit */
export function withUnit(value, unit) {
  if (unit === "B") return bytes(value);
  return unit === "%"
    ? percent(value / 100)
    : `${value.toLocaleString("en-US", { maximumSignificantDigits: 3 })} ${unit}`;
}

/** Null where nothing was measured. @param {Series} series @param {number} ns */
export function seriesFacts({ label, unit, start_ns, step_ns, values }, ns) {
  const step = Math.floor((ns - start_ns) / step_ns);
  const value = values[step] ?? null;
  if (value === null) return null;
  const how = unit === "B" ? "most in" : "mean over";
  const when = `${how} ${duration(step_ns)} from ${instant(start_ns + step * step_ns, step_ns)}`;
  return [h("b", "", `${label} ${withUnit(value, unit)}`), h("small", "", when)];
}
