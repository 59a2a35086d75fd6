// Unpacks a flame graph, and finds boxes in it.

import { counted, duration } from "../base/format.js";
import { matcher } from "../base/search.js";

/**
 * @typedef {object} FlameBox
 * @property {FlameLabel} label
 * @property {number} weight
 * @property {boolean} estimated
 * @property {FlameBox | null} parent
 * @property {FlameBox[]} children Widest first.
 */
/** @typedef {{ boxes: FlameBox[], describe: (weight: number) => string }} FlameTree The root is the first box. */

/** @param {FlameLabel[]} all @param {FlameGraph} graph @returns {FlameTree} */
export function unpackFlame(all, { labels, weights, child_counts, estimated, event }) {
  /** @type {FlameBox[]} */
  const boxes = labels.map((label, at) => ({
    label: all[label],
    weight: weights[at],
    estimated: false,
    parent: null,
    children: [],
  }));
  let next = 1;
  boxes.forEach((box, at) => {
    box.children = boxes.slice(next, (next += child_counts[at]));
    for (const child of box.children) child.parent = box;
  });
  for (const at of estimated) boxes[at].estimated = true;
  return { boxes, describe: event ? (samples) => `${counted(samples, "sample")} of ${event}` : duration };
}

/** From the root. @param {FlameBox} box */
export function pathTo(box) {
  const path = [box];
  for (let above = box.parent; above; above = above.parent) path.push(above);
  return path.reverse();
}

/** The box that stands for one of another graph, or else for its nearest caller. @param {FlameTree} tree @param {FlameBox} old */
export function counterpart({ boxes }, old) {
  const path = pathTo(old).map((box) => box.label);
  const shared = (/** @type {FlameBox} */ box) => pathTo(box).filter(({ label }) => path.includes(label)).length;
  for (const label of path.toReversed()) {
    const alike = boxes.filter((box) => box.label === label).map((box) => ({ box, shared: shared(box) }));
    if (alike.length > 0) return alike.sort((a, b) => b.shared - a.shared || b.box.weight - a.box.weight)[0].box;
  }
  return boxes[0];
}

/** Whether a box's name or its kernel's id matches. @param {Page} page @param {string} query */
export function boxMatcher(page, query) {
  const matches = matcher(query);
  return (/** @type {FlameBox} */ { label: { name, kind, kernel } }) =>
    matches(name) || (kind === "kernel" && query.length >= 4 && page.kernels[kernel ?? 0].id.startsWith(query));
}

/** Widest first, and none inside another. @param {FlameTree} tree @param {(box: FlameBox) => boolean} matches */
export function matchingBoxes({ boxes }, matches) {
  const [found, pending] = [/** @type {FlameBox[]} */ ([]), [...boxes[0].children]];
  for (const box of pending) {
    if (matches(box)) found.push(box);
    else for (const child of box.children) pending.push(child);
  }
  return found.sort((a, b) => b.weight - a.weight);
}
