// A kernel's samples by source line. A line's figures include the code inlined into it.

import { fileName } from "../base/format.js";

/**
 * @typedef {object} Spot
 * @property {Place} place
 * @property {Line[]} members The kernel's lines that pass through it.
 * @property {number} share
 * @property {number} own Without inlined code.
 * @property {number} caused
 */
/** @typedef {{ place: Place, instruction: string, share: number }} Tie From one spot to another. */

/** @param {Place} place */
export function placeKey([file, line]) {
  return `${file}:${line}`;
}

/** @param {Place | null} a @param {Place | null} b */
export function samePlace(a, b) {
  return a !== null && b !== null && a[0] === b[0] && a[1] === b[1];
}

/** @param {Profile} profile @param {Place} place */
export function placeText(profile, [file, line]) {
  return `${fileName(profile.files[file].path)}:${line}`;
}

/** The innermost place in a file: a load is that of `__ldg`'s caller, not of its header. @param {Line} line */
function placeIn({ places }, file = places[places.length - 1][0]) {
  return places.find((place) => place[0] === file) ?? places[0];
}

/** @param {Kernel} kernel */
export function hottestPlace(kernel) {
  const ties = kernel.lines.map((line) => ({ place: placeIn(line), instruction: "", share: line.share }));
  return addedUp(ties).at(0)?.place ?? null;
}

/** By `placeKey`. @param {Kernel} kernel */
export function spotsOf(kernel) {
  /** @type {Map<string, Spot>} */
  const spots = new Map();
  for (const line of kernel.lines) {
    for (const place of line.places) {
      const spot = spots.get(placeKey(place)) ?? { place, members: [], share: 0, own: 0, caused: 0 };
      spots.set(placeKey(place), spot);
      if (spot.members.at(-1) === line) continue;
      spot.members.push(line);
      spot.share += line.share;
      spot.own += place === line.places[0] ? line.share : 0;
      spot.caused += line.caused;
    }
  }
  return spots;
}

/** @param {Spot} spot @returns {Stalls} */
export function stallsAt(spot) {
  /** @type {Map<string, number>} */
  const shares = new Map();
  for (const [reason, share] of spot.members.flatMap((line) => line.stalls)) {
    shares.set(reason, share + (shares.get(reason) ?? 0));
  }
  return [...shares].sort((a, b) => b[1] - a[1]);
}

/** Heaviest first. @param {Tie[]} ties */
function addedUp(ties) {
  /** @type {Map<string, Tie>} */
  const totals = new Map();
  for (const tie of ties) {
    const key = `${placeKey(tie.place)} ${tie.instruction}`;
    totals.set(key, { ...tie, share: tie.share + (totals.get(key)?.share ?? 0) });
  }
  return [...totals.values()].sort((a, b) => b.share - a.share);
}

/** What a spot's samples waited for. @param {Kernel} kernel @param {Spot} spot @param {boolean} [elsewhere] Only outside it. */
export function waitsOf(kernel, { members, place }, elsewhere = false) {
  const inside = new Set(elsewhere ? members : []);
  const waits = members.flatMap((line) => line.waits).filter(([cause]) => !inside.has(kernel.lines[cause]));
  return addedUp(
    waits.map(([cause, instruction, share]) => ({ place: placeIn(kernel.lines[cause], place[0]), instruction, share })),
  );
}

/** The other lines that waited for a spot. @param {Kernel} kernel @param {Spot} spot */
export function waitersOn(kernel, spot) {
  const members = new Set(spot.members);
  const ties = kernel.lines.flatMap((line) =>
    line.waits
      .filter(([cause]) => members.has(kernel.lines[cause]) && !members.has(line))
      .map(([, instruction, share]) => ({ place: placeIn(line, spot.place[0]), instruction, share })),
  );
  return addedUp(ties);
}

/** One step along the inline chains: 1 for the callers, -1 for the callees. @param {Spot} spot @param {1 | -1} step */
export function inlineNeighbours({ members, place }, step) {
  const ties = members.flatMap(({ places, share }) => {
    const next = places[places.findIndex((other) => samePlace(other, place)) + step];
    return next ? [{ place: next, instruction: "", share }] : [];
  });
  return addedUp(ties);
}

/** Wilson's 95% interval. @param {Kernel} kernel @param {number} share */
export function shareInterval({ effective_samples: n }, share) {
  const z = 1.96;
  const [p, scale] = [Math.min(share, 1), 1 + (z * z) / n];
  const centre = (p + (z * z) / (2 * n)) / scale;
  const half = (z * Math.sqrt((p * (1 - p)) / n + (z * z) / (4 * n * n))) / scale;
  return [Math.max(0, centre - half), Math.min(1, centre + half)];
}
