// A phase's step before and after.

import { card, h } from "../base/dom.js";
import { table } from "../base/table.js";
import { changeColumns, changeFigure } from "./change.js";

/** @param {PhaseDiff} phase @param {number} position */
export function phaseCard(phase, position) {
  /** @type {import("../base/table.js").Column<PhaseDiff["categories"][0]>[]} */
  const columns = [
    { title: "Category", kind: "text", value: (row) => row.label, cell: (row) => row.label },
    ...changeColumns(phase.categories, (row) => row.time, true),
  ];
  return card(
    phase.title,
    phase.about,
    h(
      "dl",
      "figures step-changes",
      changeFigure("Median step", phase.step_time, phase.step_time_regressed),
      changeFigure("Mean step", phase.mean_step_time, phase.mean_step_time_regressed),
      phase.overlap && changeFigure("Work side by side", phase.overlap, false, true),
    ),
    table(`phase${position}`, columns, phase.categories),
  );
}
