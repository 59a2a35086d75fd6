// Communication, and how much of it nothing hides.

import { card, h } from "../base/dom.js";
import { byteRate, bytes, count } from "../base/format.js";
import { withCode } from "../base/notes.js";
import { link } from "../base/route.js";
import { figureColumn, nameCell, table } from "../base/table.js";

/** @param {Page} page @param {number} limit Of rows, at first. */
export function communicationCard({ communication }, limit) {
  if (!communication) return null;
  const { headline, caveat, collectives } = communication;
  const known = (/** @type {keyof Collective} */ field) => collectives.some((row) => row[field] !== null);
  /** @type {(import("../base/table.js").Column<Collective> | false)[]} */
  const columns = [
    {
      title: "Operation",
      kind: "name",
      cell: ({ operation, name, kernel }) => [
        operation,
        name !== null && h("small", "", nameCell(name, link("kernel", { id: kernel }))),
      ],
    },
    known("ranks") && figureColumn("Ranks", (row) => row.ranks, count),
    known("bytes") && figureColumn("Size", (row) => row.bytes, bytes),
    figureColumn("Launches", (row) => row.launches, count),
    figureColumn("GPU time", (row) => row.time_ns),
    figureColumn("Exposed", (row) => row.exposed_ns),
    known("waiting_ns") && figureColumn("Waiting", (row) => row.waiting_ns),
    known("bytes_per_s") && figureColumn("Bus rate", (row) => row.bytes_per_s, byteRate),
  ];
  const shown = columns.filter((column) => column !== false);
  return card(
    "Communication",
    "the table is of the whole run, over all GPUs",
    h("p", "lead", headline),
    table("collectives", shown, collectives, { limit }),
    caveat && h("p", "hint", withCode(caveat)),
  );
}
