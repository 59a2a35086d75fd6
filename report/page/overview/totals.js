// The overview's smaller tables. One with nothing to show is left out.

import { card, h } from "../base/dom.js";
import { bytes, count, sum } from "../base/format.js";
import { link } from "../base/route.js";
import { frameText, siteOf } from "../base/stacks.js";
import { figureColumn, nameCell, shareColumn, table } from "../base/table.js";

/** @param {Profile} profile */
export function totalsCards(profile) {
  return [idleCard, callSitesCard, rangesCard, operatorsCard, transfersCard, waitsCard].map((make) => make(profile));
}

/**
 * Adds up rows that read the same, longest first.
 * @param {Profile} profile
 * @param {{ what: string, stack: number | null, time_ns: number }[]} rows
 */
function bySite(profile, rows) {
  /** @type {Map<string, { what: string, site: string, ns: number }>} */
  const totals = new Map();
  for (const { what, stack, time_ns } of rows) {
    const site = frameText(siteOf(profile, stack));
    const key = `${what}\0${site}`;
    totals.set(key, { what, site, ns: time_ns + (totals.get(key)?.ns ?? 0) });
  }
  return [...totals.values()].sort((a, b) => b.ns - a.ns);
}

/** @param {ReturnType<typeof bySite>} rows @param {string} title @param {string} timeTitle @param {string} [colour] */
function siteTable(rows, title, timeTitle, colour) {
  /** @type {import("../base/table.js").Column<typeof rows[0]>[]} */
  const columns = [
    {
      title,
      kind: "name",
      cell: ({ what, site }) => h("span", { title: site }, what, h(what ? "small" : "span", "", site)),
    },
    figureColumn(timeTitle, (row) => row.ns),
    shareColumn(
      (row) => row.ns,
      sum(rows, (row) => row.ns),
      colour,
    ),
  ];
  return table(columns, rows, { limit: 6 });
}

/** @param {string} mode */
function flameLink(mode) {
  return h("a", { href: link("flame", { mode }) }, "Flame graph");
}

/** @param {Profile} profile */
function idleCard(profile) {
  const rows = bySite(
    profile,
    profile.idle.map((row) => ({ ...row, what: row.cause, stack: row.outside ? null : row.stack })),
  );
  return (
    rows.length > 0 && card("Why the GPU was idle", flameLink("idle"), siteTable(rows, "Cause", "Idle", "var(--idle)"))
  );
}

/** @param {Profile} profile */
function callSitesCard(profile) {
  const work = profile.work.map((row) => ({ ...row, what: siteOf(profile, row.stack) ? "" : "no stack" }));
  if (work.every((row) => row.what)) return null;
  return card("Who launched the work", flameLink("gpu"), siteTable(bySite(profile, work), "Call site", "GPU time"));
}

/** @param {Profile} profile */
function waitsCard(profile) {
  const rows = bySite(
    profile,
    profile.waits.map((row) => ({ ...row, what: row.api })),
  );
  return (
    rows.length > 0 &&
    card("Where the host waited for the GPU", null, siteTable(rows, "Call", "Host time", "var(--launch)"))
  );
}

/** @param {Profile} profile */
function rangesCard({ ranges, range_totals: rows }) {
  /** @type {import("../base/table.js").Column<typeof rows[0]>[]} */
  const columns = [
    {
      title: "Range",
      kind: "name",
      cell: ({ range, depth }) =>
        h("span", { style: { "padding-left": `${Math.min(depth, 12)}em` } }, nameCell(ranges[range].name)),
    },
    figureColumn("Count", (row) => (row.host_ns === null ? null : row.count), count),
    figureColumn("Host time", (row) => row.host_ns),
    figureColumn("GPU time", (row) => row.time_ns),
  ];
  const tree = columns.map((column) => ({ ...column, value: undefined }));
  return rows.length > 0 && card("NVTX ranges", null, table(tree, rows, { limit: 6 }));
}

/** @param {Profile} profile */
function operatorsCard({ operators: rows }) {
  /** @type {import("../base/table.js").Column<typeof rows[0]>[]} */
  const columns = [
    { title: "Operator", kind: "name", cell: (row) => nameCell(row.name) },
    figureColumn("Operations", (row) => row.count, count),
    figureColumn("GPU time", (row) => row.time_ns),
  ];
  return rows.length > 0 && card("PyTorch operators", null, table(columns, rows, { limit: 6 }));
}

/** @param {Profile} profile */
function transfersCard({ transfers: rows }) {
  /** @type {import("../base/table.js").Column<typeof rows[0]>[]} */
  const columns = [
    { title: "Kind", kind: "name", cell: (row) => nameCell(row.kind) },
    figureColumn("Count", (row) => row.count, count),
    figureColumn("Size", (row) => row.bytes, bytes),
    figureColumn("GPU time", (row) => row.time_ns),
    figureColumn(
      "Rate",
      (row) => row.bytes_per_s,
      (rate) => bytes(rate) + (rate === null ? "" : "/s"),
    ),
  ];
  return rows.length > 0 && card("Copies", null, table(columns, rows));
}
