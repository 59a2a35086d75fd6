// Charts as SVG, which follows the theme and the window's width by itself.

import { h } from "./dom.js";

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Element | false)[]} [children] */
export function shape(tag, attributes, children = []) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) if (child) element.append(child);
  return element;
}

/** Stretched to its box. @param {number} width @param {number} height @param {(Element | false)[]} shapes */
export function drawing(width, height, shapes) {
  const frame = { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" };
  return shape("svg", frame, shapes);
}

/** From the left and the top, each from 0 to under 1. @param {Element} element @param {MouseEvent} event */
export function fractionsUnder(element, { clientX, clientY }) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((part) => Math.min(Math.max(part, 0), 0.999999));
}

/**
 * A box that takes the focus, and then these keys.
 * @param {string} label @param {Record<string, () => unknown>} keys @param {Element} content
 */
export function keyedBox(label, keys, content) {
  const keydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  };
  return h(
    "div",
    { class: "drawing", tabindex: 0, role: "application", "aria-label": label, on: { keydown } },
    content,
  );
}

/** Labels along the foot of a chart whose columns are equally wide. @param {number[]} numbers @param {number} columns */
export function columnAxis(numbers, columns) {
  const every = [1, 2, 5, 10, 20].find((stride) => columns <= 8 * stride) ?? 50;
  const label = (/** @type {number} */ number, /** @type {number} */ at) =>
    at % every === 0 &&
    (every === 1 || at + every / 2 < columns) &&
    h("span", { style: { left: `${(at / columns) * 100}%` } }, String(number));
  return h("div", "axis", numbers.map(label));
}
