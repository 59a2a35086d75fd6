// Who launched a kernel, and how.

import { card, h } from "../base/dom.js";
import { bytes, count } from "../base/format.js";
import { frameText, siteOf, stackList } from "../base/stacks.js";
import { figureColumn, shareColumn, table } from "../base/table.js";

/** @param {Profile} profile @param {Kernel} kernel */
export function callersCard(profile, { callers, time_ns }) {
  /** @param {Kernel["callers"][0]} caller */
  const cell = ({ stack, captured_by }) => {
    const site = siteOf(profile, captured_by ?? stack);
    if (!site) return h("span", "faint", "no stack");
    return h(
      "details",
      "",
      h("summary", "", frameText(site)),
      captured_by !== null && [h("h4", "", "Captured into a graph by"), stackList(profile, captured_by)],
      captured_by !== null && stack !== null && h("h4", "", "The graph was launched by"),
      stack !== null && stackList(profile, stack),
    );
  };
  /** @type {import("../base/table.js").Column<Kernel["callers"][0]>[]} */
  const columns = [
    { title: "Call site", kind: "name", cell },
    figureColumn("Launches", (caller) => caller.launches, count),
    figureColumn("GPU time", (caller) => caller.time_ns),
    shareColumn((caller) => caller.time_ns, time_ns ?? 0),
  ];
  return callers.length > 0 && card("Callers", null, table(columns, callers));
}

/** @param {Kernel} kernel */
export function configsCard({ configs, config_count }) {
  /** @type {import("../base/table.js").Column<Config>[]} */
  const columns = [
    { title: "Grid", kind: "name", cell: (config) => [config.grid, config.in_graph && h("small", "", "in a graph")] },
    { title: "Block", cell: (config) => config.block },
    figureColumn("Registers", (config) => config.registers, count),
    figureColumn("Shared", (config) => config.shared_bytes, bytes),
    figureColumn("Local", (config) => config.local_bytes, bytes),
    figureColumn("Launches", (config) => config.launches, count),
    figureColumn("GPU time", (config) => config.time_ns),
  ];
  const cut = config_count > configs.length && `the ${configs.length} longest of ${count(config_count)}`;
  return configs.length > 0 && card("Launch configurations", cut, table(columns, configs));
}
