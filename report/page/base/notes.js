// What is missing, lost or distorted.

import { h } from "./dom.js";
import { counted } from "./format.js";

const OPEN_NOTES = 3;

/** Text whose `quoted` parts are commands. @param {string} text */
export function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", "", part) : part));
}

/** @param {string} text */
export function remark(text) {
  return h("p", "note", withCode(text));
}

/** One of each kind comes before the second of any. @param {Note[]} notes */
export function noteList(notes, mostOpen = OPEN_NOTES) {
  const firsts = new Map(notes.toReversed().map((note) => [note.code, note]));
  const open = notes.filter((note) => firsts.get(note.code) === note).slice(0, mostOpen);
  const rest = notes.filter((note) => !open.includes(note));
  const remarks = (/** @type {Note[]} */ some) => some.map((note) => remark(note.message));
  const folded =
    rest.length > 0 && h("details", "", h("summary", "", counted(rest.length, "more note")), remarks(rest));
  return notes.length > 0 && h("section", { class: "notes", "aria-label": "Notes" }, remarks(open), folded);
}
