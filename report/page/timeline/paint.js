// Paints the rows that are on screen.

import { instant } from "../base/format.js";
import { themeColours } from "../base/theme.js";
import { inkRow } from "./ink.js";
import { SPAN_FILLS } from "./labels.js";
import { positionsIn, spanAt } from "./rows.js";
import { ticks } from "./viewport.js";

export const NAMES_PX = 160;
export const AXIS_PX = 26;
export const ROW_PX = 24;
const SPAN_PX = 20;
const CHARACTER_PX = 6.7;
/** A span this wide gets a line at its end, to tell it from the next. */
const EDGED_FROM_PX = 8;

/**
 * @typedef {object} Picture
 * @property {import("./rows.js").Row[]} rows
 * @property {Label[]} labels
 * @property {Uint8Array} fills By label: its position in `SPAN_FILLS`.
 * @property {number} namesPx The width of the rows' names.
 * @property {number} originNs The axis counts from here.
 * @property {boolean} searching
 * @property {import("./viewport.js").Viewport} viewport
 * @property {import("./rows.js").Choice | null} chosen
 */
/**
 * @typedef {object} Easel
 * @property {CanvasRenderingContext2D} pen
 * @property {(name: string) => string} colour
 * @property {(ns: number) => number} xOf Held to the plotted part.
 * @property {(name: string, x: number, y: number, width: number, height: number) => void} box
 * @property {number} width
 */

/** @param {HTMLCanvasElement} canvas @param {Picture} picture @param {number} scrolledPx */
export function paintTimeline(canvas, picture, scrolledPx) {
  const [pen, { clientWidth: width, clientHeight: height }] = [canvas.getContext("2d"), canvas];
  const { namesPx, originNs } = picture;
  if (!pen || width <= namesPx) return;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  const [{ rows, viewport, chosen }, { fontFamily }, colour] = [picture, getComputedStyle(canvas), themeColours()];
  /** @type {Easel} */
  const easel = {
    pen,
    colour,
    width,
    xOf: (ns) => namesPx + Math.min(Math.max((ns - viewport.fromNs) / viewport.widthNs, 0), 1) * (width - namesPx),
    box(name, ...place) {
      pen.fillStyle = colour(name);
      pen.fillRect(...place);
    },
  };
  const { box, xOf } = easel;
  const channels = (/** @type {string} */ name) => [1, 3, 5].map((at) => parseInt(colour(name).slice(at, at + 2), 16));
  const inks = { colours: SPAN_FILLS.map(channels), ofLabel: picture.fills, dim: SPAN_FILLS.length - 1 };

  for (let at = Math.floor(scrolledPx / ROW_PX); at < Math.min(rows.length, (scrolledPx + height) / ROW_PX); at++) {
    const [row, top] = [rows[at], AXIS_PX + at * ROW_PX - scrolledPx];
    const isHeading = !row.lane && !row.series;
    pen.font = `${isHeading ? 600 : 400} 12px ${fontFamily}`;
    if (isHeading) box("sunken", 0, top + 1, width, ROW_PX - 2);
    pen.fillStyle = colour(isHeading ? "text" : "faint");
    pen.fillText(row.name, isHeading ? 16 : 24, top + ROW_PX / 2, isHeading ? undefined : namesPx - 30);
    if (row.series) paintSeries(easel, row.series, top + 1);
    if (!row.lane) continue;
    paintInk(easel, picture, row, inks, top + 1);
    paintWideSpans(easel, picture, row, top + 1);
    paintUnseen(easel, picture, row, top);
    const span = chosen?.row === at && spanAt(row, chosen.position);
    if (span && span.endNs >= viewport.fromNs && span.startNs <= viewport.toNs) {
      [pen.strokeStyle, pen.lineWidth] = [colour("text"), 2];
      pen.strokeRect(xOf(span.startNs), top + 1, Math.max(1, xOf(span.endNs) - xOf(span.startNs)), SPAN_PX);
    }
  }

  const { stepNs, times } = ticks(viewport.fromNs - originNs, viewport.toNs - originNs, (width - namesPx) / 110);
  pen.globalCompositeOperation = "destination-over";
  for (const ns of times) box("faint-line", Math.round(xOf(originNs + ns)), 0, 1, height);
  pen.globalCompositeOperation = "source-over";
  box("surface", 0, 0, width, AXIS_PX);
  box("line", 0, AXIS_PX - 1, width, 1);
  pen.font = `11px ${fontFamily}`;
  for (const ns of times) {
    box("line", Math.round(xOf(originNs + ns)), 6, 1, AXIS_PX - 6);
    pen.fillStyle = colour("faint");
    pen.fillText(instant(ns, stepNs), xOf(originNs + ns) + 5, AXIS_PX / 2);
  }
}

/** @param {Easel} easel @param {Series} series @param {number} top */
function paintSeries({ pen, xOf, colour }, { start_ns, step_ns, values, full }, top) {
  const edge = (/** @type {number} */ step) => xOf(start_ns + step * step_ns);
  pen.beginPath();
  values.forEach(
    (value, step) =>
      value && pen.rect(edge(step), top + SPAN_PX, edge(step + 1) - edge(step), (-SPAN_PX * value) / full),
  );
  pen.fillStyle = colour("launch");
  pen.fill();
}

/**
 * A thin line beneath marks work that is too brief to show, or the matches of a search.
 * @param {Easel} easel @param {Picture} picture @param {import("./rows.js").Row} row
 * @param {import("./ink.js").Inks} inks @param {number} top
 */
function paintInk({ pen, box, width }, { viewport, searching, namesPx }, row, inks, top) {
  const device = (/** @type {number} */ px) => Math.max(1, Math.round(px * devicePixelRatio));
  const { image, marks } = inkRow(row, viewport, inks, device(width - namesPx), device(SPAN_PX));
  pen.putImageData(image, device(namesPx), Math.round(top * devicePixelRatio));
  for (let from = marks.indexOf(1); from >= 0;) {
    const to = (marks.indexOf(0, from) + 1 || marks.length + 1) - 1;
    const [left, length] = [namesPx + from / devicePixelRatio, (to - from) / devicePixelRatio];
    box(searching ? "hot" : "mark", left, top + SPAN_PX, length, searching ? 3 : 1);
    from = marks.indexOf(1, to);
  }
}

/** Names and edges. @param {Easel} easel @param {Picture} picture @param {import("./rows.js").Row} row @param {number} top */
function paintWideSpans({ pen, box, xOf, colour, width }, { viewport, labels, fills, namesPx }, row, top) {
  const leastNs = (EDGED_FROM_PX * viewport.widthNs) / (width - namesPx);
  const [first, end] = positionsIn(row, viewport);
  for (let at = first; at < end; at++) {
    if (row.ends[at] - row.starts[at] < leastNs || row.ends[at] < viewport.fromNs) continue;
    const { startNs, endNs, last, merged, parts } = spanAt(row, at);
    const [left, right] = [xOf(startNs), xOf(endNs)];
    at = last;
    pen.globalAlpha = 0.25;
    if (endNs <= viewport.toNs && !merged) box("on-fill", right - 1, top, 1, SPAN_PX);
    pen.globalAlpha = 1;
    const text = merged ? `${parts.reduce((all, { count }) => all + count, 0)} merged` : labels[parts[0].label].name;
    const room = Math.floor((right - left - 8) / CHARACTER_PX);
    if (room < (merged ? text.length : 3)) continue;
    pen.fillStyle = colour(fills[parts[0].label] === SPAN_FILLS.length - 1 ? "on-dim" : "on-fill");
    const shown = text.length > room ? `${text.slice(0, room - 1)}…` : text;
    pen.fillText(shown, left + 4, top + SPAN_PX / 2 + 0.5, right - left - 6);
  }
}

/**
 * Hatches what was not observed, so that it is not taken for idle time.
 * @param {Easel} easel @param {Picture} picture @param {import("./rows.js").Row} row @param {number} top
 */
function paintUnseen({ pen, xOf, colour, width }, { namesPx }, { group, lane }, top) {
  const parts = group.unseen
    .map(([startNs, endNs, why]) => ({ left: xOf(startNs), right: xOf(endNs), why }))
    .filter(({ left, right }) => right > left);
  if (parts.length === 0) return;
  pen.save();
  pen.beginPath();
  for (const { left, right } of parts) pen.rect(left, top, right - left, ROW_PX);
  pen.clip();
  pen.beginPath();
  for (let x = namesPx - ROW_PX; x < width; x += ROW_PX / 3) {
    pen.moveTo(x, top + ROW_PX);
    pen.lineTo(x + ROW_PX, top);
  }
  [pen.strokeStyle, pen.lineWidth] = [colour("mark"), 0.7];
  pen.stroke();
  pen.restore();
  if (lane !== group.lanes[0]) return;
  for (const { left, right, why } of parts.filter(({ left, right }) => right - left > 100)) {
    const whole = `not observed: ${why}`;
    const text = pen.measureText(whole).width + 16 < right - left ? whole : "not observed";
    pen.fillStyle = colour("surface");
    pen.fillRect(left + 4, top + 4, pen.measureText(text).width + 8, ROW_PX - 8);
    pen.fillStyle = colour("faint");
    pen.fillText(text, left + 8, top + ROW_PX / 2);
  }
}
