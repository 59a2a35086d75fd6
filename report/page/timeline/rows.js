// Unpacks the timeline's lanes into rows in which spans do not overlap.

/**
 * @typedef {object} Span
 * @property {number} startNs
 * @property {number} endNs
 * @property {number} reachNs The latest end in the row so far, which never falls.
 * @property {number} label
 * @property {number} count More than 1 for a block of merged spans.
 * @property {number} totalNs The time of a block's members.
 */
/** @typedef {{ name: string, heading: boolean, onGpu: boolean, spans: Span[], series?: Series }} Row */

/** Past this, a lane's spans overlap in its last row. */
const MOST_ROWS_A_LANE = 32;

/** @param {Profile} profile @param {Timeline} timeline */
export function rowsOf(profile, { lanes, labels }) {
  /** @type {Row[]} */
  const rows = [];
  let [lastGroup, lastName] = ["", ""];
  for (const lane of lanes) {
    const gpu = lane.gpu === null ? null : profile.gpus[lane.gpu];
    const group = gpu ? [gpu.name, gpu.about].filter(Boolean).join(": ") : (lane.group ?? "");
    if (group !== lastGroup) {
      rows.push({ name: group, heading: true, onGpu: false, spans: [] });
      for (const series of gpu?.counters ?? []) {
        rows.push({ name: series.label, heading: false, onGpu: false, spans: [], series });
      }
      [lastGroup, lastName] = [group, ""];
    }
    // A sample's time is only roughly known, so samples that overlap were not at once.
    const isSampled = ["running", "blocked"].includes(labels[lane.labels[0]].kind);
    for (const spans of unpacked(lane, isSampled ? 1 : MOST_ROWS_A_LANE)) {
      rows.push({ name: lane.name === lastName ? "" : lane.name, heading: false, onGpu: gpu !== null, spans });
      lastName = lane.name;
    }
  }
  return rows;
}

/** @param {Lane} lane @param {number} mostRows */
function unpacked({ steps_ns, durations_ns, labels, blocks }, mostRows) {
  /** @type {Span[][]} */
  const rows = [[]];
  const reachOf = (/** @type {Span[]} */ row) => row.at(-1)?.reachNs ?? 0;
  for (let at = 0, block = 0, startNs = 0; at < labels.length; at++) {
    startNs += steps_ns[at];
    const endNs = startNs + durations_ns[at];
    const merged = blocks[block]?.[0] === at ? blocks[block++] : null;
    let depth = 0;
    while (depth + 1 < mostRows && depth < rows.length && reachOf(rows[depth]) > startNs) depth++;
    const row = (rows[depth] ??= []);
    const [count, totalNs] = merged ? [merged[1], merged[2]] : [1, durations_ns[at]];
    row.push({ startNs, endNs, reachNs: Math.max(endNs, reachOf(row)), label: labels[at], count, totalNs });
  }
  return rows;
}

/** The position of the first span that may end at or after a time. @param {Span[]} spans @param {number} ns */
export function firstReaching(spans, ns) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].reachNs < ns) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The position of the span nearest to a time, and how far it is. @param {Span[]} spans @param {number} ns */
export function nearestSpan(spans, ns) {
  const after = Math.min(firstReaching(spans, ns), spans.length - 1);
  const away = (/** @type {number} */ at) =>
    spans[at] ? Math.max(spans[at].startNs - ns, ns - spans[at].endNs, 0) : Infinity;
  const position = away(after - 1) < away(after) ? after - 1 : after;
  return { position, awayNs: away(position) };
}
