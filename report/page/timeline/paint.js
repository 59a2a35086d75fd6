// Paints the rows that are on screen.

import { instant } from "../base/format.js";
import { fullScale } from "../base/series.js";
import { resolved } from "../base/theme.js";
import { firstReaching } from "./rows.js";
import { ticks } from "./viewport.js";

export const NAMES_PX = 160;
export const AXIS_PX = 26;
export const ROW_PX = 24;
const SPAN_PX = 20;
const CHARACTER_PX = 6.7;

/** @typedef {{ row: number, position: number } | null} Choice */
/**
 * @typedef {object} Picture
 * @property {import("./rows.js").Row[]} rows
 * @property {import("./viewport.js").Viewport} viewport
 * @property {(label: number) => { name: string, colour: string, dim: boolean }} look
 * @property {Choice} chosen
 */

/** @param {HTMLCanvasElement} canvas @param {Picture} picture @param {number} scrolledPx */
export function paintTimeline(canvas, picture, scrolledPx) {
  const [pen, { clientWidth: width, clientHeight: height }] = [canvas.getContext("2d"), canvas];
  if (!pen || width <= NAMES_PX) return;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  const { rows, viewport, chosen } = picture;
  const { fontFamily } = getComputedStyle(canvas);
  const xOf = (/** @type {number} */ ns) => NAMES_PX + ((ns - viewport.fromNs) / viewport.widthNs) * (width - NAMES_PX);
  const box = (/** @type {string} */ colour, /** @type {[number, number, number, number]} */ ...place) => {
    pen.fillStyle = resolved(colour);
    pen.fillRect(...place);
  };
  const { stepNs, times } = ticks(viewport.fromNs, viewport.toNs, (width - NAMES_PX) / 110);
  for (const ns of times) box("var(--faint-line)", Math.round(xOf(ns)), 0, 1, height);

  for (let at = Math.floor(scrolledPx / ROW_PX); at < Math.min(rows.length, (scrolledPx + height) / ROW_PX); at++) {
    const [{ name, heading, spans, series }, top] = [rows[at], AXIS_PX + at * ROW_PX - scrolledPx];
    pen.font = `${heading ? 600 : 400} 12px ${fontFamily}`;
    if (heading) box("var(--sunken)", 0, top + 1, width, ROW_PX - 2);
    pen.fillStyle = resolved(heading ? "var(--text)" : "var(--faint)");
    pen.fillText(name, heading ? 16 : 24, top + ROW_PX / 2, heading ? undefined : NAMES_PX - 30);
    const spanTop = top + (ROW_PX - SPAN_PX) / 2;
    paintSpans(pen, picture, spans, { xOf, top: spanTop, right: width });
    if (series) paintSeries(pen, series, { xOf, top: spanTop, right: width });
    const span = chosen?.row === at ? spans[chosen.position] : null;
    if (span && span.endNs >= viewport.fromNs) {
      const left = Math.max(xOf(span.startNs), NAMES_PX);
      [pen.strokeStyle, pen.lineWidth] = [resolved("var(--text)"), 2];
      pen.strokeRect(left, spanTop, Math.max(1, Math.min(xOf(span.endNs), width + 2) - left), SPAN_PX);
    }
  }

  box("var(--surface)", 0, 0, width, AXIS_PX);
  box("var(--line)", 0, AXIS_PX - 1, width, 1);
  pen.font = `11px ${fontFamily}`;
  for (const ns of times) {
    box("var(--line)", Math.round(xOf(ns)), 6, 1, AXIS_PX - 6);
    pen.fillStyle = resolved("var(--faint)");
    pen.fillText(instant(ns, stepNs), xOf(ns) + 5, AXIS_PX / 2);
  }
}

/** @typedef {{ xOf: (ns: number) => number, top: number, right: number }} Strip */

/** @param {CanvasRenderingContext2D} pen @param {Series} series @param {Strip} strip */
function paintSeries(pen, series, { xOf, top, right }) {
  const [{ start_ns, step_ns, values }, full] = [series, fullScale(series)];
  const edge = (/** @type {number} */ step) => Math.min(Math.max(xOf(start_ns + step * step_ns), NAMES_PX), right);
  pen.beginPath();
  values.forEach(
    (value, step) =>
      value && pen.rect(edge(step), top + SPAN_PX, edge(step + 1) - edge(step), (-SPAN_PX * value) / full),
  );
  pen.fillStyle = resolved("var(--launch)");
  pen.fill();
}

/**
 * Spans narrower than a pixel share one, which is the darker the more of it they fill.
 * @param {CanvasRenderingContext2D} pen @param {Picture} picture @param {import("./rows.js").Span[]} spans
 * @param {Strip} strip
 */
function paintSpans(pen, { viewport, look }, spans, { xOf, top, right }) {
  const pixelNs = viewport.widthNs / (right - NAMES_PX);
  const pixel = { x: -1, filled: 0, label: 0, weight: 0 };
  const flush = () => {
    if (pixel.x < 0) return;
    const { colour, dim } = look(pixel.label);
    [pen.fillStyle, pen.globalAlpha] = [resolved(colour), dim ? 0.15 : Math.min(1, 0.65 + pixel.filled)];
    pen.fillRect(pixel.x, top, 1, SPAN_PX);
    Object.assign(pixel, { x: -1, filled: 0, weight: 0 });
  };
  for (let at = firstReaching(spans, viewport.fromNs); at < spans.length && spans[at].startNs <= viewport.toNs; at++) {
    const span = spans[at];
    if (span.endNs < viewport.fromNs) continue;
    const left = Math.max(xOf(span.startNs), NAMES_PX);
    const width = Math.min(xOf(span.endNs), right) - left;
    const { name, colour, dim } = look(span.label);
    if (width < 1) {
      if (Math.floor(left) !== pixel.x) flush();
      // A match of the search wins its pixel.
      const weight = span.totalNs + (dim ? 0 : Number.MAX_SAFE_INTEGER / 2);
      if (weight >= pixel.weight) [pixel.label, pixel.weight] = [span.label, weight];
      pixel.x = Math.floor(left);
      pixel.filled += Math.min(1, span.totalNs / pixelNs);
      continue;
    }
    [pen.fillStyle, pen.globalAlpha] = [resolved(colour), dim ? 0.15 : 1];
    const drawn = width > 3 ? width - 0.6 : width;
    if (span.count === 1) pen.fillRect(left, top, drawn, SPAN_PX);
    else for (let stripe = 0; stripe < SPAN_PX; stripe += 4) pen.fillRect(left, top + stripe, drawn, 3);
    const [text, room] = [span.count > 1 ? `${span.count} merged` : name, Math.floor((width - 8) / CHARACTER_PX)];
    if (room >= 3) {
      pen.fillStyle = resolved("var(--on-fill)");
      pen.fillText(
        text.length > room ? `${text.slice(0, room - 1)}…` : text,
        left + 4,
        top + SPAN_PX / 2 + 0.5,
        width - 6,
      );
    }
  }
  flush();
  pen.globalAlpha = 1;
}
