// The colour and facts of a span.

import { CATEGORY_FILLS, KERNEL_FILLS, kernelFill } from "../base/colours.js";
import { h, legendKey } from "../base/dom.js";
import { count, duration, instant } from "../base/format.js";

const SPAN_KINDS = {
  step: { words: "", fill: "native", site: "" },
  kernel: { words: "kernel", fill: KERNEL_FILLS[0], site: "launched by" },
  transfer: { words: "copy", fill: "copy-fill", site: "from" },
  gap: { words: "GPU idle", fill: "idle-fill", site: "mostly in" },
  range: { words: "NVTX range", fill: "range", site: "" },
  call: { words: "CUDA call", fill: "python", site: "from" },
  wait: { words: "waiting for the GPU", fill: "device-line", site: "from" },
  running: { words: "running", fill: "running", site: "" },
  traced: { words: "host code", fill: "running", site: "" },
  blocked: { words: "blocked", fill: "native", site: "" },
};

/** Names in theme.css. The last is for what a search does not match. */
export const SPAN_FILLS = [
  ...new Set([...KERNEL_FILLS, ...Object.values(CATEGORY_FILLS), ...Object.values(SPAN_KINDS).map(({ fill }) => fill)]),
  "dim-fill",
];
const LISTED_PARTS = 4;

/** A position in `SPAN_FILLS`. @param {Label} label */
export function spanFill({ kind, kernel }) {
  return SPAN_FILLS.indexOf(kernel === null ? SPAN_KINDS[kind].fill : kernelFill(kernel));
}

/** @param {Timeline} timeline */
export function spanLegend({ labels, groups }) {
  const present = new Set(/** @type {string[]} */ (labels.map(({ kind }) => kind)));
  const key = (/** @type {keyof typeof SPAN_KINDS} */ kind) =>
    present.has(kind) && legendKey(`var(--${SPAN_KINDS[kind].fill})`, SPAN_KINDS[kind].words);
  const fills = new Set(labels.flatMap(({ kernel }) => (kernel === null ? [] : kernelFill(kernel))));
  const swatches = [...fills].sort().map((name) => h("i", { style: { background: `var(--${name})` } }));
  const onThreads = /** @type {const} */ (["range", "call", "wait", "running", "blocked", "traced"]).map(key);
  return h(
    "div",
    "legend",
    fills.size > 0 && h("span", "key", h("span", "swatches", swatches), "kernels, coloured by name"),
    key("transfer"),
    key("gap"),
    groups.some(({ unseen }) => unseen.length > 0) && legendKey("var(--hatched)", "not observed"),
    onThreads.some(Boolean) && [h("b", "", "On threads:"), ...onThreads],
  );
}

/** @param {Page} page @param {Label[]} labels @param {import("./rows.js").Span} span */
export function spanFacts(page, labels, { startNs, endNs, merged, parts }) {
  const when = `${duration(endNs - startNs)} from ${instant(startNs, Math.max(1, (endNs - startNs) / 10))}`;
  if (merged) {
    const all = (/** @type {"count" | "totalNs"} */ field) => parts.reduce((sum, part) => sum + part[field], 0);
    const listed = parts.slice(0, LISTED_PARTS);
    return [
      h("b", "", `${count(all("count"))} merged spans`),
      h("span", "", `${duration(all("totalNs"))} in all, within ${when}`),
      ...listed.map((part) =>
        h("small", "", `${count(part.count)} × ${labels[part.label].name}, ${duration(part.totalNs)}`),
      ),
      parts.length > listed.length && h("small", "", `and ${count(parts.length - listed.length)} more kinds`),
    ];
  }
  const { kind, name, detail, site } = labels[parts[0].label];
  const { words, site: relation } = SPAN_KINDS[kind];
  return [
    h("b", "", name),
    h("span", "", words ? `${words}, ${when}` : when),
    detail && h("small", "", detail),
    site !== null && relation && h("small", "", `${relation} ${page.stacks.frames[site].label}`),
  ];
}
