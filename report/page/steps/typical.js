// One typical step, launch by launch, and where the mean step goes.

import { CATEGORY_FILLS } from "../base/colours.js";
import { card, h, legendKey } from "../base/dom.js";
import { duration, percent } from "../base/format.js";
import { stepLink } from "../base/links.js";
import { hideTooltip, showTooltip } from "../base/tooltip.js";
import { SPAN_FILLS, spanFacts } from "../timeline/labels.js";
import { AXIS_PX, ROW_PX, paintTimeline } from "../timeline/paint.js";
import { nearestSpan, rowsOf, spanAt } from "../timeline/rows.js";
import { Viewport } from "../timeline/viewport.js";

const EXCERPT_NAMES_PX = 112;

/** @param {Page} page @param {import("./phases.js").ChosenPhase} chosen @param {AbortSignal} signal */
export function typicalStepCard(page, { phase, pictures }, signal) {
  const { typical } = pictures;
  const where = page.gpus.length > 1 ? ` on ${page.gpus[typical.gpu].label}` : "";
  return card(
    "A typical step",
    [
      h("span", "which", `step ${typical.number}${where}, ${duration(typical.duration_ns)}`),
      h("a", { href: stepLink(typical) }, "Open it on the timeline"),
    ],
    h("div", "excerpt", excerptCanvas(page, pictures, signal)),
    categoryBar(phase),
  );
}

/** @param {Label} label */
function categoryFill({ kind, category }) {
  return SPAN_FILLS.indexOf(kind === "gap" ? CATEGORY_FILLS.idle : category ? CATEGORY_FILLS[category] : "native");
}

/** @param {Page} page @param {PhasePictures} pictures @param {AbortSignal} signal */
function excerptCanvas(page, { typical, excerpt }, signal) {
  const [{ labels }, rows] = [excerpt, rowsOf(excerpt).filter((row) => row.lane)];
  const viewport = new Viewport(excerpt.end_ns, () => {});
  viewport.show(typical.start_ns, typical.start_ns + typical.duration_ns);
  const pointermove = (/** @type {PointerEvent} */ event) => {
    const [row, x] = [rows[Math.floor((event.offsetY - AXIS_PX) / ROW_PX)], event.offsetX - EXCERPT_NAMES_PX];
    const pixelNs = viewport.widthNs / (canvas.clientWidth - EXCERPT_NAMES_PX);
    const near = row && x >= 0 && nearestSpan(row, viewport.fromNs + x * pixelNs);
    if (near && near.awayNs <= 3 * pixelNs) showTooltip(event, spanFacts(page, labels, spanAt(row, near.position)));
    else hideTooltip();
  };
  const canvas = h("canvas", {
    role: "img",
    "aria-label": "The typical step's calls, idle time and GPU work, coloured by category",
    style: { height: `${AXIS_PX + rows.length * ROW_PX + 4}px` },
    on: { pointermove, pointerleave: hideTooltip, click: () => (location.hash = stepLink(typical)) },
  });
  const frame = { namesPx: EXCERPT_NAMES_PX, originNs: typical.start_ns };
  const fills = Uint8Array.from(labels, categoryFill);
  const paint = () =>
    paintTimeline(canvas, { rows, labels, fills, viewport, searching: false, chosen: null, ...frame }, 0);
  const observer = new ResizeObserver(paint);
  observer.observe(canvas);
  signal.addEventListener("abort", () => observer.disconnect());
  addEventListener("themechange", paint, { signal });
  return canvas;
}

/** @param {Phase} phase */
function categoryBar({ category_shares: rows, overlap_ns }) {
  const colour = (/** @type {Category} */ category) => `var(--${CATEGORY_FILLS[category]})`;
  const bars = rows.map(({ category, label, share }) =>
    h("i", { title: label, style: { width: `${share * 100}%`, background: colour(category) } }),
  );
  const keys = rows.map(({ category, label, time_ns, share }) =>
    legendKey(colour(category), label, h("b", "", duration(time_ns)), ` ${percent(share)}`),
  );
  const overlap = `Work runs side by side, so these add up to ${duration(overlap_ns)} more than a step.`;
  return (
    rows.length > 0 &&
    h(
      "div",
      "categories",
      h("h4", "", "Where the mean step goes"),
      h("span", "stacked large", bars),
      h("div", "legend", keys),
      overlap_ns > 0 && h("small", "", overlap),
    )
  );
}
