// The search box of a view.

import { h } from "./dom.js";
import { currentRoute, remember } from "./route.js";

/** Whether a text holds every word of `query`, in any case and with `*` for any text. @param {string} query */
export function matcher(query) {
  const words = query
    .toLowerCase()
    .split(/\s+/)
    .map((word) => word.split("*"));
  return (/** @type {string} */ text) => {
    const lower = text.toLowerCase();
    return words.every((pieces) => holdsInOrder(lower, pieces));
  };
}

/** @param {string} text @param {string[]} pieces */
function holdsInOrder(text, pieces) {
  let from = 0;
  for (const piece of pieces) {
    const at = text.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return true;
}

/**
 * The address holds its text. `/` focuses it, and Escape empties and leaves it.
 * @param {string} label @param {(query: string) => void} changed @param {(backwards: boolean) => void} [entered]
 */
export function searchBox(label, changed, entered) {
  const value = currentRoute().state.get("q");
  const box = h("input", { type: "search", placeholder: `${label}  ( / )`, "aria-label": label, value });
  const set = (/** @type {string} */ query) => {
    if (box.value !== query) box.value = query;
    remember({ q: query });
    changed(query.trim());
  };
  box.addEventListener("input", () => set(box.value));
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter") entered?.(event.shiftKey);
    if (event.key !== "Escape") return;
    set("");
    box.blur();
  });
  return { box, set, query: () => box.value.trim() };
}
