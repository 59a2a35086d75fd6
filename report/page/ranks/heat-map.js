// Ranks by kernels, as a heat map.

import { tint } from "../base/colours.js";
import { button, card, fill, h, legendKey } from "../base/dom.js";
import { count, counted, duration } from "../base/format.js";
import { kernelLink } from "../base/links.js";
import { remember } from "../base/route.js";
import { nameCell } from "../base/table.js";
import { hideTooltip, showTooltip } from "../base/tooltip.js";

/** With more ranks, a cell has no room for its figure. */
const FIGURES_UP_TO_RANKS = 16;
const FIRST_HEAT_ROWS = 10;
const DEEPEST_TINT = 0.75;

/** @param {Page} page @param {HeatMap} heat @param {URLSearchParams} state */
export function heatMapCard(page, heat, state) {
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
  queueMicrotask(() => {
    const [box, linked] = [map.querySelector(".heat-map"), map.querySelector("[aria-current]")];
    box?.scrollBy((linked?.getBoundingClientRect().left ?? 0) - innerWidth / 2, 0);
  });
  return card("Ranks by kernels", modes, map);
}

/** @param {Page} page @param {HeatMap} heat @param {boolean} byTime @param {string | null} linked A rank. */
function heatMap(page, heat, byTime, linked) {
  const { ranks } = page;
  const labelEvery = Math.ceil(ranks.length / 32);
  const heads = ranks.map(({ rank }, at) => {
    const isLinked = String(rank) === linked;
    return h("th", { scope: "col", "aria-current": isLinked }, (isLinked || at % labelEvery === 0) && String(rank));
  });
  const [body, more] = [h("tbody"), h("div", "more")];
  const showRows = (/** @type {number} */ limit) => {
    const rows = heat.rows.slice(0, limit).map((row) => heatRow(page, heat, row, byTime));
    fill(body, rows);
    const left = heat.rows.length - rows.length;
    fill(more, left > 0 && button(`Show ${count(left)} more`, () => showRows(Infinity)));
  };
  showRows(FIRST_HEAT_ROWS);
  const keys = byTime
    ? [legendKey(tint("var(--hot)", DEEPEST_TINT), `${duration(heat.longest_ns)}, the longest`)]
    : [
        legendKey(tint("var(--hot)", DEEPEST_TINT), `${duration(heat.full_ns)} more than the median rank`),
        legendKey(tint("var(--cool)", DEEPEST_TINT), `${duration(heat.full_ns)} less`),
      ];
  const style = { "--ranks": String(ranks.length), "--cell": ranks.length <= FIGURES_UP_TO_RANKS ? "64px" : "6px" };
  const head = h("thead", "", h("tr", "", h("th", "name", "Rank"), heads));
  return [
    h("div", { class: "heat-map", on: { pointerleave: hideTooltip } }, h("table", { style }, head, body)),
    more,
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
