// Sums up a stretch of the timeline. Only the page knows which stretch is on screen, so it adds up the spans itself.

import { fractionIn, positionsIn } from "./rows.js";

const KEPT_GAPS = 200;

/**
 * `estimated` says that the stretch's edge cuts a merged block, whose time is then divided by length.
 * @typedef {object} StretchSums
 * @property {{ name: string, observedNs: number, busyNs: number, estimated: boolean }[]} gpus
 * @property {{ kernel: number, launches: number, timeNs: number, estimated: boolean }[]} kernels Longest first.
 * @property {{ row: number, position: number, timeNs: number }[]} gaps Longest first.
 */

/** @param {import("./rows.js").Row[]} rows @param {Timeline} timeline @param {Stretch} stretch @returns {StretchSums} */
export function sumUp(rows, { labels, groups }, stretch) {
  const gpus = groups
    .filter((group) => group.is_gpu)
    .map((group) => {
      const idleRows = rows.filter((row) => row.group === group && row.lane?.kind === "idle");
      const idle = byLabel(idleRows, labels.length, stretch);
      const observedNs = stretch.toNs - stretch.fromNs - unseenNs(group, stretch);
      const busyNs = observedNs - idle.times.reduce((sum, ns) => sum + ns, 0);
      return { name: group.name, observedNs, busyNs: Math.max(0, busyNs), estimated: idle.cut.includes(1) };
    });
  const work = byLabel(
    rows.filter((row) => row.lane?.kind === "work"),
    labels.length,
    stretch,
  );
  /** @type {Map<number, StretchSums["kernels"][0]>} */
  const kernels = new Map();
  labels.forEach(({ kernel }, at) => {
    if (kernel === null || work.counts[at] === 0) return;
    const sums = kernels.get(kernel) ?? { kernel, launches: 0, timeNs: 0, estimated: false };
    kernels.set(kernel, sums);
    sums.launches += work.counts[at];
    sums.timeNs += work.times[at];
    sums.estimated ||= work.cut[at] === 1;
  });
  return { gpus, kernels: [...kernels.values()].sort((a, b) => b.timeNs - a.timeNs), gaps: longestGaps(rows, stretch) };
}

/** @param {Group} group @param {Stretch} stretch */
function unseenNs({ unseen }, { fromNs, toNs }) {
  return unseen.reduce((sum, [start, end]) => sum + Math.max(0, Math.min(end, toNs) - Math.max(start, fromNs)), 0);
}

/**
 * The count and time of each label within a stretch. A span at its edge counts once, with the time that lies inside.
 * @param {import("./rows.js").Row[]} rows @param {number} labels @param {Stretch} stretch
 */
export function byLabel(rows, labels, stretch) {
  const [counts, times, cut] = [new Float64Array(labels), new Float64Array(labels), new Uint8Array(labels)];
  for (const row of rows) {
    const [first, end] = positionsIn(row, stretch);
    for (let at = first; at < end; at++) {
      const fraction = fractionIn(row, at, stretch);
      if (fraction === 0) continue;
      const label = row.labels[at];
      counts[label] += row.counts[at] > 0 ? row.counts[at] * fraction : 1;
      times[label] += row.totals[at] * fraction;
      if (row.counts[at] > 0 && fraction < 1) cut[label] = 1;
    }
  }
  return { counts, times, cut };
}

/** @param {import("./rows.js").Row[]} rows @param {Stretch} stretch */
function longestGaps(rows, stretch) {
  /** @type {StretchSums["gaps"]} */
  const gaps = [];
  const trim = () => gaps.sort((a, b) => b.timeNs - a.timeNs).splice(KEPT_GAPS);
  let leastNs = 0;
  rows.forEach((spans, row) => {
    const [first, end] = spans.lane?.kind === "idle" ? positionsIn(spans, stretch) : [0, 0];
    for (let position = first; position < end; position++) {
      const timeNs = spans.totals[position] * fractionIn(spans, position, stretch);
      if (spans.counts[position] > 0 || timeNs <= leastNs) continue;
      if (gaps.push({ row, position, timeNs }) > 2 * KEPT_GAPS) leastNs = trim()[0].timeNs;
    }
  });
  trim();
  return gaps;
}
