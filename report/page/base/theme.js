// Light or dark: the system's choice until the button is pressed.

import { h, shellPart } from "./dom.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
/** @type {Map<string, string>} */
const resolvedColours = new Map();

/** Canvases listen for `themechange` on the window. */
export function followTheme() {
  const { dataset } = document.documentElement;
  const apply = (/** @type {boolean} */ dark) => {
    dataset.theme = dark ? "dark" : "light";
    resolvedColours.clear();
    dispatchEvent(new Event("themechange"));
  };
  apply(systemIsDark.matches);
  systemIsDark.addEventListener("change", () => apply(systemIsDark.matches));
  shellPart("#theme").addEventListener("click", () => apply(dataset.theme !== "dark"));
}

/** A CSS colour in a form that a canvas takes. @param {string} colour */
export function resolved(colour) {
  let value = resolvedColours.get(colour);
  if (!value) {
    const probe = document.body.appendChild(h("i", { style: { color: colour } }));
    value = getComputedStyle(probe).color;
    resolvedColours.set(colour, value);
    probe.remove();
  }
  return value;
}
