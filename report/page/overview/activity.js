// GPU busy time over the run.

import { card, h } from "../base/dom.js";
import { instant, percent } from "../base/format.js";
import { link } from "../base/route.js";
import { fullScale, seriesFacts, withUnit } from "../base/series.js";
import { hideTooltip, showTooltip } from "../base/tooltip.js";
import { ticks } from "../timeline/viewport.js";

const CHARTED_GPUS = 8;
/** A click opens this part of the run in the timeline. */
const OPENED_FRACTION = 0.04;

/** @typedef {{ fromNs: number, toNs: number }} Extent */

/** @param {Profile} profile */
export function activityCard(profile) {
  const gpus = profile.gpus.filter(({ activity }) => activity.busy_ns.length > 0);
  if (gpus.length === 0) return null;
  const extent = {
    fromNs: Math.min(...gpus.map(({ activity }) => activity.start_ns)),
    toNs: Math.max(...gpus.map(({ activity }) => activity.start_ns + activity.bucket_ns * activity.busy_ns.length)),
  };
  const rows = gpus.map((gpu) => {
    const { start_ns, bucket_ns, busy_ns } = gpu.activity;
    const values = busy_ns.map((ns) => (100 * ns) / bucket_ns);
    const busy = seriesChart({ label: "busy", unit: "%", start_ns, step_ns: bucket_ns, values }, extent);
    const counters = gpu.counters.map((series) =>
      seriesRow(series.label, `0 to ${withUnit(fullScale(series), series.unit)}`, seriesChart(series, extent)),
    );
    const name = `${gpu.name}, ${percent(gpu.busy_ns / gpu.watched_ns)} busy`;
    return h("div", "", seriesRow(name, gpu.about, busy), h("div", "dense counters", counters));
  });
  const rest = rows.splice(CHARTED_GPUS);
  const folded = rest.length > 0 && h("details", "", h("summary", "", `${rest.length} more GPUs`), rest);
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

/** @param {Extent} extent */
function timeAxis({ fromNs, toNs }) {
  const { stepNs, times } = ticks(fromNs, toNs, 8);
  const left = (/** @type {number} */ ns) => `${((ns - fromNs) / (toNs - fromNs)) * 100}%`;
  return h(
    "div",
    "axis",
    times.map((ns) => h("span", { style: { left: left(ns) } }, instant(ns, stepNs))),
  );
}

/** @param {Series} series @param {Extent} extent */
function seriesChart(series, { fromNs, toNs }) {
  const [{ start_ns: startNs, step_ns: stepNs, values }, full] = [series, fullScale(series)];
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const area = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
  svg.setAttribute("viewBox", `${(fromNs - startNs) / stepNs} 0 ${(toNs - fromNs) / stepNs} 100`);
  svg.setAttribute("preserveAspectRatio", "none");
  // However little work there was, it shows.
  const height = (/** @type {number | null} */ value) => (value ? Math.max(2, (value / full) * 100) : 0);
  area.setAttribute("d", `M0 100${values.map((value) => `V${100 - height(value)}h1`).join("")}V100z`);

  const timeAt = (/** @type {MouseEvent} */ event) => {
    const { left, width } = svg.getBoundingClientRect();
    return fromNs + ((event.clientX - left) / width) * (toNs - fromNs);
  };
  const pointermove = (/** @type {PointerEvent} */ event) => {
    const facts = seriesFacts(series, timeAt(event));
    if (facts) showTooltip(event, facts);
    else hideTooltip();
  };
  const click = (/** @type {MouseEvent} */ event) => {
    const [ns, halfNs] = [timeAt(event), ((toNs - fromNs) * OPENED_FRACTION) / 2];
    location.hash = link("timeline", { from: Math.round(ns - halfNs), to: Math.round(ns + halfNs) });
  };
  return h("div", { class: "plot", on: { pointermove, click, pointerleave: hideTooltip } }, svg);
}
