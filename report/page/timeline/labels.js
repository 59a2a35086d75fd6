// The name, colour and facts of a span.

import { kernelColour } from "../base/colours.js";
import { h } from "../base/dom.js";
import { bytes, count, duration, instant } from "../base/format.js";
import { frameText, siteOf } from "../base/stacks.js";

export const SPAN_KINDS = {
  kernel: { words: "kernel", colour: kernelColour(0), site: "launched by" },
  transfer: { words: "copy", colour: "var(--copy-fill)", site: "from" },
  gap: { words: "GPU idle", colour: "var(--idle-fill)", site: "mostly in" },
  range: { words: "NVTX range", colour: "var(--range)", site: "" },
  call: { words: "CUDA call", colour: "var(--python)", site: "from" },
  wait: { words: "waiting for the GPU", colour: "var(--device-line)", site: "from" },
  running: { words: "running", colour: "var(--running)", site: "" },
  blocked: { words: "blocked", colour: "var(--native)", site: "" },
};

/** @param {Profile} profile @param {Label} label */
export function spanName(profile, label) {
  if (label.kind === "kernel") return profile.kernels[label.kernel].name;
  const site = frameText(siteOf(profile, label.stack));
  if (label.kind === "gap") return site ? `${label.name}: ${site}` : label.name;
  return "name" in label ? label.name : site || label.kind;
}

/** @param {Label} label */
export function spanColour(label) {
  return label.kind === "kernel" ? kernelColour(label.kernel) : SPAN_KINDS[label.kind].colour;
}

/** @param {Profile} profile @param {Label} label @param {import("./rows.js").Span} span */
export function spanFacts(profile, label, span) {
  const { words, site: relation } = SPAN_KINDS[label.kind];
  const lengthNs = span.endNs - span.startNs;
  const when = `${duration(lengthNs)} from ${instant(span.startNs, Math.max(1, lengthNs / 10))}`;
  if (span.count > 1) {
    return [
      h("b", "", `${count(span.count)} merged spans`),
      h("span", "", `${duration(span.totalNs)} in all, within ${when}`),
      h("small", "", `the longest is ${spanName(profile, label)}`),
    ];
  }
  const site = frameText(siteOf(profile, label.stack));
  return [
    h("b", "", label.kind === "gap" ? label.name : spanName(profile, label)),
    h("span", "", `${words}, ${when}`),
    label.kind === "kernel" && h("small", "", `grid ${label.grid}, block ${label.block}`),
    label.kind === "transfer" && h("small", "", bytes(label.bytes)),
    site && relation && h("small", "", `${relation} ${site}`),
  ];
}
