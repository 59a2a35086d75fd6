// One kernel: its figures, its source and its callers.

import { figure, h } from "../base/dom.js";
import { count, duration, percent } from "../base/format.js";
import { remark } from "../base/notes.js";
import { link } from "../base/route.js";
import { withUnit } from "../base/series.js";
import { kernelStalls, stallBar, stallLegend } from "../base/stalls.js";
import { findingsCard } from "../overview/findings.js";
import { callersCard, configsCard } from "./callers.js";
import { blamedLinesCard, characterCard } from "./character.js";
import { codePanes } from "./panes.js";

/** @param {Page} page @param {URLSearchParams} state */
export function kernelView(page, state) {
  const at = page.kernels.findIndex((kernel) => kernel.id === state.get("id"));
  if (at < 0) {
    const others = h("a", { href: link("kernels") }, "See those that it has.");
    return h("p", "empty", "This profile has no such kernel. ", others);
  }
  const [kernel, code] = [page.kernels[at], page.code[at]];
  return [
    kernelHead(page, kernel, code),
    h("div", "notes", code.notes.map(remark)),
    kernel.stall_shares.length > 0 && codePanes(page, kernel, code, state),
    h("div", "pairs", blamedLinesCard(kernel), characterCard(kernel)),
    findingsCard(page, kernel.findings),
    h("div", "pairs", callersCard(page, kernel), configsCard(kernel)),
  ];
}

/** @param {Page} page @param {Kernel} kernel @param {KernelCode} code */
function kernelHead(page, kernel, { counters }) {
  const range = kernel.min_ns === kernel.max_ns ? "" : `${duration(kernel.min_ns)} to ${duration(kernel.max_ns)}`;
  const stalls = kernelStalls(kernel);
  return h(
    "section",
    "card kernel-head",
    h(
      "div",
      "names",
      h("h2", "", kernel.name),
      kernel.demangled !== kernel.name && h("code", { title: kernel.symbol }, kernel.demangled),
      h("small", "", `id ${kernel.id} · `, h("a", { href: link("timeline", { q: kernel.id }) }, "On the timeline")),
    ),
    h(
      "dl",
      "figures",
      figure("GPU time", duration(kernel.gpu_time_ns), kernel.share ? `${percent(kernel.share)} of all kernels` : ""),
      figure("Launches", count(kernel.launches)),
      figure("Mean", duration(kernel.mean_ns), range),
      figure("Samples", count(kernel.samples)),
      counters.map(({ label, unit, value }) => figure(label, withUnit(value, unit))),
    ),
    stalls.length > 0 && h("div", "stalls", stallBar(page, stalls), stallLegend(page, stalls)),
  );
}
