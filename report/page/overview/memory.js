// Who holds memory, and the allocations that failed.

import { card, h } from "../base/dom.js";
import { bytes, count } from "../base/format.js";
import { remark } from "../base/notes.js";
import { figureColumn, nameCell, table } from "../base/table.js";

/** @param {Page} page */
export function memoryCards({ memory }) {
  if (!memory) return [];
  return [
    failuresCard(memory.failures),
    holdersCard("Device memory", "memory", memory, memory.remarks),
    holdersCard("Pinned host memory", "pinned", memory.pinned_host, []),
  ];
}

/** @param {string} title @param {string} id @param {MemoryUse} used @param {string[]} remarks */
function holdersCard(title, id, { lines, peak_bytes, live_bytes }, remarks) {
  if (lines.length === 0) return null;
  const about = (/** @type {MemoryLine} */ row) => [row.owner, row.kind].filter(Boolean).join(", ");
  /** @type {import("../base/table.js").Column<MemoryLine>[]} */
  const columns = [
    { title: "Call site", kind: "name", cell: (row) => [nameCell(row.label), h("small", "", about(row))] },
    figureColumn("At peak", (row) => row.at_peak_bytes, bytes),
    figureColumn("Live", (row) => row.live_bytes, bytes),
    figureColumn("Blocks", (row) => row.live_allocations, count),
  ];
  if (lines.some((row) => row.growth_bytes_per_step)) {
    columns.push(figureColumn("Growth a step", (row) => row.growth_bytes_per_step, bytes));
  }
  if (lines.some((row) => row.left_to_context_bytes)) {
    columns.push(figureColumn("Left to context", (row) => row.left_to_context_bytes, bytes));
  }
  const totals = h("span", "faint held", `peak ${bytes(peak_bytes)}, ${bytes(live_bytes)} live at the end`);
  return card(title, totals, table(id, columns, lines, { limit: 6 }), ...remarks.map(remark));
}

/** @param {FailedAllocation[]} rows */
function failuresCard(rows) {
  const about = (/** @type {FailedAllocation} */ row) => `${row.error}, ${row.process}, ${row.place}`;
  /** @type {import("../base/table.js").Column<FailedAllocation>[]} */
  const columns = [
    { title: "Call site", kind: "name", cell: (row) => [nameCell(row.label), h("small", "", about(row))] },
    figureColumn("Asked for", (row) => row.bytes, bytes),
    figureColumn("Held then", (row) => row.held_bytes, bytes),
    figureColumn("Times", (row) => row.count, count),
  ];
  return rows.length > 0 && card("Allocations that failed", null, table("failures", columns, rows, { limit: 6 }));
}
