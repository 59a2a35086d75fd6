// Pointer and keyboard on the timeline.

import { onKeys } from "../base/keys.js";
import { NAMES_PX } from "./paint.js";

/**
 * @typedef {object} TimelineActions
 * @property {(event: MouseEvent | null) => void} hover
 * @property {(event: MouseEvent) => void} pick
 * @property {(rows: number, spans: number) => void} step Moves the choice.
 * @property {() => void} fitChosen
 */

const DRAG_FROM_PX = 4;

/** @param {HTMLCanvasElement} canvas @param {import("./viewport.js").Viewport} viewport @param {MouseEvent} event */
export function timeUnder(canvas, viewport, event) {
  return viewport.fromNs + ((event.offsetX - NAMES_PX) / (canvas.clientWidth - NAMES_PX)) * viewport.widthNs;
}

/**
 * @param {HTMLCanvasElement} canvas @param {import("./viewport.js").Viewport} viewport
 * @param {TimelineActions} actions @param {AbortSignal} signal
 */
export function listenToTimeline(canvas, viewport, actions, signal) {
  const panBy = (/** @type {number} */ px) => viewport.pan(px / (canvas.clientWidth - NAMES_PX));
  /** @type {{ x: number, moved: boolean } | null} */
  let drag = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    drag = { x: event.clientX, moved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (drag && (drag.moved || Math.abs(event.clientX - drag.x) >= DRAG_FROM_PX)) {
      panBy(drag.x - event.clientX);
      drag = { x: event.clientX, moved: true };
    }
    actions.hover(drag ? null : event);
  });
  canvas.addEventListener("pointerup", (event) => drag?.moved === false && actions.pick(event));
  canvas.addEventListener("lostpointercapture", () => (drag = null));
  canvas.addEventListener("pointerleave", () => actions.hover(null));
  canvas.addEventListener("dblclick", actions.fitChosen);

  const wheel = (/** @type {WheelEvent} */ event) => {
    if (event.offsetX < NAMES_PX) return;
    event.preventDefault();
    actions.hover(null);
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) panBy(event.deltaX || event.deltaY);
    else viewport.zoom(Math.exp(event.deltaY * (event.ctrlKey ? 0.01 : 0.003)), timeUnder(canvas, viewport, event));
  };
  canvas.addEventListener("wheel", wheel, { passive: false });

  const [zoomIn, zoomOut] = [() => viewport.zoom(1 / 1.5), () => viewport.zoom(1.5)];
  const showAll = () => viewport.show(0, viewport.endNs);
  // Elsewhere these keys scroll the page or press a button.
  const onCanvas = (/** @type {() => void} */ action) => (/** @type {Event} */ event) =>
    event.target === canvas && action();
  const keys = {
    w: zoomIn,
    "+": zoomIn,
    "=": zoomIn,
    s: zoomOut,
    "-": zoomOut,
    a: () => viewport.pan(-0.15),
    d: () => viewport.pan(0.15),
    0: showAll,
    Escape: showAll,
    f: actions.fitChosen,
    ArrowLeft: () => actions.step(0, -1),
    ArrowRight: () => actions.step(0, 1),
    ArrowUp: onCanvas(() => actions.step(-1, 0)),
    ArrowDown: onCanvas(() => actions.step(1, 0)),
    Enter: onCanvas(actions.fitChosen),
  };
  onKeys(keys, signal);
}
