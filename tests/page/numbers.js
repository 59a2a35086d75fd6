// Reads figures back from text, without the page's own formatting.

import assert from "node:assert/strict";

const UNITS = { ns: 1, µs: 1e3, ms: 1e6, s: 1e9, B: 1, kB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12, "%": 0.01, "": 1 };
const FIGURE = /([<>]?)(\d[\d,]*)(?:\.(\d+))?(%| (?:ns|µs|ms|s|[kMGT]?B)\b)?/g;

/** Each figure in a text, as the lowest and highest value that would be shown so. */
function figuresIn(text) {
  return [...text.matchAll(FIGURE)].map(([, sign, whole, decimals = "", unit = ""]) => {
    const scale = UNITS[unit.trim()];
    const value = Number(`${whole.replaceAll(",", "")}.${decimals}`) * scale;
    const half = 0.5001 * 10 ** -decimals.length * scale;
    return { "": [value - half, value + half], "<": [0, value], ">": [value, 1] }[sign];
  });
}

/** Asserts that a text has these figures and no others, to the digits shown. Null is not shown. */
export function assertFigure(text, ...values) {
  const [shown, expected] = [figuresIn(text), values.filter((value) => value !== null)];
  const holds = ([low, high], at) => low <= expected[at] && expected[at] <= high;
  assert(shown.length === expected.length && shown.every(holds), `"${text}" is not ${values.join(", ")}`);
}

/** Asserts that the first duration in a text is `ns`. */
export function assertDuration(text, ns) {
  assertFigure(text.match(/[\d.]+ (ns|µs|ms|s)\b/)[0], ns);
}
