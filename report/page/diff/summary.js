// A comparison's outcome, and its kernels.

import { card, figure, fill, h, searchBox } from "../base/dom.js";
import { count, duration, matcher, percent } from "../base/format.js";
import { noteList } from "../base/notes.js";
import { link, remember } from "../base/route.js";
import { figureColumn, nameCell, table } from "../base/table.js";
import { changeColumns, changeText } from "./change.js";

/** @param {Diff} diff @param {URLSearchParams} state */
export function diffView(diff, state) {
  const total = (/** @type {string} */ name, /** @type {Change} */ change) =>
    figure(
      name,
      changeText(change),
      `${duration(change.old_ns)} → ${duration(change.new_ns)}, noise ±${duration(change.noise_ns)}`,
    );
  const head = h(
    "section",
    { class: `card verdict outcome ${diff.outcome}`, "aria-label": "Verdict" },
    h(
      "div",
      "",
      h("h2", "", diff.headline.lead),
      h("p", "", diff.headline.text, diff.per_launch && " The old totals are scaled to the new launch counts."),
    ),
    h("dl", "figures", total("GPU time", diff.gpu_time), total("In kernels", diff.kernel_time)),
  );
  return [
    head,
    noteList(diff.warnings),
    matchedCard(diff, state),
    h("div", "pairs", loneCard(diff, "new"), loneCard(diff, "vanished")),
  ];
}

/** `32`, or `32 → 40`. @param {KernelDiff} kernel @param {(side: KernelSide) => number | null} of */
export function beforeAndAfter(kernel, of) {
  return [...new Set([kernel.old, kernel.new].map((side) => count(side && of(side))))].join(" → ");
}

/** @param {Diff} diff @param {URLSearchParams} state */
function matchedCard(diff, state) {
  const matched = diff.kernels.filter((kernel) => kernel.status === "matched");
  /** @type {import("../base/table.js").Column<KernelDiff>[]} */
  const columns = [
    {
      title: "Kernel",
      kind: "name",
      value: (kernel) => kernel.name,
      cell: (kernel) => nameCell(kernel.name, link("kernel", { id: kernel.new?.id })),
    },
    { title: "Outcome", kind: "text", cell: (kernel) => kernel.regressed && h("span", "badge slower", "regression") },
    ...changeColumns(matched, (kernel) => kernel.mean, false),
    { title: "Launches", cell: (kernel) => beforeAndAfter(kernel, (side) => side.launches) },
    { title: "Registers", cell: (kernel) => beforeAndAfter(kernel, (side) => side.registers) },
  ];
  const results = h("div");
  const show = (/** @type {string} */ query) => {
    const matches = matcher(query);
    const rows = matched.filter((kernel) => matches(`${kernel.name} ${kernel.symbol}`));
    fill(results, rows.length > 0 ? table(columns, rows, { limit: 50 }) : h("p", "empty", "No kernel matches."));
  };
  const search = searchBox("Search kernels", state.get("q") ?? "", (query) => {
    remember({ q: query });
    show(query);
  });
  show(search.value);
  return matched.length > 0 && card("Mean time of a launch", search, results);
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
  return rows.length > 0 && card(status === "new" ? "New kernels" : "Vanished kernels", null, table(columns, rows));
}
