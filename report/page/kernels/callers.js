// Who launched a kernel, and how.

import { card, h } from "../base/dom.js";
import { bytes, count, dimensions } from "../base/format.js";
import { stackList } from "../base/stacks.js";
import { figureColumn, shareColumn, table } from "../base/table.js";

/** @param {Page} page @param {Kernel} kernel */
export function callersCard(page, { callers }) {
  /** @param {Caller} caller */
  const cell = ({ label, stack, captured_by }) => {
    if (stack === null && captured_by === null) return h("span", "faint", label);
    return h(
      "details",
      "",
      h("summary", "", label),
      captured_by !== null && [h("h4", "", "Captured into a graph by"), stackList(page, captured_by)],
      captured_by !== null && stack !== null && h("h4", "", "The graph was launched by"),
      stack !== null && stackList(page, stack),
    );
  };
  /** @type {import("../base/table.js").Column<Caller>[]} */
  const columns = [
    { title: "Call site", kind: "name", cell },
    figureColumn("Launches", (caller) => caller.launches, count),
    figureColumn("GPU time", (caller) => caller.gpu_time_ns),
    shareColumn((caller) => caller.share),
  ];
  return callers.length > 0 && card("Callers", null, table("callers", columns, callers));
}

/** @param {Kernel} kernel */
export function configsCard({ configs }) {
  const grid = (/** @type {Config} */ config) => [
    dimensions(config.grid),
    config.in_graph && h("small", "", "in a graph"),
  ];
  /** @type {import("../base/table.js").Column<Config>[]} */
  const columns = [
    { title: "Grid", kind: "text", cell: grid },
    { title: "Block", cell: (config) => dimensions(config.block) },
    figureColumn("Registers", (config) => config.registers || null, count),
    figureColumn("Shared", (config) => config.shared_bytes, bytes),
    figureColumn("Local", (config) => config.local_bytes_per_thread, bytes),
    figureColumn("Launches", (config) => config.launches, count),
    figureColumn("GPU time", (config) => config.gpu_time_ns),
  ];
  return configs.length > 0 && card("Launch configurations", null, table("configs", columns, configs));
}
