// The list of kernels.

import { kernelColour } from "../base/colours.js";
import { card, fill, h, searchBox } from "../base/dom.js";
import { count, counted, matcher, sum } from "../base/format.js";
import { remark } from "../base/notes.js";
import { kernelLink, remember } from "../base/route.js";
import { stallBar, stallWords } from "../base/stalls.js";
import { figureColumn, nameCell, shareColumn, table } from "../base/table.js";
import { hottestPlace, placeText } from "./lines.js";

/** @param {Profile} profile */
function kernelColumns(profile) {
  const positions = new Map(profile.kernels.map((kernel, position) => [kernel, position]));
  const swatch = (/** @type {Kernel} */ kernel) =>
    h("i", { class: "swatch", style: { background: kernelColour(positions.get(kernel) ?? 0) } });
  const hottest = (/** @type {Kernel} */ kernel) => {
    const place = hottestPlace(kernel);
    return place && nameCell(placeText(profile, place), kernelLink(profile, kernel, place));
  };
  const stalls = (/** @type {Kernel} */ kernel) =>
    kernel.stalls.length > 0 &&
    h(
      "span",
      "main-stall",
      stallBar(profile, kernel.stalls),
      kernel.few_samples ? h("small", "", "few samples") : stallWords(profile, kernel.stalls[0][0]),
    );
  /** @satisfies {Record<string, import("../base/table.js").Column<Kernel>>} */
  const columns = {
    name: {
      title: "Kernel",
      kind: "name",
      value: (kernel) => kernel.name,
      cell: (kernel) => [swatch(kernel), nameCell(kernel.name, kernelLink(profile, kernel))],
    },
    time: figureColumn("GPU time", (kernel) => kernel.time_ns),
    share: shareColumn(
      (kernel) => kernel.time_ns,
      sum(profile.kernels, (kernel) => kernel.time_ns),
    ),
    launches: figureColumn("Launches", (kernel) => kernel.launches, count),
    mean: figureColumn("Mean", (kernel) => kernel.mean_ns),
    longest: figureColumn("Longest", (kernel) => kernel.max_ns),
    samples: figureColumn("Samples", (kernel) => kernel.samples, count),
    stalls: { title: "Stalls", kind: "text", cell: stalls },
    hottest: { title: "Hottest line", kind: "text", cell: hottest },
  };
  const sampled = profile.kernels.some((kernel) => kernel.stalls.length > 0);
  const hasLines = profile.kernels.some((kernel) => kernel.lines.length > 0);
  const { name, time, share, launches, mean, longest, samples } = columns;
  const ending = [...(sampled ? [columns.stalls] : []), ...(hasLines ? [columns.hottest] : [])];
  return {
    brief: [name, time, share, launches, mean, ...ending],
    full: [name, time, share, launches, mean, longest, samples, ...ending],
  };
}

/** @param {Profile} profile */
export function topKernels(profile) {
  return table(
    kernelColumns(profile).brief,
    profile.kernels.filter((kernel) => kernel.listed),
    { limit: 6 },
  );
}

/** @param {Profile} profile @param {URLSearchParams} state */
export function kernelsView(profile, state) {
  const [columns, listed] = [kernelColumns(profile).full, profile.kernels.filter((kernel) => kernel.listed)];
  const [results, status] = [h("div"), h("span", { role: "status" })];
  /** @type {import("../base/table.js").Order} */
  let order = { by: state.get("sort") ?? "GPU time", reversed: state.has("reversed") };
  const sorted = (/** @type {typeof order} */ chosen) => {
    order = chosen;
    remember({ sort: order.by, reversed: order.reversed ? 1 : null });
  };
  const show = (/** @type {string} */ query) => {
    const matches = matcher(query);
    const rows = listed.filter((kernel) => matches(`${kernel.name} ${kernel.demangled} ${kernel.symbol}`));
    fill(status, query && `${count(rows.length)} of `, counted(listed.length, "kernel"));
    fill(
      results,
      rows.length > 0 ? table(columns, rows, { limit: 100, order, sorted }) : h("p", "empty", "No kernel matches."),
    );
  };
  const search = searchBox("Search kernels", state.get("q") ?? "", (query) => {
    remember({ q: query });
    show(query);
  });
  show(search.value);
  const unlisted = profile.kernels.length - listed.length;
  return [
    unlisted > 0 &&
      remark(`--kernel left ${counted(unlisted, "kernel")} out of this list. Shares are still of all kernels.`),
    card("Kernels", [status, search], results),
  ];
}
