// Ranks by kernels, as a heat map.

import { tint } from "../base/colours.js";
import { button, card, fill, h, legendKey } from "../base/dom.js";
import { count, counted, duration, percent } from "../base/format.js";
import { kernelLink, remember } from "../base/route.js";
import { figureColumn, nameCell, table } from "../base/table.js";
import { hideTooltip, showTooltip } from "../base/tooltip.js";

const MOST_CELLS = 20_000;
/** With more ranks, a cell has no room for its figure. */
const FIGURES_UP_TO_RANKS = 12;
/** This far from the median, a cell has its full colour. */
const FULL_DEVIATION = 0.5;

/** @param {Profile} profile @param {URLSearchParams} state */
export function ranksView(profile, state) {
  const [map, modes] = [h("div"), h("div", "segments")];
  const show = (/** @type {boolean} */ byTime) => {
    fill(map, heatMap(profile, byTime));
    [...modes.children].forEach((mode, at) => (mode.ariaPressed = String(Boolean(at) === byTime)));
  };
  const choose = (/** @type {boolean} */ byTime) => {
    remember({ colour: byTime ? "time" : null });
    show(byTime);
  };
  fill(
    modes,
    button("Against the median", () => choose(false)),
    button("By GPU time", () => choose(true)),
  );
  show(state.get("colour") === "time");
  return [card("Ranks by kernels", modes, map), rankTotalsCard(profile)];
}

/** @param {Profile} profile @param {boolean} byTime */
function heatMap(profile, byTime) {
  const { ranks } = profile;
  const listed = profile.kernels.filter((kernel) => kernel.listed && kernel.ranks.length > 0);
  const kernels = listed.slice(0, Math.max(10, MOST_CELLS / ranks.length));
  const longestNs = kernels.flatMap((kernel) => kernel.ranks).reduce((most, [, , ns]) => Math.max(most, ns ?? 0), 1);
  const labelEvery = Math.ceil(ranks.length / 32);
  const heads = ranks.map(({ rank }, at) => h("th", { scope: "col" }, at % labelEvery === 0 && String(rank)));
  const rows = kernels.map((kernel) => heatRow(profile, kernel, byTime ? longestNs : null));
  const keys = byTime
    ? [legendKey(tint("var(--hot)", 0.75), `${duration(longestNs)}, the longest`)]
    : [
        legendKey(tint("var(--cool)", 0.75), `${percent(FULL_DEVIATION)} or more below the kernel's median`),
        legendKey(tint("var(--hot)", 0.75), `${percent(FULL_DEVIATION)} or more above`),
      ];
  const cut =
    kernels.length < listed.length
      ? `These are the ${kernels.length} longest of ${count(listed.length)} kernels. `
      : "";
  const collectives =
    kernels.some((kernel) => kernel.communication) &&
    "A rank that spends long in a collective is waiting for the others.";
  return [
    h(
      "div",
      { class: "heat-map", on: { pointerleave: hideTooltip } },
      h(
        "table",
        { style: { "--ranks": String(ranks.length) } },
        h("thead", "", h("tr", "", h("th", "name", "Rank"), heads)),
        h("tbody", "", rows),
      ),
    ),
    h("div", "legend", keys),
    h("p", "hint", cut, "A striped cell is a rank that did not launch the kernel. ", collectives),
  ];
}

/** @param {Profile} profile @param {Kernel} kernel @param {number | null} fullNs Null compares with the median. */
function heatRow(profile, kernel, fullNs) {
  const byRank = new Map(kernel.ranks.map(([rank, launches, ns]) => [rank, { launches, ns }]));
  const times = kernel.ranks.flatMap(([, , ns]) => (ns === null ? [] : [ns])).sort((a, b) => a - b);
  const medianNs = (times[(times.length - 1) >> 1] + times[times.length >> 1]) / 2;
  const cells = profile.ranks.map(({ rank }) => {
    const work = byRank.get(rank);
    if (!work) return h("td", { class: "absent", "aria-label": "not launched", on: { pointermove: hideTooltip } });
    const off = work.ns !== null && medianNs > 0 ? work.ns / medianNs - 1 : 0;
    const [colour, depth] = fullNs
      ? ["var(--hot)", (work.ns ?? 0) / fullNs]
      : [off > 0 ? "var(--hot)" : "var(--cool)", Math.abs(off) / FULL_DEVIATION];
    const facts = `${duration(work.ns)} in ${counted(work.launches, "launch", "launches")}`;
    const against = off !== 0 && `${percent(Math.abs(off))} ${off > 0 ? "above" : "below"} the median`;
    const pointermove = (/** @type {PointerEvent} */ event) =>
      showTooltip(event, h("b", "", `rank ${rank}: ${kernel.name}`), h("span", "", facts), h("small", "", against));
    const style = { "--tint": tint(colour, 0.75 * Math.min(1, depth)) };
    return h(
      "td",
      { style, "aria-label": facts, on: { pointermove } },
      profile.ranks.length <= FIGURES_UP_TO_RANKS && duration(work.ns),
    );
  });
  return h(
    "tr",
    "",
    h("th", { class: "name", scope: "row" }, nameCell(kernel.name, kernelLink(profile, kernel))),
    cells,
  );
}

/** @param {Profile} profile */
function rankTotalsCard({ ranks, slowest_rank }) {
  /** @type {import("../base/table.js").Column<RankTotal>[]} */
  const columns = [
    {
      title: "Rank",
      kind: "name",
      cell: ({ rank }) => [`rank ${rank} `, rank === slowest_rank && h("span", "badge", "most compute")],
    },
    figureColumn("Launches", (rank) => rank.launches, count),
    figureColumn("Compute", (rank) => rank.compute_ns),
    figureColumn("Collectives", (rank) => rank.collective_ns),
    figureColumn("Host time in MPI", (rank) => rank.mpi_ns),
  ];
  return card("Ranks", null, table(columns, ranks, { limit: 16, order: { by: "Compute", reversed: false } }));
}
