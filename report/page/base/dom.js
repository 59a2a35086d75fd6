// Builds elements. Strings become text nodes, so nothing from a profile is ever read as markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Child | Child[]} Children */
/**
 * Attributes, beside `style` for CSS properties and `on` for listeners.
 * @typedef {{
 *   style?: Record<string, string>,
 *   on?: { [E in keyof HTMLElementEventMap]?: (event: HTMLElementEventMap[E]) => void },
 *   [attribute: string]: string | number | boolean | object | null | undefined,
 * }} Properties
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Properties | string} [properties] A string is the class.
 * @param {Children[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  const { style = {}, on = {}, ...attributes } = typeof properties === "string" ? { class: properties } : properties;
  for (const [name, value] of Object.entries(attributes)) {
    if (value || value === 0) element.setAttribute(name, String(value));
  }
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const [name, listener] of Object.entries(on)) {
    element.addEventListener(name, /** @type {EventListener} */ (listener));
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {Children[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** An element of the shell. @param {string} selector */
export function shellPart(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @param {string} title @param {Children} aside @param {Children[]} children */
export function card(title, aside, ...children) {
  const head = h("div", "card-head", h("h2", "", title), h("div", "aside", aside));
  return h("section", { class: "card", "aria-label": title }, head, ...children);
}

/** @param {string} text @param {() => void} click @param {Properties} [properties] */
export function button(text, click, properties = {}) {
  return h("button", { type: "button", on: { click }, ...properties }, text);
}

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => void} changed */
export function checkBox(label, checked, changed) {
  const box = h("input", { type: "checkbox", checked });
  box.addEventListener("change", () => changed(box.checked));
  return h("label", "check", box, label);
}

/** @param {number} fraction @param {string} [colour] */
export function meter(fraction, colour = "var(--accent)") {
  return h("span", "meter", h("i", { style: { width: `${Math.min(fraction, 1) * 100}%`, background: colour } }));
}

/** @param {string} colour @param {Children[]} children */
export function legendKey(colour, ...children) {
  return h("span", "key", h("i", { style: { background: colour } }), ...children);
}

/** @param {string} label @param {string} value @param {string} [detail] */
export function figure(label, value, detail) {
  return h("div", "figure", h("dt", "", label), h("dd", "", value, detail && h("small", "", detail)));
}
