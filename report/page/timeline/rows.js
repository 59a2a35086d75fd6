// Unpacks the timeline's lanes into rows in which spans do not overlap.

/**
 * Spans as columns, in order of their start. Neighbours with one start and end and a count are the parts of a block.
 * @typedef {object} Spans
 * @property {Float64Array} starts
 * @property {Float64Array} ends
 * @property {Float64Array} reaches The latest end so far, which never falls.
 * @property {Uint32Array} labels
 * @property {Float64Array} counts How many merged spans a part stands for, and 0 for a span of its own.
 * @property {Float64Array} totals The time of a span, or of a part's members.
 */
/** @typedef {Spans & { name: string, group: Group, lane?: Lane, series?: Series }} Row With neither, a heading. */
/** @typedef {{ row: number, position: number }} Choice */
/** @typedef {{ label: number, count: number, totalNs: number }} SpanPart */
/** @typedef {{ startNs: number, endNs: number, first: number, last: number, merged: boolean, parts: SpanPart[] }} Span */

/** Past this, a lane's spans overlap in its last row. */
const MOST_ROWS_A_LANE = 32;

/** @param {Timeline} timeline */
export function rowsOf({ groups }) {
  return groups.flatMap((group) => {
    /** @type {Row[]} */
    const rows = [{ name: [group.name, group.about].filter(Boolean).join(": "), group, ...spanColumns(0) }];
    for (const series of group.counters) rows.push({ name: series.label, group, series, ...spanColumns(0) });
    for (const lane of group.lanes) {
      // A sample's time is only roughly known, so samples that overlap were not at once.
      for (const spans of unpacked(lane, ["samples", "idle"].includes(lane.kind) ? 1 : MOST_ROWS_A_LANE)) {
        rows.push({ name: rows.at(-1)?.lane?.name === lane.name ? "" : lane.name, group, lane, ...spans });
      }
    }
    return rows;
  });
}

/** @param {number} length @returns {Spans} */
function spanColumns(length) {
  const [starts, ends, reaches, counts, totals] = Array.from({ length: 5 }, () => new Float64Array(length));
  return { starts, ends, reaches, counts, totals, labels: new Uint32Array(length) };
}

/** @param {Lane} lane @param {number} mostRows */
function unpacked({ steps_ns, durations_ns, labels, counts, totals_ns }, mostRows) {
  const [depths, reaches, sizes] = [new Uint8Array(labels.length), [0], [0]];
  for (let at = 0, startNs = 0, depth = 0; at < labels.length; at++) {
    startNs += steps_ns[at];
    const followsPart = at > 0 && at < counts.length && counts[at] > 0 && counts[at - 1] > 0;
    const inBlock = followsPart && steps_ns[at] === 0 && durations_ns[at] === durations_ns[at - 1];
    if (!inBlock) for (depth = 0; depth + 1 < mostRows && reaches[depth] > startNs;) depth++;
    depths[at] = depth;
    reaches[depth] = Math.max(reaches[depth] ?? 0, startNs + durations_ns[at]);
    sizes[depth] = (sizes[depth] ?? 0) + 1;
  }
  const [rows, filled] = [sizes.map(spanColumns), sizes.map(() => 0)];
  for (let at = 0, startNs = 0; at < labels.length; at++) {
    const row = rows[depths[at]];
    const to = filled[depths[at]]++;
    row.starts[to] = startNs += steps_ns[at];
    row.ends[to] = startNs + durations_ns[at];
    row.reaches[to] = Math.max(row.ends[to], to > 0 ? row.reaches[to - 1] : 0);
    row.labels[to] = labels[at];
    row.counts[to] = at < counts.length ? counts[at] : 0;
    row.totals[to] = row.counts[to] > 0 ? totals_ns[at] : durations_ns[at];
  }
  return rows;
}

/** How many of some rising times are before `ns`. @param {Float64Array} times @param {number} ns */
function countBefore(times, ns) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] < ns) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The positions outside which no span touches a stretch. @param {Spans} row @param {Stretch} stretch */
export function positionsIn(row, { fromNs, toNs }) {
  return [countBefore(row.reaches, fromNs), countBefore(row.starts, toNs)];
}

/** The fraction of a span or block that lies in a stretch. @param {Spans} row @param {number} at @param {Stretch} stretch */
export function fractionIn({ starts, ends }, at, { fromNs, toNs }) {
  if (starts[at] >= fromNs && ends[at] <= toNs) return 1;
  return Math.max(0, Math.min(ends[at], toNs) - Math.max(starts[at], fromNs)) / (ends[at] - starts[at] || 1);
}

/** The span nearest to a time, and how far it is. Of those that hold it, the latest. @param {Spans} row @param {number} ns */
export function nearestSpan(row, ns) {
  const away = (/** @type {number} */ at) => Math.max(row.starts[at] - ns, ns - row.ends[at], 0);
  const after = countBefore(row.starts, ns);
  const near = [after - 1, countBefore(row.reaches, ns), after].filter((at) => at >= 0 && at < row.starts.length);
  const position = near.reduce((best, at) => (away(at) < away(best) ? at : best), near[0]);
  return { position, awayNs: near.length > 0 ? away(position) : Infinity };
}

/** The span at a position, or the whole block that it is a part of. @param {Spans} row @param {number} at @returns {Span} */
export function spanAt({ starts, ends, counts, labels, totals }, at) {
  const [startNs, endNs, merged] = [starts[at], ends[at], counts[at] > 0];
  const belongs = (/** @type {number} */ other) =>
    merged && counts[other] > 0 && starts[other] === startNs && ends[other] === endNs;
  let [first, last] = [at, at];
  while (belongs(first - 1)) first--;
  while (belongs(last + 1)) last++;
  const parts = [];
  for (let part = first; part <= last; part++) {
    parts.push({ label: labels[part], count: counts[part] || 1, totalNs: totals[part] });
  }
  return { startNs, endNs, first, last, merged, parts: parts.sort((a, b) => b.totalNs - a.totalNs) };
}
