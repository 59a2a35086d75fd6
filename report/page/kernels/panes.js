// A kernel's source, the chosen line's facts and the listing, which follow one another.

import { button, card, fill, h } from "../base/dom.js";
import { remember } from "../base/route.js";
import { lineFacts } from "./inspector.js";
import { listingCard } from "./listing.js";
import { sourceFile } from "./source.js";

/** @param {Page} page @param {Kernel} kernel @param {KernelCode} code @param {URLSearchParams} state */
export function codePanes(page, kernel, code, state) {
  const { spots } = code;
  const byPlace = new Map(spots.map((spot) => [spot.place.join(), spot]));
  const scene = { page, kernel, code, select, spotAt: (/** @type {Place} */ place) => byPlace.get(place.join()) };
  const listing = listingCard(scene);
  if (code.hottest === null) {
    queueMicrotask(() => listing.mark(null));
    return listing.element;
  }
  const hottest = spots[code.hottest].place;
  const files = [...new Set([hottest[0], ...spots.map((spot) => spot.place[0])])];
  const [tabs, facts] = [
    h("div", "segments"),
    h("section", { class: "card inspector", "aria-label": "Line", "aria-live": "polite" }),
  ];
  const keydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    const lines = spots
      .filter(({ place }) => place[0] === chosen[0])
      .map(({ place }) => place[1])
      .sort((a, b) => a - b);
    const next =
      event.key === "ArrowDown" ? lines.find((line) => line > chosen[1]) : lines.findLast((line) => line < chosen[1]);
    if (next !== undefined) select([chosen[0], next]);
    event.preventDefault();
  };
  const pane = h("div", {
    class: "source",
    tabindex: 0,
    role: "group",
    "aria-label": "Source lines; the arrow keys choose one",
    on: { keydown },
  });
  /** @type {ReturnType<typeof sourceFile> | undefined} */
  let shown;
  // The report names PTX by its section in the cubin, and the page calls it PTX.
  const isLinked = (/** @type {number} */ file) =>
    page.files[file].path === state.get("file") || (kernel.line_kind === "ptx" && state.has("file"));
  const linked = files.find(isLinked);
  const line = Number(state.get("line"));
  /** @type {Place} */
  let chosen = linked !== undefined && Number.isInteger(line) ? [linked, line] : hottest;

  /** @param {Place} place */
  function select(place) {
    remember({ file: page.files[place[0]].path, line: place[1] });
    show(place)?.scrollIntoView({ block: "nearest", inline: "start" });
    pane.focus({ preventScroll: true });
  }
  /** @param {Place} place */
  function show(place) {
    chosen = place;
    if (shown?.file !== place[0]) {
      shown = sourceFile(scene, place[0]);
      fill(pane, shown.element);
      fill(tabs, files.map(fileTab));
    }
    fill(facts, lineFacts(scene, place));
    listing.mark(place);
    return shown.mark(place[1]);
  }
  /** @param {number} file */
  function fileTab(file) {
    const open = () => select(spots.find(({ place }) => place[0] === file)?.place ?? chosen);
    const { path, label } = page.files[file];
    return button(label, open, { title: path, "aria-pressed": String(file === chosen[0]) });
  }
  // Scrolling needs the panes to be in the document.
  queueMicrotask(() => {
    const row = show(chosen);
    const scroller = row?.closest(".code-scroll");
    if (row && scroller) scroller.scrollTop = row.offsetTop - scroller.clientHeight / 2;
  });
  const guide =
    "Samples: where warps were found. Caused: the same, with each wait moved to the line that it waited for. Both include inlined code.";
  return h(
    "div",
    "panes",
    card("Source", tabs, pane, kernel.causes_known && h("p", "hint", guide)),
    h("div", "side", facts, listing.element),
  );
}
