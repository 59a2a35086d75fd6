// The overview's smaller tables. One with nothing to show is left out.

import { card, h } from "../base/dom.js";
import { byteRate, bytes, count, duration, percent } from "../base/format.js";
import { rangeEntryLink, siteLink } from "../base/links.js";
import { link } from "../base/route.js";
import { figureColumn, nameCell, shareColumn, table } from "../base/table.js";

/** @template Row @typedef {import("../base/table.js").Column<Row>[]} Columns */

/** @param {Page} page */
export function totalsCards(page) {
  const cards = [idleCard, callSitesCard, transfersCard, waitsCard, hostCard];
  return cards.map((make) => make(page));
}

/** @param {string} mode */
function flameLink(mode) {
  return h("a", { href: link("flame", { mode }) }, "Flame graph");
}

/** @template Row @param {Page} page @param {Row[]} rows @param {(number | null)[]} frames */
function withLinks(page, rows, frames) {
  return rows.map((row, at) => ({ ...row, href: siteLink(page, frames[at]) }));
}

/** @param {Page} page */
function idleCard(page) {
  const rows = withLinks(page, page.idle_causes, page.places.idle_causes);
  /** @type {Columns<typeof rows[0]>} */
  const columns = [
    { title: "Cause", kind: "name", cell: (row) => [row.label, h("small", "", nameCell(row.place, row.href))] },
    figureColumn("Idle", (row) => row.idle_ns),
    shareColumn((row) => row.share, "var(--idle)"),
  ];
  return rows.length > 0 && card("Why the GPU was idle", flameLink("idle"), table("idle", columns, rows, { limit: 6 }));
}

/** @param {Page} page */
function callSitesCard(page) {
  if (page.places.call_sites.every((frame) => frame === null)) return null;
  const rows = withLinks(page, page.call_sites, page.places.call_sites);
  /** @type {Columns<typeof rows[0]>} */
  const columns = [
    { title: "Call site", kind: "name", cell: (row) => nameCell(row.label, row.href) },
    figureColumn("GPU time", (row) => row.gpu_time_ns),
    shareColumn((row) => row.share),
  ];
  return card("Who launched the work", flameLink("gpu"), table("sites", columns, rows, { limit: 6 }));
}

/** @param {Page} page */
function waitsCard(page) {
  const rows = withLinks(page, page.waiting_lines, page.places.waiting_lines);
  /** @type {Columns<typeof rows[0]>} */
  const columns = [
    { title: "Call", kind: "name", cell: (row) => [row.api, h("small", "", nameCell(row.place, row.href))] },
    figureColumn("Host time", (row) => row.host_ns),
    shareColumn((row) => row.share, "var(--launch)", "Of the run"),
  ];
  const title = "Where the host waited for the GPU";
  return rows.length > 0 && card(title, null, table("waits", columns, rows, { limit: 6 }));
}

/** @param {Page} page */
function hostCard({ host: rows }) {
  /** @type {Columns<typeof rows[0]>} */
  const columns = [
    {
      title: "Function",
      kind: "name",
      cell: ({ label, callers: [main] }) => [
        label,
        main?.label && h("small", "", `${percent(main.share)} from ${main.label}`),
      ],
    },
    figureColumn("Samples", (row) => row.samples, count),
    figureColumn("Time", (row) => row.time_ns),
    shareColumn((row) => row.share, "var(--launch)"),
  ];
  return rows.length > 0 && card("Where the host ran", flameLink("host"), table("host", columns, rows, { limit: 6 }));
}

/** Each leads to the timeline. @param {NvtxRange} range */
function slowestEntries({ slowest }) {
  const entry = (/** @type {RangeEntry} */ own) =>
    h("a", { href: rangeEntryLink(own), title: `${own.name}, in ${own.process}` }, `${duration(own.duration_ns)} `);
  return h("span", "entries", slowest.length > 0 ? slowest.map(entry) : duration(null));
}

/** @param {Page} page */
export function rangesCard({ ranges: rows }) {
  const least = (/** @type {NvtxRange} */ row) => (row.partial && row.host_ns !== null ? "at least " : "");
  /** @type {Columns<NvtxRange>} */
  const columns = [
    {
      title: "Range",
      kind: "name",
      cell: ({ name, depth }) => h("div", { style: { "padding-left": `${Math.min(depth, 12)}em` } }, name),
    },
    { title: "Count", cell: (row) => least(row) + count(row.host_ns === null ? null : row.count) },
    { title: "Host time", cell: (row) => least(row) + duration(row.host_ns) },
    figureColumn("Median", (row) => row.host_p50_ns),
    figureColumn("p99", (row) => row.host_p99_ns),
    { title: "Slowest entries", cell: slowestEntries },
    {
      title: "GPU time",
      cell: (row) => [duration(row.gpu_time_ns), row.other_threads && h("div", "faint", ` ${row.other_threads}`)],
    },
  ];
  return rows.length > 0 && card("NVTX ranges", null, table("ranges", columns, rows, { limit: 6 }));
}

/** @param {Page} page */
function transfersCard({ transfers: rows }) {
  /** @type {Columns<typeof rows[0]>} */
  const columns = [
    { title: "Kind", kind: "name", cell: (row) => nameCell(row.kind) },
    figureColumn("Count", (row) => row.count, count),
    figureColumn("Size", (row) => row.bytes, bytes),
    figureColumn("GPU time", (row) => row.gpu_time_ns),
    figureColumn("Rate", (row) => row.bytes_per_s, byteRate),
  ];
  return rows.length > 0 && card("Copies", null, table("copies", columns, rows));
}
