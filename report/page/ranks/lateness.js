// Why a rank was late, and where that can be seen.

import { card, h } from "../base/dom.js";
import { count, duration } from "../base/format.js";
import { kernelLink, siteLink, stepLink } from "../base/links.js";
import { figureColumn, nameCell, table } from "../base/table.js";

const LATE_CAUSES = { host: "host work", more_work: "more GPU work", slower_gpu: "a slower GPU on equal work" };

/** @param {Page} page @param {Lateness} late */
export function lateCause(page, { cause, frame, kernel }) {
  const place =
    frame === null
      ? kernel !== null && nameCell(page.kernels[kernel].name, kernelLink(page, kernel))
      : nameCell(page.stacks.frames[frame].label, siteLink(page, frame));
  return h("span", "cause", LATE_CAUSES[cause], place && [", in ", place]);
}

/** A step begins with its first kernel, so the host work that delayed it may lie before it. @param {Lateness} late */
export function lateStepLink({ step, cause, late_ns }) {
  return stepLink(step, cause === "host" ? late_ns : 0);
}

/** @param {Page} page @param {LateGrid} grid */
export function lateCausesCard(page, { causes, cause_count }) {
  /** @type {import("../base/table.js").Column<LateGrid["causes"][0]>[]} */
  const columns = [
    { title: "Rank", kind: "text", cell: ({ worst }) => `rank ${worst.rank}` },
    { title: "Cause", kind: "name", cell: ({ worst }) => lateCause(page, worst) },
    figureColumn("Steps late", (row) => row.steps, count),
    figureColumn("At stake", (row) => row.at_stake_ns),
    {
      title: "Worst step",
      value: ({ worst }) => worst.late_ns,
      cell: ({ worst }) => nameCell(`step ${worst.step.number}, by ${duration(worst.late_ns)}`, lateStepLink(worst)),
    },
  ];
  const aside =
    causes.length < cause_count && `the ${count(causes.length)} of ${count(cause_count)} with most at stake`;
  return causes.length > 0 && card("Why ranks were late", aside, table("late", columns, causes, { limit: 5 }));
}
