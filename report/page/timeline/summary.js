// The figures of the stretch on screen.

import { kernelFill } from "../base/colours.js";
import { button, card, figure, h } from "../base/dom.js";
import { count, duration, instant, percent } from "../base/format.js";
import { kernelLink, siteLink } from "../base/links.js";
import { figureColumn, nameCell, shareColumn, table } from "../base/table.js";

/** @typedef {import("./stretch.js").StretchSums} Sums */

/** @param {boolean} estimated */
export function about(estimated) {
  return estimated ? "about " : "";
}

/** Over all GPUs, and over observed time only. @param {Sums} sums @param {Stretch} stretch */
export function busyFigures({ gpus, kernels }, { fromNs, toNs }) {
  if (gpus.length === 0) return null;
  const mean = (/** @type {"observedNs" | "busyNs"} */ field) =>
    gpus.reduce((sum, gpu) => sum + gpu[field], 0) / gpus.length;
  const [observedNs, busyNs, near] = [mean("observedNs"), mean("busyNs"), about(gpus.some((gpu) => gpu.estimated))];
  const [name, unseenNs] = [gpus.length > 1 ? "Mean GPU busy" : "GPU busy", toNs - fromNs - observedNs];
  const launches = Math.round(kernels.reduce((sum, kernel) => sum + kernel.launches, 0));
  return h(
    "dl",
    "figures",
    observedNs >= 0.5
      ? figure(name, near + percent(busyNs / observedNs), `${duration(busyNs)} of ${duration(observedNs)} observed`)
      : figure(name, "not observed"),
    figure("Launches", about(kernels.some((kernel) => kernel.estimated)) + count(launches)),
    unseenNs >= 0.5 && figure("Not observed", duration(unseenNs)),
  );
}

/** @param {Group} group */
function gpuName({ name, users }) {
  return [name, h("small", "beside", users)];
}

/** @param {Sums} sums */
export function gpusOnScreen({ gpus }) {
  /** @type {import("../base/table.js").Column<Sums["gpus"][0]>[]} */
  const columns = [
    { title: "GPU", kind: "name", cell: (gpu) => gpu.name },
    figureColumn("Observed", (gpu) => gpu.observedNs),
    { title: "Busy", value: (gpu) => gpu.busyNs, cell: (gpu) => about(gpu.estimated) + duration(gpu.busyNs) },
    shareColumn((gpu) => (gpu.observedNs >= 0.5 ? gpu.busyNs / gpu.observedNs : null)),
  ];
  return gpus.length > 1 && card("GPUs on screen", null, table("gpus", columns, gpus));
}

/** @param {Page} page @param {Sums} sums @param {(query: string) => void} search */
export function kernelsOnScreen(page, { kernels }, search) {
  /** @type {import("../base/table.js").Column<Sums["kernels"][0]>[]} */
  const columns = [
    {
      title: "Kernel",
      kind: "name",
      cell: ({ kernel }) => [
        h("i", { class: "swatch", style: { background: `var(--${kernelFill(kernel)})` } }),
        nameCell(page.kernels[kernel].name, kernelLink(page, kernel)),
      ],
    },
    { title: "GPU time", value: (row) => row.timeNs, cell: (row) => about(row.estimated) + duration(row.timeNs) },
    figureColumn("Launches", (row) => Math.round(row.launches), count),
    { title: "", cell: ({ kernel }) => button("Mark", () => search(page.kernels[kernel].id), { class: "link" }) },
  ];
  return (
    kernels.length > 0 && card("Longest kernels on screen", null, table("kernels", columns, kernels, { limit: 5 }))
  );
}

/**
 * @param {Page} page @param {Label[]} labels @param {import("./rows.js").Row[]} rows @param {Sums} sums
 * @param {(choice: import("./rows.js").Choice) => void} reveal
 */
export function gapsOnScreen(page, labels, rows, { gaps, gpus }, reveal) {
  /** @typedef {Sums["gaps"][0]} Gap */
  const cause = (/** @type {Gap} */ gap) => {
    const { name, site } = labels[rows[gap.row].labels[gap.position]];
    return [
      button(name, () => reveal(gap), { class: "link" }),
      site !== null && h("small", "", nameCell(page.stacks.frames[site].label, siteLink(page, site))),
    ];
  };
  const startNs = (/** @type {Gap} */ gap) => rows[gap.row].starts[gap.position];
  /** @type {import("../base/table.js").Column<Gap>[]} */
  const columns = [
    { title: "Main cause", kind: "name", cell: cause },
    { title: "At", value: startNs, cell: (gap) => instant(startNs(gap), Math.max(gap.timeNs, startNs(gap) / 1e6)) },
    figureColumn("Idle", (gap) => gap.timeNs),
  ];
  if (gpus.length > 1)
    columns.splice(1, 0, { title: "GPU", kind: "text", cell: (gap) => gpuName(rows[gap.row].group) });
  const mergedNs = rows.reduce((most, { lane }) => Math.max(most, (lane?.kind === "idle" && lane.cell_ns) || 0), 0);
  const aside =
    mergedNs > (gaps.at(-1)?.timeNs ?? 0) && `gaps under ${duration(mergedNs)} may be merged, and not listed`;
  return gaps.length > 0 && card("Longest idle gaps on screen", aside, table("gaps", columns, gaps, { limit: 5 }));
}
