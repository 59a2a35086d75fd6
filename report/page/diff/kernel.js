// Where one kernel's time moved: its stalls and its lines.

import { card, figure, h, legendKey } from "../base/dom.js";
import { duration, fileName, percent } from "../base/format.js";
import { remark } from "../base/notes.js";
import { link } from "../base/route.js";
import { stallColour, stallWords } from "../base/stalls.js";
import { table } from "../base/table.js";
import { highlighted } from "../kernels/highlight.js";
import { changeColumns, changeText } from "./change.js";
import { beforeAndAfter } from "./summary.js";

/** @param {Diff} diff @param {URLSearchParams} state */
export function diffKernelView(diff, state) {
  const kernel = diff.kernels.find((kernel) => kernel.new?.id === state.get("id"));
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
      mean && figure("Mean", changeText(mean), `${duration(mean.old_ns)} → ${duration(mean.new_ns)}`),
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
  const reason = (/** @type {{ reason: string }} */ row) =>
    legendKey(stallColour(row.reason), h("b", { title: row.reason }, stallWords(diff, row.reason)));
  return [
    head,
    stalls.length === 0 &&
      remark("Stalls and lines are compared only where both profiles have enough samples of the kernel."),
    kernel.lines_matched_by === "number" &&
      remark("Without the source text of both builds, lines are matched by number, and an edit may have shifted them."),
    partsCard("Lines", lines, lineCell),
    partsCard("Stalls", stalls, reason),
  ];
}

/** @template {Part} Row @param {string} title @param {Row[]} rows @param {(row: Row) => import("../base/dom.js").Children} cell */
function partsCard(title, rows, cell) {
  /** @type {import("../base/table.js").Column<Row>[]} */
  const columns = [
    { title: "Where", kind: "name", cell },
    { title: "Share", cell: (row) => `${percent(row.old_share.value)} → ${percent(row.new_share.value)}` },
    ...changeColumns(rows, (row) => row.time, true),
  ];
  return rows.length > 0 && card(title, "the time of one launch, divided by its samples", table(columns, rows));
}

/** @param {LineDiff} line */
function lineCell({ old, new: now, text }) {
  const place = now ?? old;
  if (!place) return null;
  const path = place.file.startsWith(".nv_debug_ptx") ? "PTX" : place.file;
  const fate = !old ? "new" : !now ? "gone" : old.line !== now.line && `was line ${old.line}`;
  return [
    h("code", "place", `${fileName(path)}:${place.line}`),
    h("code", "", highlighted([text?.trim() ?? ""], path)[0]),
    fate && h("span", "tag", fate),
  ];
}
