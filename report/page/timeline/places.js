// The places on the timeline that links and the step keys lead to.

import { nearestSpan } from "./rows.js";

/**
 * The first row of the GPU or process that an address names, and the step or range that it names there.
 * @param {import("./rows.js").Row[]} rows @param {Timeline} timeline @param {URLSearchParams} state
 * @returns {{ row: number, span: import("./rows.js").Choice | null } | null}
 */
export function linkedPlace(rows, { groups }, state) {
  const [gpu, process] = [groups[Number(state.get("gpu") ?? NaN)], state.get("process")];
  const [startNs, durationNs] = (state.get("span") ?? "").split("_").map(Number);
  let first = null;
  for (const [row, { group, lane, starts, ends }] of rows.entries()) {
    if (gpu ? group !== gpu : group.is_gpu || group.users !== process) continue;
    first ??= { row, span: null };
    if (lane?.kind !== (gpu ? "steps" : "ranges")) continue;
    const position = starts.indexOf(startNs);
    if (position < 0 || ends[position] !== startNs + durationNs) continue;
    return { row: rows.findIndex((own) => own.group === group), span: { row, position } };
  }
  return first;
}

/**
 * The step before or after the one in the middle of the screen, on the GPU of the chosen span if that has steps.
 * @param {import("./rows.js").Row[]} rows @param {Group | undefined} group @param {Stretch} onScreen @param {1 | -1} way
 * @returns {import("./rows.js").Choice | null}
 */
export function neighbouringStep(rows, group, { fromNs, toNs }, way) {
  const hasSteps = (/** @type {import("./rows.js").Row} */ row) => row.lane?.kind === "steps";
  const own = rows.findIndex((row) => hasSteps(row) && row.group === group);
  const row = own >= 0 ? own : rows.findIndex(hasSteps);
  if (row < 0) return null;
  const middleNs = (fromNs + toNs) / 2;
  const { position, awayNs } = nearestSpan(rows[row], middleNs);
  const isThatWay = awayNs > 0 && way * (rows[row].starts[position] - middleNs) > 0;
  const next = isThatWay ? position : position + way;
  return next >= 0 && next < rows[row].starts.length ? { row, position: next } : null;
}
