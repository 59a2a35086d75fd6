// GPU busy time over the run.

import { card, h } from "../base/dom.js";
import { counted, instant, percentOrNone } from "../base/format.js";
import { link } from "../base/route.js";
import { seriesFacts, withUnit } from "../base/series.js";
import { hideTooltip, showTooltip } from "../base/tooltip.js";
import { ticks } from "../timeline/viewport.js";

const CHARTED_GPUS = 8;
/** A click opens this part of the run in the timeline. */
const OPENED_FRACTION = 0.04;

/** @param {Page} page */
export function activityCard(page) {
  const gpus = page.gpus.map((gpu, at) => ({ ...gpu, ...page.activity[at] })).filter(({ busy }) => busy.values.length);
  if (gpus.length === 0) return null;
  const extent = {
    fromNs: Math.min(...gpus.map(({ busy }) => busy.start_ns)),
    toNs: Math.max(...gpus.map(({ busy }) => busy.start_ns + busy.step_ns * busy.values.length)),
  };
  const gpuRow = (/** @type {typeof gpus[0]} */ { label, about, busy_share, busy, counters }) => {
    const others = counters.map((series) =>
      seriesRow(series.label, `0 to ${withUnit(series.full, series.unit)}`, seriesChart(series, extent)),
    );
    const name = `${label}, ${percentOrNone(busy_share)} busy`;
    return h("div", "", seriesRow(name, about, seriesChart(busy, extent)), h("div", "dense counters", others));
  };
  const [rows, rest] = [gpus.slice(0, CHARTED_GPUS).map(gpuRow), gpus.slice(CHARTED_GPUS)];
  const folded = rest.length > 0 && h("details", "", h("summary", "", counted(rest.length, "more GPU")));
  // A thousand charts would hold up the first screen.
  if (folded) folded.addEventListener("toggle", () => folded.append(...rest.map(gpuRow)), { once: true });
  const charts = h(
    "div",
    gpus.length > 2 ? "activity dense" : "activity",
    rows,
    folded,
    seriesRow("", "", timeAxis(extent)),
  );
  return card("GPU busy time", h("a", { href: link("timeline") }, "Open the timeline"), charts);
}

/** @param {string} name @param {string} about @param {Element} chart */
function seriesRow(name, about, chart) {
  return h("div", "series", h("div", { title: about }, h("b", "", name), h("small", "", about)), chart);
}

/** @param {Stretch} extent */
function timeAxis({ fromNs, toNs }) {
  const { stepNs, times } = ticks(fromNs, toNs, 8);
  const left = (/** @type {number} */ ns) => `${((ns - fromNs) / (toNs - fromNs)) * 100}%`;
  return h(
    "div",
    "axis",
    times.map((ns) => h("span", { style: { left: left(ns) } }, instant(ns, stepNs))),
  );
}

/** @param {Series} series @param {Stretch} extent */
function seriesChart(series, { fromNs, toNs }) {
  const { start_ns: startNs, step_ns: stepNs, values, full } = series;
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", `${(fromNs - startNs) / stepNs} 0 ${(toNs - fromNs) / stepNs} 100`);
  svg.setAttribute("preserveAspectRatio", "none");
  const area = (/** @type {string} */ name, /** @type {(value: number | null) => number} */ height) => {
    const path = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
    path.setAttribute("class", name);
    path.setAttribute("d", `M0 100${values.map((value) => `V${100 - height(value)}h1`).join("")}V100z`);
  };
  // The first covers the hatching wherever something was observed.
  area("observed", (value) => (value === null ? 0 : 100));
  area("marked", (value) => (value ? 2 : 0));
  area("value", (value) => (value ? (value / full) * 100 : 0));

  const timeAt = (/** @type {MouseEvent} */ event) => {
    const { left, width } = svg.getBoundingClientRect();
    return fromNs + ((event.clientX - left) / width) * (toNs - fromNs);
  };
  const pointermove = (/** @type {PointerEvent} */ event) => {
    showTooltip(event, seriesFacts(series, timeAt(event)) ?? "not observed");
  };
  const click = (/** @type {MouseEvent} */ event) => {
    const [ns, halfNs] = [timeAt(event), ((toNs - fromNs) * OPENED_FRACTION) / 2];
    location.hash = link("timeline", { from: Math.round(ns - halfNs), to: Math.round(ns + halfNs) });
  };
  return h("div", { class: "plot", on: { pointermove, click, pointerleave: hideTooltip } }, svg);
}
