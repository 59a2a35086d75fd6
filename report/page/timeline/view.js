// Threads, ranges, streams and idle gaps over time.

import { button, fill, h } from "../base/dom.js";
import { embedded } from "../base/embedded.js";
import { count, counted, duration, instant } from "../base/format.js";
import { onKeys } from "../base/keys.js";
import { kernelLink, siteLink, stepLink } from "../base/links.js";
import { remark } from "../base/notes.js";
import { remember } from "../base/route.js";
import { searchBox } from "../base/search.js";
import { stackList } from "../base/stacks.js";
import { chosenPhase } from "../steps/phases.js";
import { timelineChart } from "./chart.js";
import { spanFacts, spanLegend } from "./labels.js";
import { countMatches, matchingLabels, nextMatch } from "./matches.js";
import { linkedPlace, neighbouringStep } from "./places.js";
import { rowsOf } from "./rows.js";
import { sumUp } from "./stretch.js";
import { about, busyFigures, gapsOnScreen, gpusOnScreen, kernelsOnScreen } from "./summary.js";

/** The sums and the address follow once the view has rested this long. */
const SETTLED_AFTER_MS = 120;
const TIMELINE_HELP =
  "Each pixel is filled as high as the share of its time that was taken, and a thin line beneath marks anything at all. The wheel or W and S zoom; dragging or A and D pan. The arrow keys choose a span, and Enter or a double click fits it.";

/** @type {{ timeline: Timeline, rows: import("./rows.js").Row[] } | undefined} */
let unpackedTimeline;

/** @param {Page} page @param {URLSearchParams} state @param {AbortSignal} signal */
export async function timelineView(page, state, signal) {
  if (!unpackedTimeline) {
    const timeline = /** @type {Timeline} */ (await embedded("timeline"));
    unpackedTimeline = { timeline, rows: rowsOf(timeline) };
  }
  const { timeline, rows } = unpackedTimeline;
  const remarks = h("div", "notes", timeline.remarks.map(remark));
  if (rows.length === 0) return [remarks, h("p", "empty", "Nothing is on the timeline. The overview says why.")];

  const [status, found] = [h("span", { role: "status" }), h("span", { class: "found", "aria-live": "polite" })];
  const chosen = h("div", { class: "selection", "aria-live": "polite" });
  const [figures, tables] = [h("section", { class: "on-screen", "aria-label": "On screen" }), h("div", "pairs")];
  /** @type {Uint8Array | null} */
  let matched = null;
  let pending = 0;
  const chose = (/** @type {import("./rows.js").Span | null} */ span) =>
    fill(chosen, chosenFacts(page, timeline.labels, span));
  const chart = timelineChart(page, timeline, rows, { moved, chose, signal });
  const { viewport } = chart;
  const search = searchBox("Search spans", searched, (backwards) => {
    const [at, way] = [chart.chosen(), backwards ? -1 : 1];
    const from = at ? { ns: rows[at.row].starts[at.position], row: at.row } : { ns: viewport.fromNs, row: -1 };
    const next = matched && nextMatch(rows, matched, from, way > 0 ? 1 : -1);
    if (next) chart.panTo(next);
  });

  function moved() {
    fill(status, `${duration(viewport.widthNs)} from ${instant(viewport.fromNs, viewport.widthNs / 100)}`);
    figures.ariaBusy = "true";
    clearTimeout(pending);
    pending = setTimeout(() => {
      if (signal.aborted) return;
      remember({ from: Math.round(viewport.fromNs), to: Math.round(viewport.toNs) });
      if (figures.ariaBusy) showSums();
    }, SETTLED_AFTER_MS);
  }
  function showSums() {
    const sums = sumUp(rows, timeline, viewport);
    fill(figures, busyFigures(sums, viewport)).ariaBusy = null;
    fill(
      tables,
      kernelsOnScreen(page, sums, search.set),
      gapsOnScreen(page, timeline.labels, rows, sums, chart.reveal),
      gpusOnScreen(sums),
    );
    fill(found, matched && matchText(rows, matched, viewport));
  }
  /** @param {string} query */
  function searched(query, bringOnScreen = true) {
    matched = query ? matchingLabels(page, timeline.labels, query) : null;
    chart.mark(matched);
    fill(found, matched && matchText(rows, matched, viewport));
    const first = bringOnScreen && matched && nextMatch(rows, matched, { ns: viewport.fromNs, row: -1 }, 1);
    if (first) chart.panTo(first);
  }
  /** @param {URLSearchParams} address */
  function showPlace(address) {
    const place = linkedPlace(rows, timeline, address);
    viewport.show(Number(address.get("from")), Number(address.get("to")));
    if (place?.span) chart.choose(place.span);
    if (place) requestAnimationFrame(() => chart.scrollToRow(place.row, place.span?.row));
  }
  /** @param {1 | -1} way */
  function showStep(way) {
    const next = neighbouringStep(rows, rows[chart.chosen()?.row ?? -1]?.group, viewport, way);
    if (!next) return;
    viewport.show(rows[next.row].starts[next.position], rows[next.row].ends[next.position]);
    chart.panTo(next);
  }
  const showAll = () => viewport.show(0, viewport.endNs);
  const showWork = () => (timeline.work_ns ? viewport.show(...timeline.work_ns, 0.03) : showAll());
  const [fromNs, toNs] = [Number(state.get("from")), Number(state.get("to"))];
  const isLinked = Number.isFinite(toNs - fromNs) && toNs > fromNs;
  const typical = chosenPhase(page, null)?.pictures.typical;
  const showTypical = () => typical && showPlace(new URLSearchParams(stepLink(typical).split("?")[1]));
  chose(null);
  if (isLinked) showPlace(state);
  else if (typical && !search.query() && !isBlurred(typical, rows)) showTypical();
  else showWork();
  searched(search.query(), false);
  showSums();
  // Scrolling to a row needs the chart to be in the document.
  if (!isLinked) requestAnimationFrame(() => signal.aborted || searched(search.query()));

  const controls = h(
    "div",
    "segments",
    button("+", () => viewport.zoom(0.5), { "aria-label": "Zoom in" }),
    button("−", () => viewport.zoom(2), { "aria-label": "Zoom out" }),
    button("GPU work", showWork),
    button("Whole run", showAll),
  );
  const steps =
    typical &&
    h(
      "div",
      "segments",
      button("‹", () => showStep(-1), { "aria-label": "Step before", title: "Step before  ( [ )" }),
      button("Typical step", showTypical),
      button("›", () => showStep(1), { "aria-label": "Next step", title: "Next step  ( ] )" }),
    );
  onKeys({ "[": () => showStep(-1), "]": () => showStep(1) }, signal);
  const head = h("div", "card-head", controls, steps, status, h("div", "aside", found, search.box));
  const help = h("p", "hint", TIMELINE_HELP);
  return [h("section", "card", head, figures, chart.element, chosen, spanLegend(timeline), help), remarks, tables];
}

/** Merged blocks are then too wide to show anything of it. @param {StepPlace} step @param {import("./rows.js").Row[]} rows */
function isBlurred({ duration_ns }, rows) {
  return rows.some(({ lane }) => lane?.kind === "work" && (lane.cell_ns ?? 0) > duration_ns / 4);
}

/** @param {import("./rows.js").Row[]} rows @param {Uint8Array} matched @param {Stretch} onScreen */
function matchText(rows, matched, onScreen) {
  const [all, here] = [{ fromNs: 0, toNs: Infinity }, onScreen].map((stretch) => countMatches(rows, matched, stretch));
  const shown = `${about(here.estimated)}${count(here.spans)} on screen`;
  return all.spans > 0 ? `${counted(all.spans, "match", "matches")}, ${duration(all.timeNs)}; ${shown}` : "No match";
}

/** @param {Page} page @param {Label[]} labels @param {import("./rows.js").Span | null} span */
function chosenFacts(page, labels, span) {
  if (!span) return h("small", "", "Choose a span to see its details and its stack.");
  if (span.merged) return spanFacts(page, labels, span);
  const { kernel, site, stack } = labels[span.parts[0].label];
  const href = site !== null && siteLink(page, site);
  return [
    ...spanFacts(page, labels, span),
    kernel !== null && h("a", { href: kernelLink(page, kernel) }, "Open the kernel"),
    href && h("a", { href }, "Open the line"),
    stack !== null && h("details", "", h("summary", "", "Stack"), stackList(page, stack)),
  ];
}
