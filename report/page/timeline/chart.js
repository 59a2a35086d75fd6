// The timeline's canvas, with what is on screen and what is chosen.

import { h } from "../base/dom.js";
import { duration } from "../base/format.js";
import { seriesFacts } from "../base/series.js";
import { hideTooltip, showTooltip } from "../base/tooltip.js";
import { listenToTimeline, timeUnder } from "./input.js";
import { SPAN_FILLS, spanFacts, spanFill } from "./labels.js";
import { AXIS_PX, NAMES_PX, ROW_PX, paintTimeline } from "./paint.js";
import { nearestSpan, spanAt } from "./rows.js";
import { Viewport } from "./viewport.js";

const REACH_PX = 3;

/** @typedef {import("./rows.js").Choice} ChartChoice */

/**
 * @param {Page} page @param {Timeline} timeline @param {import("./rows.js").Row[]} rows
 * @param {{ moved: () => void, chose: (span: import("./rows.js").Span | null) => void, signal: AbortSignal }} owner
 */
export function timelineChart(page, { labels, end_ns }, rows, owner) {
  const canvas = h("canvas", { tabindex: 0, role: "application", "aria-label": "Timeline" });
  const content = h("div", { style: { height: `${AXIS_PX + rows.length * ROW_PX + 4}px` } }, canvas);
  const element = h("div", { class: "timeline", tabindex: -1, on: { scroll: repaint } }, content);
  const viewport = new Viewport(end_ns, () => {
    repaint();
    owner.moved();
  });
  const fills = Uint8Array.from(labels, spanFill);
  /** @type {import("./paint.js").Picture} */
  const picture = { rows, labels, fills, viewport, searching: false, chosen: null, namesPx: NAMES_PX, originNs: 0 };
  let frame = 0;

  function repaint() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => {
      canvas.style.height = `${element.clientHeight}px`;
      paintTimeline(canvas, picture, element.scrollTop);
    });
  }
  /** @param {ChartChoice | null} choice */
  function spanOf(choice) {
    return choice && spanAt(rows[choice.row], choice.position);
  }
  /** @param {ChartChoice | null} choice */
  function choose(choice) {
    picture.chosen = choice;
    owner.chose(spanOf(choice));
    repaint();
  }
  /** @param {MouseEvent} event */
  function rowUnder({ offsetX, offsetY }) {
    return offsetX < NAMES_PX || offsetY < AXIS_PX ? -1 : Math.floor((offsetY + element.scrollTop - AXIS_PX) / ROW_PX);
  }
  /** @param {MouseEvent} event */
  function factsUnder(event) {
    const [row, span, ns] = [rows[rowUnder(event)], spanOf(under(event)), timeUnder(canvas, viewport, event)];
    if (row?.series) return seriesFacts(row.series, ns);
    if (span) return spanFacts(page, labels, span);
    const unseen = row?.lane && row.group.unseen.find(([startNs, endNs]) => startNs <= ns && ns < endNs);
    return unseen && [h("b", "", `Not observed for ${duration(unseen[1] - unseen[0])}`), h("small", "", unseen[2])];
  }
  /** @param {MouseEvent} event */
  function under(event) {
    const row = rowUnder(event);
    if (!rows[row]) return null;
    const { position, awayNs } = nearestSpan(rows[row], timeUnder(canvas, viewport, event));
    return awayNs <= (REACH_PX * viewport.widthNs) / (canvas.clientWidth - NAMES_PX) ? { row, position } : null;
  }
  /** @param {number} rowStep @param {number} spanStep */
  function step(rowStep, spanStep) {
    const from = spanOf(picture.chosen);
    let row = picture.chosen ? picture.chosen.row + rowStep : 0;
    while (rows[row]?.starts.length === 0) row += from ? rowStep : 1;
    if (!rows[row]) return;
    const middleNs = from ? (from.startNs + from.endNs) / 2 : viewport.fromNs + viewport.widthNs / 2;
    const beside = from && (spanStep > 0 ? from.last + 1 : from.first - 1);
    const position = beside !== null && spanStep ? beside : nearestSpan(rows[row], middleNs).position;
    if (position >= 0 && position < rows[row].starts.length) panTo({ row, position });
  }
  /** Chooses a span and brings it on screen, at the same zoom. @param {ChartChoice} choice */
  function panTo(choice) {
    const { startNs, endNs } = spanAt(rows[choice.row], choice.position);
    choose(choice);
    if (endNs <= viewport.fromNs || startNs >= viewport.toNs) {
      viewport.show(startNs - viewport.widthNs / 2, startNs + viewport.widthNs / 2);
    }
    const lowest = AXIS_PX + (choice.row + 1) * ROW_PX - element.clientHeight;
    element.scrollTop = Math.max(lowest, Math.min(element.scrollTop, (choice.row - 1) * ROW_PX));
  }
  function fitChosen() {
    const span = spanOf(picture.chosen);
    if (span) viewport.show(span.startNs, span.endNs, 0.25);
  }

  const hover = (/** @type {MouseEvent | null} */ event) => {
    const facts = event && factsUnder(event);
    if (event && facts) showTooltip(event, facts);
    else hideTooltip();
  };
  listenToTimeline(canvas, viewport, { step, pick: (event) => choose(under(event)), hover, fitChosen }, owner.signal);
  for (const type of ["resize", "themechange"]) addEventListener(type, repaint, { signal: owner.signal });
  return {
    element,
    viewport,
    panTo,
    choose,
    chosen: () => picture.chosen,
    /** Puts a row at the top, as far as a later one stays in sight. @param {number} row @param {number} [later] */
    scrollToRow(row, later = row) {
      element.scrollTop = Math.max(row * ROW_PX, AXIS_PX + (later + 1) * ROW_PX - element.clientHeight);
    },
    /** Fades the spans whose labels are not matched. @param {Uint8Array | null} matched */
    mark(matched) {
      picture.fills = matched ? fills.map((own, label) => (matched[label] ? own : SPAN_FILLS.length - 1)) : fills;
      picture.searching = matched !== null;
      repaint();
    },
    /** Zooms to a span. @param {ChartChoice} choice */
    reveal(choice) {
      panTo(choice);
      fitChosen();
      element.scrollIntoView({ block: "nearest" });
      canvas.focus({ preventScroll: true });
    },
  };
}
