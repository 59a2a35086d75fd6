// A row for each rank: its mean step, and its totals.

import { card, h, legendKey } from "../base/dom.js";
import { count } from "../base/format.js";
import { figureColumn, table } from "../base/table.js";

const STEP_PARTS = /** @type {const} */ ([
  ["computing_ns", "computing", "var(--accent)"],
  ["host_ns", "host", "var(--idle)"],
  ["waiting_ns", "waiting for others", "var(--mark)"],
  ["communicating_ns", "communicating", "var(--copy)"],
]);

/** @param {Page} page @param {RankTotal} total */
function rankName({ ranks, slowest_rank, rank_comparison }, { rank, group }) {
  const badge = rank === slowest_rank && (rank_comparison?.straggler ? "slowest" : "most compute");
  const kind = group !== null && ranks.some((other) => other.group) && `kind of work ${group + 1}`;
  return [`rank ${rank} `, badge && h("span", "badge", badge), kind && h("small", "beside", kind)];
}

/** Those that were last most often come first, and then those that wait least. @param {Page} page */
export function rankStepsCard(page) {
  const rows = page.ranks.flatMap((total) => (total.step ? [{ ...total, step: total.step }] : []));
  rows.sort((a, b) => (b.steps_last ?? 0) - (a.steps_last ?? 0) || a.step.waiting_ns - b.step.waiting_ns);
  const longestNs = rows.reduce((most, { step }) => Math.max(most, step.step_ns), 1);
  const split = (/** @type {typeof rows[0]} */ { step }) => {
    const parts = STEP_PARTS.map(([field, title, background]) =>
      h("i", { title, style: { width: `${(step[field] / longestNs) * 100}%`, background } }),
    );
    return h("span", "stacked large", parts);
  };
  /** @type {import("../base/table.js").Column<typeof rows[0]>[]} */
  const columns = [
    { title: "Rank", kind: "text", cell: (row) => rankName(page, row) },
    { title: "Split", kind: "name", cell: split },
    figureColumn("Mean step", (row) => row.step.step_ns),
    figureColumn("Computing", (row) => row.step.computing_ns),
    figureColumn("Host", (row) => row.step.host_ns),
    figureColumn("Waiting", (row) => (row.waiting_ns === null ? null : row.step.waiting_ns)),
    figureColumn("Communicating", (row) => row.step.communicating_ns),
    figureColumn("Steps last", (row) => row.steps_last, count),
  ];
  const keys = STEP_PARTS.map(([, words, colour]) => legendKey(colour, words));
  return rows.length > 0 && card("Each rank's step", h("div", "legend", keys), table("split", columns, rows));
}

/** @param {Page} page */
export function rankTotalsCard(page) {
  /** @type {import("../base/table.js").Column<RankTotal>[]} */
  const columns = [
    { title: "Rank", kind: "name", cell: (total) => rankName(page, total) },
    figureColumn("Launches", (rank) => rank.launches, count),
    figureColumn("Compute", (rank) => rank.compute_ns),
    figureColumn("Collectives", (rank) => rank.collective_ns),
    figureColumn("Host time in MPI", (rank) => rank.mpi_ns),
    figureColumn("Waiting", (rank) => rank.waiting_ns),
  ];
  return card("Ranks", "over the whole run", table("", columns, page.ranks, { limit: 16, by: "Compute" }));
}
