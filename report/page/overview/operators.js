// PyTorch's operators, by name and by shape.

import { card, h } from "../base/dom.js";
import { count, duration } from "../base/format.js";
import { withCode } from "../base/notes.js";
import { figureColumn, nameCell, shareColumn, table } from "../base/table.js";

/** @param {Page} page */
export function operatorCards({ operators, operator_coverage: coverage }) {
  if (operators.length === 0) return [];
  const shapes = operators.flatMap((operator) => operator.shapes).filter((row) => row.shapes);
  const hasRanges = operators.some((row) => row.calls !== null);
  const hint = coverage?.text ?? (!hasRanges && "`gpuprof record --pytorch` adds shapes and speeds.");
  const byName = table("operators", operatorColumns(operators), operators, { limit: 6 });
  return [
    card("PyTorch operators", null, byName, hint && h("p", "hint", withCode(hint))),
    coverage && shapes.length > 0 && shapesCard(shapes),
  ];
}

/** @param {OperatorFigures[]} rows @returns {import("../base/table.js").Column<OperatorFigures>[]} */
function speedColumns(rows) {
  return rows.some((row) => row.speed) ? [{ title: "Speed", kind: "text", cell: (row) => row.speed?.text }] : [];
}

/** Only those in which some row has a figure. @param {Operator[]} rows */
function operatorColumns(rows) {
  const ifAny = (/** @type {number | null} */ ns) => (ns ? duration(ns) : "");
  const has = (/** @type {keyof Operator} */ field) => rows.some((row) => row[field]);
  /** @type {(import("../base/table.js").Column<Operator> | false)[]} */
  const columns = [
    { title: "Operator", kind: "name", cell: (row) => nameCell(row.name) },
    has("gpu_time_ns") && figureColumn("GPU time", (row) => row.gpu_time_ns),
    has("share") && shareColumn((row) => row.share),
    has("backward_ns") && figureColumn("Forward", (row) => row.forward_ns, ifAny),
    has("backward_ns") && figureColumn("Backward", (row) => row.backward_ns, ifAny),
    has("calls")
      ? figureColumn("Calls", (row) => row.calls, count)
      : figureColumn("Operations", (row) => row.operations, count),
    has("host_ns") && figureColumn("Host time", (row) => row.host_ns),
    ...speedColumns(rows),
  ];
  return columns.filter((column) => column !== false);
}

/** @param {OperatorShape[]} rows */
function shapesCard(rows) {
  /** @type {import("../base/table.js").Column<OperatorShape>[]} */
  const columns = [
    {
      title: "Operator and shapes",
      kind: "name",
      value: (row) => row.name,
      cell: (row) => [`${row.name} `, h("code", "faint", row.shapes)],
    },
    { title: "Pass", kind: "text", value: (row) => row.pass, cell: (row) => row.pass },
    figureColumn("GPU time", (row) => row.gpu_time_ns),
    shareColumn((row) => row.share),
    figureColumn("Calls", (row) => row.calls, count),
    ...speedColumns(rows),
  ];
  return card("Operators by shape", null, table("shapes", columns, rows, { limit: 6, by: "GPU time" }));
}
