// A comparison's outcome, and its kernels.

import { card, fill, h } from "../base/dom.js";
import { count, percent } from "../base/format.js";
import { noteList } from "../base/notes.js";
import { link } from "../base/route.js";
import { matcher, searchBox } from "../base/search.js";
import { figureColumn, nameCell, table } from "../base/table.js";
import { changeColumns, changeFigure } from "./change.js";
import { phaseCard } from "./steps.js";

/** @param {Diff} diff */
export function diffView(diff) {
  const head = h(
    "section",
    { class: `card verdict outcome ${diff.outcome}`, "aria-label": "Verdict" },
    h(
      "div",
      "",
      h("h2", "", diff.headline),
      h("p", "", diff.reason, diff.per_launch && " The old totals are scaled to the new launch counts."),
    ),
    h(
      "dl",
      "figures",
      changeFigure("GPU time", diff.gpu_time, diff.gpu_time_regressed),
      changeFigure("In kernels", diff.kernel_time, diff.kernel_time_regressed),
      diff.busy_time && changeFigure("GPU busy", diff.busy_time, diff.busy_time_regressed),
      diff.exposed_communication &&
        changeFigure("Exposed communication", diff.exposed_communication, diff.exposed_communication_regressed, true),
    ),
  );
  return [
    head,
    noteList(diff.warnings),
    ...diff.phases.map(phaseCard),
    matchedCard(diff),
    h("div", "pairs", loneCard(diff, "new"), loneCard(diff, "vanished")),
  ];
}

/** Those in both profiles, each followed by its builds. @param {Diff} diff */
export function comparedKernels(diff) {
  const row = (/** @type {KernelDiff} */ kernel, /** @type {"id" | "build"} */ key) => ({
    ...kernel,
    key,
    href: link("kernel", { [key]: kernel.new?.id }),
  });
  return diff.kernels
    .filter((kernel) => kernel.status === "matched")
    .flatMap((kernel) => [row(kernel, "id"), ...kernel.builds.map((build) => row(build, "build"))]);
}

/** `32`, or `32 → 40`. @param {KernelDiff} kernel @param {(side: KernelSide) => number | null} of */
export function beforeAndAfter(kernel, of) {
  return [...new Set([kernel.old, kernel.new].map((side) => count(side && of(side))))].join(" → ");
}

/** @param {Diff} diff */
function matchedCard(diff) {
  const matched = comparedKernels(diff);
  /** @type {import("../base/table.js").Column<typeof matched[0]>[]} */
  const columns = [
    {
      title: "Kernel",
      kind: "name",
      value: (kernel) => kernel.name,
      cell: (kernel) => [kernel.key === "build" && "└ ", nameCell(kernel.name, kernel.href)],
    },
    { title: "Outcome", kind: "text", cell: (kernel) => kernel.regressed && h("span", "badge slower", "regression") },
    ...changeColumns(matched, (kernel) => kernel.mean, false),
    { title: "Launches", cell: (kernel) => beforeAndAfter(kernel, (side) => side.launches) },
    { title: "Registers", cell: (kernel) => beforeAndAfter(kernel, (side) => side.registers) },
  ];
  const results = h("div");
  const show = (/** @type {string} */ query) => {
    const matches = matcher(query);
    const rows = matched.filter((kernel) =>
      matches(`${kernel.name} ${kernel.symbol} ${kernel.old?.id} ${kernel.new?.id}`),
    );
    fill(results, rows.length > 0 ? table("", columns, rows, { limit: 50 }) : h("p", "empty", "No kernel matches."));
  };
  const search = searchBox("Search kernels", show);
  show(search.query());
  return matched.length > 0 && card("Mean time of a launch", search.box, results);
}

/** @param {Diff} diff @param {"new" | "vanished"} status */
function loneCard(diff, status) {
  const rows = diff.kernels.flatMap(({ name, status: own, old, new: added }) => {
    const side = added ?? old;
    return own === status && side ? [{ name, ...side }] : [];
  });
  /** @type {import("../base/table.js").Column<typeof rows[0]>[]} */
  const columns = [
    { title: "Kernel", kind: "name", cell: (row) => nameCell(row.name) },
    figureColumn("GPU time", (row) => row.gpu_time_ns),
    figureColumn(
      "Share",
      (row) => row.share,
      (share) => percent(share ?? 0),
    ),
    figureColumn("Launches", (row) => row.launches, count),
  ];
  return (
    rows.length > 0 && card(status === "new" ? "New kernels" : "Vanished kernels", null, table(status, columns, rows))
  );
}
