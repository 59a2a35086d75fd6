// The addresses of kernels and of lines of host code.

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
