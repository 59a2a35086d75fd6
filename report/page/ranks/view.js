// Who waits for whom.

import { h } from "../base/dom.js";
import { remark } from "../base/notes.js";
import { communicationCard } from "./communication.js";
import { lateGridCard } from "./grid.js";
import { heatMapCard } from "./heat-map.js";
import { lateCausesCard } from "./lateness.js";
import { rankStepsCard, rankTotalsCard } from "./totals.js";

/** @param {Page} page @param {URLSearchParams} state */
export function ranksView(page, state) {
  const { heat_map: heat, late_grid: grid, rank_comparison: comparison } = page;
  if (!comparison) return [communicationCard(page, 8), rankTotalsCard(page)];
  const { headline, figures, communication, not_compared } = comparison;
  const about = [figures, communication && `Communication: ${communication}`].filter(Boolean).join(" ");
  return [
    h(
      "section",
      { class: "card verdict alone", "aria-label": "Verdict" },
      h("div", "", h("h2", "", headline), about && h("p", "", about)),
    ),
    not_compared && remark(not_compared),
    grid && lateGridCard(page, grid, state),
    grid && lateCausesCard(page, grid),
    rankStepsCard(page),
    communicationCard(page, 8),
    page.filter && remark(page.filter.note),
    heat && heatMapCard(page, heat, state),
    rankTotalsCard(page),
  ];
}
