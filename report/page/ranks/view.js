// Ranks by kernels, as a heat map.

import { tint } from "../base/colours.js";
import { button, card, fill, h, legendKey } from "../base/dom.js";
import { count, counted, duration } from "../base/format.js";
import { kernelLink } from "../base/links.js";
import { remark } from "../base/notes.js";
import { remember } from "../base/route.js";
import { figureColumn, nameCell, table } from "../base/table.js";
import { hideTooltip, showTooltip } from "../base/tooltip.js";

/** With more ranks, a cell has no room for its figure. */
const FIGURES_UP_TO_RANKS = 16;
const DEEPEST_TINT = 0.75;

/** @param {Page} page @param {URLSearchParams} state */
export function ranksView(page, state) {
  const { heat_map: heat, rank_comparison: comparison } = page;
  if (!heat || !comparison) return rankTotalsCard(page);
  const [map, modes] = [h("div"), h("div", "segments")];
  const show = (/** @type {boolean} */ byTime) => {
    fill(map, heatMap(page, heat, byTime, state.get("rank")));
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
  queueMicrotask(() => map.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" }));
  const { headline, figures, communication } = comparison;
  return [
    h(
      "section",
      { class: "card verdict alone", "aria-label": "Verdict" },
      h("div", "", h("h2", "", headline), h("p", "", figures, communication && ` Communication: ${communication}`)),
    ),
    page.filter && remark(page.filter.note),
    card("Ranks by kernels", modes, map),
    rankTotalsCard(page),
  ];
}

/** @param {Page} page @param {HeatMap} heat @param {boolean} byTime @param {string | null} linked A rank. */
function heatMap(page, heat, byTime, linked) {
  const { ranks } = page;
  const labelEvery = Math.ceil(ranks.length / 32);
  const heads = ranks.map(({ rank }, at) => {
    const isLinked = String(rank) === linked;
    return h("th", { scope: "col", "aria-current": isLinked }, (isLinked || at % labelEvery === 0) && String(rank));
  });
  const rows = heat.rows.map((row) => heatRow(page, heat, row, byTime));
  const keys = byTime
    ? [legendKey(tint("var(--hot)", DEEPEST_TINT), `${duration(heat.longest_ns)}, the longest`)]
    : [
        legendKey(tint("var(--hot)", DEEPEST_TINT), `${duration(heat.full_ns)} more than the median rank`),
        legendKey(tint("var(--cool)", DEEPEST_TINT), `${duration(heat.full_ns)} less`),
      ];
  const style = { "--ranks": String(ranks.length), "--cell": ranks.length <= FIGURES_UP_TO_RANKS ? "64px" : "6px" };
  const head = h("thead", "", h("tr", "", h("th", "name", "Rank"), heads));
  return [
    h(
      "div",
      { class: "heat-map", on: { pointerleave: hideTooltip } },
      h("table", { style }, head, h("tbody", "", rows)),
    ),
    h("div", "legend", keys),
    h("p", "hint", heat.note),
  ];
}

/** @param {Page} page @param {HeatMap} heat @param {HeatMap["rows"][0]} row @param {boolean} byTime */
function heatRow(page, { full_ns, longest_ns }, { kernel, median_ns, cells }, byTime) {
  const { name } = page.kernels[kernel];
  const drawn = cells.map(({ launches, gpu_time_ns: ns, off_ns }, at) => {
    const [colour, depth] = byTime
      ? ["var(--hot)", (ns ?? 0) / longest_ns]
      : [off_ns > 0 ? "var(--hot)" : "var(--cool)", Math.abs(off_ns) / full_ns];
    const facts = launches > 0 ? `${duration(ns)} in ${counted(launches, "launch", "launches")}` : "not launched";
    const against = `${duration(Math.abs(off_ns))} ${off_ns > 0 ? "above" : "below"} the median of ${duration(median_ns)}`;
    const pointermove = (/** @type {PointerEvent} */ event) =>
      showTooltip(
        event,
        h("b", "", `rank ${page.ranks[at].rank}: ${name}`),
        h("span", "", facts),
        off_ns !== 0 && h("small", "", against),
      );
    const style = { "--tint": tint(colour, DEEPEST_TINT * depth) };
    const text = launches > 0 && cells.length <= FIGURES_UP_TO_RANKS && duration(ns);
    return h("td", { class: launches > 0 ? "" : "absent", style, "aria-label": facts, on: { pointermove } }, text);
  });
  return h("tr", "", h("th", { class: "name", scope: "row" }, nameCell(name, kernelLink(page, kernel))), drawn);
}

/** @param {Page} page */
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
  return card("Ranks", null, table("", columns, ranks, { limit: 16, by: "Compute" }));
}
