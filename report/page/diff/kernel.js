// Where one kernel's time moved: its stalls and its lines.

import { card, figure, h, legendKey } from "../base/dom.js";
import { percent } from "../base/format.js";
import { noteList, remark } from "../base/notes.js";
import { link } from "../base/route.js";
import { stallColour } from "../base/stalls.js";
import { table } from "../base/table.js";
import { highlighted } from "../kernels/highlight.js";
import { changeColumns, changeFigure } from "./change.js";
import { beforeAndAfter, comparedKernels } from "./summary.js";

/** @param {Diff} diff @param {URLSearchParams} state */
export function diffKernelView(diff, state) {
  const kernel = comparedKernels(diff).find((kernel) => kernel.new?.id === state.get(kernel.key));
  if (!kernel)
    return h(
      "p",
      "empty",
      "This comparison has no such kernel. ",
      h("a", { href: link("diff") }, "See those that it has."),
    );
  const { mean, stalls, lines } = kernel;
  const head = h(
    "section",
    "card kernel-head",
    h("div", "names", h("h2", "", kernel.name), kernel.regressed && h("span", "badge slower", "regression")),
    h(
      "dl",
      "figures",
      mean && changeFigure("Mean", mean),
      figure(
        "Launches",
        beforeAndAfter(kernel, (side) => side.launches),
      ),
      figure(
        "Registers",
        beforeAndAfter(kernel, (side) => side.registers),
      ),
    ),
  );
  const reason = (/** @type {{ reason: string, label: string }} */ row) =>
    legendKey(stallColour(row.reason), h("b", { title: row.reason }, row.label));
  return [
    head,
    noteList(diff.warnings, Infinity),
    stalls.length === 0 &&
      remark("Stalls and lines are compared only where both profiles have enough samples of the kernel."),
    kernel.lines_matched_by === "number" &&
      remark("Without the source text of both builds, lines are matched by number, and an edit may have shifted them."),
    partsCard("Lines", kernel.lines_by_cause ? "Caused" : "Samples", lines, lineCell),
    partsCard("Stalls", "Samples", stalls, reason),
  ];
}

/**
 * @template {Part} Row
 * @param {string} title @param {"Caused" | "Samples"} shares @param {Row[]} rows
 * @param {(row: Row) => import("../base/dom.js").Children} cell
 */
function partsCard(title, shares, rows, cell) {
  /** @type {import("../base/table.js").Column<Row>[]} */
  const columns = [
    { title: "Where", kind: "name", cell },
    { title: shares, cell: (row) => `${percent(row.old_share.value)} → ${percent(row.new_share.value)}` },
    ...changeColumns(rows, (row) => row.time, true),
  ];
  const guide =
    shares === "Caused" &&
    h("p", "hint", "Caused: the share of samples, with each wait moved to the line that it waited for.");
  return (
    rows.length > 0 && card(title, "the time of one launch, divided by its samples", table(title, columns, rows), guide)
  );
}

/** @param {LineDiff} line */
function lineCell({ old, new: now, label, text }) {
  const file = (now ?? old)?.file ?? "";
  const code = highlighted([text?.trim() ?? ""], file.startsWith(".nv_debug_ptx") ? "PTX" : file)[0];
  return [h("code", "place", label), h("code", "", code)];
}
