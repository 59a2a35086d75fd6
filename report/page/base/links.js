// The addresses of kernels, of lines of host code and of places on the timeline.

import { link } from "./route.js";

/** @param {Page} page @param {number} kernel @param {Place | null} [place] */
export function kernelLink(page, kernel, place) {
  return link("kernel", { id: page.kernels[kernel].id, file: place && page.files[place[0]].path, line: place?.[1] });
}

/** Null for a frame that has no view. @param {Page} page @param {number | null} frame */
export function siteLink(page, frame) {
  return frame !== null && page.places.sites[frame] ? link("site", { at: page.stacks.frames[frame].label }) : null;
}

/** All that a search may find a kernel by. @param {Kernel} kernel */
export function kernelWords({ id, name, demangled, symbol }) {
  return `${id} ${name} ${demangled} ${symbol}`;
}

/** The step fills the screen. @param {StepPlace} step @param {number} [leadInNs] Is shown before it. */
export function stepLink({ gpu, start_ns, duration_ns }, leadInNs = 0) {
  const [from, to] = [Math.max(start_ns - leadInNs, 0), start_ns + duration_ns];
  return link("timeline", { from, to, gpu, span: `${start_ns}_${duration_ns}` });
}

/** @param {RangeEntry} entry */
export function rangeEntryLink({ process, start_ns, duration_ns }) {
  const marginNs = Math.ceil(duration_ns / 10) + 1;
  const [from, to] = [Math.max(start_ns - marginNs, 0), start_ns + duration_ns + marginNs];
  return link("timeline", { from, to, process, span: `${start_ns}_${duration_ns}` });
}
