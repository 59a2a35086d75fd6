// The slow steps of a phase, and what differed in each.

import { card, h } from "../base/dom.js";
import { count } from "../base/format.js";
import { siteLink, stepLink } from "../base/links.js";
import { stackList } from "../base/stacks.js";
import { figureColumn, nameCell, table } from "../base/table.js";

/** @param {Page} page @param {import("./phases.js").ChosenPhase} chosen */
export function slowStepsCard(page, { phase, pictures }) {
  const rows = phase.slow_steps.map((slow, at) => ({ ...slow, lead: pictures.slow_steps[at] }));
  /** @type {import("../base/table.js").Column<typeof rows[0]>[]} */
  const columns = [
    {
      title: "Step",
      kind: "text",
      cell: ({ step, rank, lead }) =>
        nameCell(`step ${step}${rank === null ? "" : ` on rank ${rank}`}`, stepLink(lead.step)),
    },
    figureColumn("Time", (row) => row.step_ns),
    {
      title: "What differed",
      kind: "name",
      cell: ({ evidence, place, stack, lead }) => {
        const words = [evidence, place && h("small", "", nameCell(place, siteLink(page, lead.frame)))];
        return stack === null ? words : h("details", "", h("summary", "", words), stackList(page, stack));
      },
    },
  ];
  const listed = rows.length < phase.slow_step_count ? `; the ${count(rows.length)} slowest are listed` : "";
  const aside = `${count(phase.slow_step_count)} of ${count(phase.steps)}${listed}`;
  return rows.length > 0 && card("Slow steps", aside, table("slow", columns, rows, { limit: 5 }));
}
