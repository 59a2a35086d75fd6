// Light or dark: the system's choice until the button is pressed.

import { shellPart } from "./dom.js";

const THEME_KEY = "gpuprof-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** Sandboxed frames have no storage, and there the choice lasts until a reload. @template T @param {() => T} use */
function ifStorage(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

/** Canvases listen for `themechange` on the window. */
export function followTheme() {
  const { dataset } = document.documentElement;
  const systemTheme = () => (systemIsDark.matches ? "dark" : "light");
  let pressed = ifStorage(() => localStorage.getItem(THEME_KEY));
  const apply = () => {
    dataset.theme = pressed ?? systemTheme();
    dispatchEvent(new Event("themechange"));
  };
  apply();
  systemIsDark.addEventListener("change", apply);
  shellPart("#theme").addEventListener("click", () => {
    const other = dataset.theme === "dark" ? "light" : "dark";
    pressed = other === systemTheme() ? null : other;
    ifStorage(() => (pressed ? localStorage.setItem(THEME_KEY, pressed) : localStorage.removeItem(THEME_KEY)));
    apply();
  });
}

/** The `#rrggbb` of each colour in theme.css, by name, as it is now. */
export function themeColours() {
  const style = getComputedStyle(document.documentElement);
  return (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();
}
