// Threads, ranges, streams and idle gaps over time.

import { button, card, fill, h, legendKey, searchBox } from "../base/dom.js";
import { embedded } from "../base/embedded.js";
import { duration, instant } from "../base/format.js";
import { remark } from "../base/notes.js";
import { kernelLink, remember } from "../base/route.js";
import { stackList } from "../base/stacks.js";
import { figureColumn, table } from "../base/table.js";
import { timelineChart } from "./chart.js";
import { SPAN_KINDS, spanFacts, spanName } from "./labels.js";
import { rowsOf } from "./rows.js";

const LINK_AFTER_MS = 150;

/** @type {{ timeline: Timeline, rows: import("./rows.js").Row[] } | undefined} */
let unpackedTimeline;

/** @param {Profile} profile @param {URLSearchParams} state @param {AbortSignal} signal */
export async function timelineView(profile, state, signal) {
  if (!unpackedTimeline) {
    const timeline = /** @type {Timeline} */ (await embedded("timeline"));
    unpackedTimeline = { timeline, rows: rowsOf(profile, timeline) };
  }
  const { timeline, rows } = unpackedTimeline;
  const { labels } = timeline;
  const remarks = h("div", "notes", timeline.remarks.map(remark));
  if (rows.length === 0) return [remarks, h("p", "empty", "Nothing is on the timeline. The overview says why.")];

  const [status, chosen] = [h("span", { role: "status" }), h("div", { class: "selection", "aria-live": "polite" })];
  let pending = 0;
  const moved = () => {
    fill(status, `${duration(viewport.widthNs)} from ${instant(viewport.fromNs, viewport.widthNs / 100)}`);
    clearTimeout(pending);
    const note = () => signal.aborted || remember({ from: Math.round(viewport.fromNs), to: Math.round(viewport.toNs) });
    pending = setTimeout(note, LINK_AFTER_MS);
  };
  const chose = (/** @type {import("./rows.js").Span | null} */ span) => {
    if (!span) return void fill(chosen, h("small", "", "Choose a span to see its details and its stack."));
    const label = labels[span.label];
    const stack = span.count === 1 ? label.stack : null;
    fill(
      chosen,
      spanFacts(profile, label, span),
      label.kind === "kernel" &&
        h("a", { href: kernelLink(profile, profile.kernels[label.kernel]) }, "Open the kernel"),
      stack !== null && h("details", "", h("summary", "", "Stack"), stackList(profile, stack)),
    );
  };
  const chart = timelineChart(profile, labels, rows, { moved, chose, signal });
  const { viewport } = chart;
  const streams = rows.filter(({ onGpu, spans }) => onGpu && labels[spans[0].label].kind !== "gap");
  const showWork = () => {
    const fromNs = streams.reduce((first, { spans }) => Math.min(first, spans[0].startNs), Infinity);
    const toNs = streams.reduce((last, { spans }) => Math.max(last, spans[spans.length - 1].reachNs), 0);
    if (streams.length > 0) viewport.show(fromNs, toNs, 0.03);
    else viewport.show(0, viewport.endNs);
  };
  const [fromNs, toNs] = [Number(state.get("from")), Number(state.get("to"))];
  if (Number.isFinite(toNs - fromNs) && toNs > fromNs) viewport.show(fromNs, toNs);
  else showWork();
  chose(null);
  const search = searchBox("Search spans", state.get("q") ?? "", (query) => {
    remember({ q: query });
    chart.search(query);
  });
  chart.search(search.value);

  const controls = h(
    "div",
    "segments",
    button("+", () => viewport.zoom(0.5), { "aria-label": "Zoom in" }),
    button("−", () => viewport.zoom(2), { "aria-label": "Zoom out" }),
    button("GPU work", showWork),
    button("Whole run", () => viewport.show(0, viewport.endNs)),
  );
  const present = new Set(/** @type {string[]} */ (labels.map(({ kind }) => kind)));
  const keys = Object.entries(SPAN_KINDS).filter(([kind]) => present.has(kind));
  const legend = h(
    "div",
    "legend",
    keys.map(([, { colour, words }]) => legendKey(colour, words)),
  );
  const help =
    "The wheel or W and S zoom; dragging or A and D pan. The arrow keys choose a span, and Enter or a double click fits it.";
  return [
    h(
      "section",
      "card",
      h("div", "card-head", controls, status, h("div", "aside", search)),
      chart.element,
      chosen,
      legend,
      h("p", "hint", help),
    ),
    remarks,
    gapsCard(profile, labels, rows, chart.reveal),
  ];
}

/** @param {Profile} profile @param {Label[]} labels @param {import("./rows.js").Row[]} rows @param {(row: number, position: number) => void} reveal */
function gapsCard(profile, labels, rows, reveal) {
  const gaps = rows
    .flatMap(({ spans }, row) =>
      spans[0] && labels[spans[0].label].kind === "gap" ? spans.map((span, position) => ({ span, row, position })) : [],
    )
    .sort((a, b) => b.span.totalNs - a.span.totalNs);
  /** @type {import("../base/table.js").Column<typeof gaps[0]>[]} */
  const columns = [
    {
      title: "Main cause",
      kind: "name",
      cell: ({ span, row, position }) =>
        button(spanName(profile, labels[span.label]), () => reveal(row, position), { class: "link" }),
    },
    figureColumn("At", ({ span }) => span.startNs),
    figureColumn("Idle", ({ span }) => span.totalNs),
  ];
  return gaps.length > 0 && card("Longest idle gaps", null, table(columns, gaps));
}
