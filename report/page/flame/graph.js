// Draws a flame graph, root at the top, and lets pointer and keyboard move through it.

import { fill, h } from "../base/dom.js";
import { percent } from "../base/format.js";
import { hideTooltip, showTooltip } from "../base/tooltip.js";
import { pathTo } from "./tree.js";

/** @typedef {import("./tree.js").FlameBox} Box */

export const FLAME_KINDS = {
  native: { words: "native", colour: "var(--native)" },
  python: { words: "Python", colour: "var(--python)" },
  range: { words: "NVTX range", colour: "var(--range)" },
  kernel: { words: "kernel", colour: "var(--kernel-0)" },
  device_line: { words: "device line", colour: "var(--device-line)" },
  transfer: { words: "copy", colour: "var(--copy-fill)" },
  waiting: { words: "waiting", colour: "var(--idle-fill)" },
};
const FLAME_ROW_PX = 22;
const NARROWEST_BOX = 0.001;

/** @param {import("./tree.js").FlameTree} tree @param {Box} box */
export function flameFacts({ boxes: [root], describe }, { label, weight, estimated }) {
  const size = `${estimated ? "about " : ""}${describe(weight)}, ${percent(weight / root.weight)} of ${root.label.name}`;
  return [h("b", "", label.name), h("span", "", size), label.detail && h("small", "", label.detail)];
}

/** @param {(box: Box) => void} zoomTo */
export function flameGraph(zoomTo) {
  const element = h("div", {
    class: "flame",
    role: "group",
    "aria-label": "Flame graph",
    on: { pointerleave: hideTooltip },
  });
  /** @type {Map<Box, HTMLElement>} */
  const drawn = new Map();

  /** @param {KeyboardEvent} event @param {Box} box */
  function move(event, box) {
    const row = box.parent?.children ?? [];
    /** @type {Record<string, Box | null | undefined>} */
    const targets = {
      ArrowUp: box.parent,
      ArrowDown: box.children.find((child) => drawn.has(child)),
      ArrowLeft: row[row.indexOf(box) - 1],
      ArrowRight: row[row.indexOf(box) + 1],
    };
    if (!Object.hasOwn(targets, event.key)) return;
    event.preventDefault();
    drawn.get(targets[event.key] ?? box)?.focus();
  }

  /** @param {import("./tree.js").FlameTree} tree @param {Box} zoomed @param {((box: Box) => boolean) | null} matches */
  function draw(tree, zoomed, matches) {
    const [path, hadFocus] = [pathTo(zoomed), element.contains(document.activeElement)];
    let rows = 0;
    /** @param {Box} box @param {number} depth @param {number} left @param {number} width */
    const place = (box, depth, left, width) => {
      const style = {
        left: `${left * 100}%`,
        width: `${width * 100}%`,
        top: `${depth * FLAME_ROW_PX}px`,
        "--fill": FLAME_KINDS[box.label.kind].colour,
      };
      const state = matches ? (matches(box) ? "match" : "dim") : depth < path.length - 1 ? "dim" : "";
      const own = h(
        "button",
        { type: "button", class: state, tabindex: box === zoomed ? 0 : -1, style },
        box.label.name,
      );
      own.addEventListener("click", () => zoomTo(box));
      own.addEventListener("keydown", (event) => move(event, box));
      own.addEventListener("pointermove", (event) => showTooltip(event, flameFacts(tree, box)));
      own.addEventListener("keyup", () => {
        const { left, bottom } = own.getBoundingClientRect();
        showTooltip({ clientX: left, clientY: bottom - 12 }, flameFacts(tree, box));
      });
      own.addEventListener("blur", hideTooltip);
      drawn.set(box, own);
      rows = Math.max(rows, depth + 1);
    };
    drawn.clear();
    path.slice(0, -1).forEach((box, depth) => place(box, depth, 0, 1));
    const pending = [{ box: zoomed, depth: path.length - 1, left: 0 }];
    for (const { box, depth, left } of pending) {
      place(box, depth, left, box.weight / zoomed.weight);
      let at = left;
      for (const child of box.children.filter((child) => child.weight / zoomed.weight >= NARROWEST_BOX)) {
        pending.push({ box: child, depth: depth + 1, left: at });
        at += child.weight / zoomed.weight;
      }
    }
    fill(element, [...drawn.values()]).style.height = `${rows * FLAME_ROW_PX}px`;
    if (hadFocus) drawn.get(zoomed)?.focus({ preventScroll: true });
  }
  return { element, draw, elementOf: (/** @type {Box} */ box) => drawn.get(box) };
}
