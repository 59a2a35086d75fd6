// The spans that a search matches.

import { kernelWords } from "../base/links.js";
import { matcher } from "../base/search.js";
import { byLabel } from "./stretch.js";

/** By label: 1 if its name, call site or kernel matches. @param {Page} page @param {Label[]} labels @param {string} query */
export function matchingLabels(page, labels, query) {
  const matches = matcher(query);
  const named = Uint8Array.from(labels, ({ name, site }) =>
    Number(matches(site === null ? name : `${name} ${page.stacks.frames[site].label}`)),
  );
  if (named.includes(1)) return named;
  // A C++ kernel's full name holds many words, so it is asked only when no short name matches.
  const kernels = page.kernels.map((kernel) => Number(matches(kernelWords(kernel))));
  return Uint8Array.from(labels, ({ kernel }) => (kernel === null ? 0 : kernels[kernel]));
}

/** @param {import("./rows.js").Row[]} rows @param {Uint8Array} matched @param {Stretch} stretch */
export function countMatches(rows, matched, stretch) {
  const { counts, times, cut } = byLabel(rows, matched.length, stretch);
  const all = (/** @type {Float64Array | Uint8Array} */ values) =>
    matched.reduce((sum, is, label) => sum + is * values[label], 0);
  return { spans: Math.round(all(counts)), timeNs: all(times), estimated: all(cut) > 0 };
}

/**
 * The first match after a time, or the last before it. At one time, rows decide. The search goes round the run's end.
 * @param {import("./rows.js").Row[]} rows @param {Uint8Array} matched @param {{ ns: number, row: number }} from
 * @param {1 | -1} way
 * @returns {import("./rows.js").Choice | null}
 */
export function nextMatch(rows, matched, from, way) {
  /** @type {import("./rows.js").Choice | null} */
  let best = null;
  let bestNs = Infinity;
  for (let step = 0; step < rows.length; step++) {
    const row = way > 0 ? step : rows.length - 1 - step;
    const { starts, labels } = rows[row];
    for (let at = way > 0 ? 0 : starts.length - 1; at >= 0 && at < starts.length; at += way) {
      if (way * starts[at] >= bestNs) break;
      const isPast = way * (starts[at] - from.ns || row - from.row) > 0;
      if (isPast && matched[labels[at]]) [best, bestNs] = [{ row, position: at }, way * starts[at]];
    }
  }
  return best ?? (Number.isFinite(from.ns) ? nextMatch(rows, matched, { ns: -way * Infinity, row: 0 }, way) : null);
}
