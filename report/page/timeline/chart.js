// The timeline's canvas, with what is on screen and what is chosen.

import { h } from "../base/dom.js";
import { matcher } from "../base/format.js";
import { seriesFacts } from "../base/series.js";
import { hideTooltip, showTooltip } from "../base/tooltip.js";
import { listenToTimeline, timeUnder } from "./input.js";
import { spanColour, spanFacts, spanName } from "./labels.js";
import { AXIS_PX, NAMES_PX, ROW_PX, paintTimeline } from "./paint.js";
import { nearestSpan } from "./rows.js";
import { Viewport } from "./viewport.js";

const REACH_PX = 3;

/**
 * @param {Profile} profile @param {Label[]} labels @param {import("./rows.js").Row[]} rows
 * @param {{ moved: () => void, chose: (span: import("./rows.js").Span | null) => void, signal: AbortSignal }} owner
 */
export function timelineChart(profile, labels, rows, owner) {
  const canvas = h("canvas", { tabindex: 0, role: "application", "aria-label": "Timeline" });
  const content = h("div", { style: { height: `${AXIS_PX + rows.length * ROW_PX + 4}px` } }, canvas);
  const element = h("div", { class: "timeline", tabindex: -1, on: { scroll: repaint } }, content);
  const endNs = rows.reduce((latest, { spans }) => Math.max(latest, spans.at(-1)?.reachNs ?? 0), 0);
  const viewport = new Viewport(endNs, () => {
    repaint();
    owner.moved();
  });
  /** @type {{ name: string, colour: string, dim: boolean }[]} */
  let looks = [];
  let [matches, frame] = [matcher(""), 0];
  /** @type {import("./paint.js").Picture} */
  const picture = { rows, viewport, chosen: null, look: (label) => (looks[label] ??= lookOf(labels[label])) };

  /** @param {Label} label */
  function lookOf(label) {
    const name = spanName(profile, label);
    return { name, colour: spanColour(label), dim: !matches(name) };
  }
  function repaint() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => {
      canvas.style.height = `${element.clientHeight}px`;
      paintTimeline(canvas, picture, element.scrollTop);
    });
  }
  /** @param {import("./paint.js").Choice} choice */
  function spanOf(choice) {
    return choice && rows[choice.row].spans[choice.position];
  }
  /** @param {import("./paint.js").Choice} choice */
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
    const [series, span] = [rows[rowUnder(event)]?.series, spanOf(under(event))];
    if (series) return seriesFacts(series, timeUnder(canvas, viewport, event));
    return span && spanFacts(profile, labels[span.label], span);
  }
  /** @param {MouseEvent} event */
  function under(event) {
    const row = rowUnder(event);
    if (!rows[row]) return null;
    const { position, awayNs } = nearestSpan(rows[row].spans, timeUnder(canvas, viewport, event));
    return awayNs <= (REACH_PX * viewport.widthNs) / (canvas.clientWidth - NAMES_PX) ? { row, position } : null;
  }
  /** @param {number} rowStep @param {number} spanStep */
  function step(rowStep, spanStep) {
    const [from, start] = [spanOf(picture.chosen), picture.chosen];
    let row = start ? start.row + rowStep : 0;
    while (rows[row]?.spans.length === 0) row += start ? rowStep : 1;
    if (!rows[row]) return;
    const middleNs = from ? (from.startNs + from.endNs) / 2 : viewport.fromNs + viewport.widthNs / 2;
    const position = start && spanStep ? start.position + spanStep : nearestSpan(rows[row].spans, middleNs).position;
    const span = rows[row].spans[position];
    if (!span) return;
    choose({ row, position });
    if (span.endNs < viewport.fromNs || span.startNs > viewport.toNs) {
      viewport.show(span.startNs - viewport.widthNs / 2, span.startNs + viewport.widthNs / 2);
    }
    const lowest = AXIS_PX + (row + 1) * ROW_PX - element.clientHeight;
    element.scrollTop = Math.max(lowest, Math.min(element.scrollTop, (row - 1) * ROW_PX));
  }

  listenToTimeline(canvas, viewport, {
    step,
    pick: (event) => choose(under(event)),
    hover(event) {
      const facts = event && factsUnder(event);
      if (event && facts) showTooltip(event, facts);
      else hideTooltip();
    },
    fitChosen() {
      const span = spanOf(picture.chosen);
      if (span) viewport.show(span.startNs, span.endNs, 0.25);
    },
  });
  for (const type of ["resize", "themechange"]) addEventListener(type, repaint, { signal: owner.signal });
  return {
    element,
    viewport,
    /** Fades the spans that do not match. @param {string} query */
    search(query) {
      [matches, looks] = [matcher(query), []];
      repaint();
    },
    /** @param {number} row @param {number} position */
    reveal(row, position) {
      const { startNs, endNs } = rows[row].spans[position];
      choose({ row, position });
      viewport.show(startNs, endNs, 0.5);
      element.scrollTop = (row - 1) * ROW_PX;
      element.scrollIntoView({ block: "nearest" });
      canvas.focus({ preventScroll: true });
    },
  };
}
