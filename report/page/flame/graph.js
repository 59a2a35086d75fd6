// Draws a flame graph, root at the top, and lets pointer and keyboard move through it.

import { fill, h } from "../base/dom.js";
import { matcher, percent } from "../base/format.js";
import { hideTooltip, showTooltip } from "../base/tooltip.js";
import { FLAME_COLOURS } from "./tree.js";

/** @typedef {import("./tree.js").FlameNode} FlameBox */

const FLAME_ROW_PX = 22;
const NARROWEST_BOX = 0.001;

/** @param {FlameBox} node @param {FlameBox} root */
export function flameFacts(node, root) {
  return [
    h("b", "", node.name),
    h(
      "span",
      "",
      `${node.estimated ? "about " : ""}${root.describe(node.weight)}, ${percent(node.weight / root.weight)} of ${root.name}`,
    ),
    node.detail && h("small", "", node.detail),
  ];
}

/** The weight of matching boxes, with none counted inside another. @param {FlameBox} root @param {string} query */
export function matchedWeight(root, query) {
  const [matches, pending] = [matcher(query), [...root.children]];
  let weight = 0;
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (matches(node.name)) weight += node.weight;
    else for (const child of node.children) pending.push(child);
  }
  return weight;
}

/** @param {(node: FlameBox) => void} zoomTo */
export function flameGraph(zoomTo) {
  const element = h("div", {
    class: "flame",
    role: "group",
    "aria-label": "Flame graph",
    on: { pointerleave: hideTooltip },
  });
  /** @type {Map<FlameBox, HTMLElement>} */
  const boxes = new Map();

  /** @param {KeyboardEvent} event @param {FlameBox} node @param {FlameBox} root */
  function move(event, node, root) {
    const row = node.parent?.children ?? [];
    /** @type {Record<string, FlameBox | null | undefined>} */
    const targets = {
      ArrowUp: node.parent,
      ArrowDown: node.children.find((child) => boxes.has(child)),
      ArrowLeft: row[row.indexOf(node) - 1],
      ArrowRight: row[row.indexOf(node) + 1],
    };
    if (event.key === "Escape") zoomTo(root);
    if (!Object.hasOwn(targets, event.key)) return;
    event.preventDefault();
    boxes.get(targets[event.key] ?? node)?.focus();
  }

  /** @param {FlameBox} zoomed @param {string} query */
  function draw(zoomed, query) {
    const [path, matches, hadFocus] = [zoomed.path, matcher(query), element.contains(document.activeElement)];
    const root = path[0];
    let rows = 0;
    /** @param {FlameBox} node @param {number} depth @param {number} left @param {number} width */
    const place = (node, depth, left, width) => {
      const style = {
        left: `${left * 100}%`,
        width: `${width * 100}%`,
        top: `${depth * FLAME_ROW_PX}px`,
        "--fill": FLAME_COLOURS[node.kind],
      };
      const state = query.trim() ? (matches(node.name) ? "match" : "dim") : depth < path.length - 1 ? "dim" : "";
      const box = h("button", { type: "button", class: state, tabindex: node === zoomed ? 0 : -1, style }, node.name);
      box.addEventListener("click", () => zoomTo(node));
      box.addEventListener("keydown", (event) => move(event, node, root));
      box.addEventListener("pointermove", (event) => showTooltip(event, flameFacts(node, root)));
      box.addEventListener("keyup", () => {
        const { left, bottom } = box.getBoundingClientRect();
        showTooltip({ clientX: left, clientY: bottom - 12 }, flameFacts(node, root));
      });
      box.addEventListener("blur", hideTooltip);
      boxes.set(node, box);
      rows = Math.max(rows, depth + 1);
    };
    boxes.clear();
    path.slice(0, -1).forEach((node, depth) => place(node, depth, 0, 1));
    const pending = [{ node: zoomed, depth: path.length - 1, left: 0 }];
    for (const { node, depth, left } of pending) {
      place(node, depth, left, node.weight / zoomed.weight);
      let at = left;
      for (const child of node.children.filter((child) => child.weight / zoomed.weight >= NARROWEST_BOX)) {
        pending.push({ node: child, depth: depth + 1, left: at });
        at += child.weight / zoomed.weight;
      }
    }
    fill(element, [...boxes.values()]).style.height = `${rows * FLAME_ROW_PX}px`;
    if (hadFocus) boxes.get(zoomed)?.focus({ preventScroll: true });
  }
  return { element, draw };
}
