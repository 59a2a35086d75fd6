// The list of kernels.

import { CATEGORY_FILLS, kernelFill } from "../base/colours.js";
import { card, fill, h, legendKey } from "../base/dom.js";
import { count, counted } from "../base/format.js";
import { kernelLink, kernelWords } from "../base/links.js";
import { remark } from "../base/notes.js";
import { link } from "../base/route.js";
import { matcher, searchBox } from "../base/search.js";
import { kernelStalls, stallBar } from "../base/stalls.js";
import { figureColumn, nameCell, shareColumn, table } from "../base/table.js";

/** @typedef {Kernel & { at: number }} ListedKernel */

/** @param {Page} page @returns {ListedKernel[]} */
function listedKernels({ kernels, filter }) {
  return (filter?.kernels ?? [...kernels.keys()]).map((at) => ({ ...kernels[at], at }));
}

/** @param {Page} page @param {boolean} full */
function kernelColumns(page, full) {
  const name = (/** @type {ListedKernel} */ kernel) => [
    h("i", { class: "swatch", style: { background: `var(--${kernelFill(kernel.at)})` } }),
    nameCell(kernel.name, kernelLink(page, kernel.at)),
  ];
  const hottestLine = (/** @type {ListedKernel} */ { at }) => {
    const { spots, hottest } = page.code[at];
    return hottest !== null && nameCell(spots[hottest].label, kernelLink(page, at, spots[hottest].place));
  };
  const stalls = (/** @type {ListedKernel} */ kernel) =>
    kernel.stall_shares.length > 0 &&
    h(
      "span",
      "main-stall",
      stallBar(page, kernelStalls(kernel)),
      kernel.few_samples ? h("small", "", "few samples") : kernel.stall_shares[0].label,
    );
  /** @type {(import("../base/table.js").Column<ListedKernel> | false)[]} */
  const columns = [
    { title: "Kernel", kind: "name", value: (kernel) => kernel.name, cell: name },
    figureColumn("GPU time", (kernel) => kernel.gpu_time_ns),
    shareColumn((kernel) => kernel.share),
    figureColumn("Launches", (kernel) => kernel.launches, count),
    figureColumn("Mean", (kernel) => kernel.mean_ns),
    full && figureColumn("Longest", (kernel) => kernel.max_ns),
    full && figureColumn("Samples", (kernel) => kernel.samples, count),
    page.kernels.some((kernel) => kernel.stall_shares.length > 0) && { title: "Stalls", kind: "text", cell: stalls },
    page.code.some(({ spots }) => spots.length > 0) && { title: "Hottest line", kind: "text", cell: hottestLine },
  ];
  return columns.filter((column) => column !== false);
}

/** @param {Page} page */
export function topKernelsCard(page) {
  const rows = table("kernels", kernelColumns(page, false), listedKernels(page), { limit: 6 });
  const [title, all] = page.filter ? ["Kernels that match --kernel", "Their list"] : ["Top kernels", "All kernels"];
  return page.kernels.length > 0 && card(title, h("a", { href: link("kernels") }, all), rows);
}

/** The figures are those of one step, and the samples the whole run's. @param {Page} page @param {Phase} phase */
export function stepKernelsCard(page, phase) {
  const byId = new Map(listedKernels(page).map((kernel) => [kernel.id, kernel]));
  const rows = phase.kernels.flatMap(({ id, time_per_step_ns, share, launches_per_step, mean_ns }) => {
    const kernel = byId.get(id);
    return kernel ? [{ ...kernel, gpu_time_ns: time_per_step_ns, launches: launches_per_step, share, mean_ns }] : [];
  });
  const labels = new Map(phase.category_shares.map(({ category, label }) => [category, label]));
  /** @type {import("../base/table.js").Column<ListedKernel>[]} */
  const columns = [
    {
      title: "Kernel",
      kind: "name",
      value: ({ name }) => name,
      cell: ({ name, at }) => nameCell(name, kernelLink(page, at)),
    },
    {
      title: "Category",
      kind: "text",
      value: ({ category }) => category,
      cell: ({ category }) => legendKey(`var(--${CATEGORY_FILLS[category]})`, labels.get(category)),
    },
    ...kernelColumns(page, false).slice(1),
  ];
  const title = page.filter ? "Kernels of a step that match --kernel" : "Top kernels of a step";
  const all = h("a", { href: link("kernels") }, "All kernels");
  return rows.length > 0 && card(title, all, table("step", columns, rows, { limit: 6 }));
}

/** @param {Page} page */
export function kernelsView(page) {
  const [columns, listed] = [kernelColumns(page, true), listedKernels(page)];
  const [results, status] = [h("div"), h("span", { role: "status" })];
  const show = (/** @type {string} */ query) => {
    const matches = matcher(query);
    const rows = listed.filter((kernel) => matches(kernelWords(kernel)));
    fill(status, query && `${count(rows.length)} of `, counted(listed.length, "kernel"));
    const found = rows.length > 0 && table("", columns, rows, { limit: 100, by: "GPU time" });
    fill(results, found || h("p", "empty", "No kernel matches."));
  };
  const search = searchBox("Search kernels", show);
  show(search.query());
  return [page.filter && remark(page.filter.note), card("Kernels", [status, search.box], results)];
}
