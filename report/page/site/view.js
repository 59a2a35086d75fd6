// One line of host code: its text, and the GPU work, waits and idle time that it stands for.

import { card, figure, h } from "../base/dom.js";
import { count, duration, percent } from "../base/format.js";
import { remark } from "../base/notes.js";
import { link } from "../base/route.js";
import { stackList } from "../base/stacks.js";
import { figureColumn, nameCell, table } from "../base/table.js";
import { highlighted } from "../kernels/highlight.js";
import { findingsCard } from "../overview/findings.js";

const SITE_CONTEXT = 10;

/** @param {Page} page @param {URLSearchParams} state */
export function siteView(page, state) {
  const { places, stacks } = page;
  const frame = stacks.frames.findIndex(({ label }, at) => places.sites[at] && label === state.get("at"));
  const site = places.sites[frame];
  if (!site) return h("p", "empty", "This profile has no such line of host code.");
  const [{ label, origin }, work] = [stacks.frames[frame], page.call_sites[places.call_sites.indexOf(frame)]];
  const leads = page.steps?.phases.flatMap((phase) => phase.findings) ?? places.findings;
  const findings = page.steps ? page.phases.flatMap((phase) => phase.findings) : page.findings;
  const found = [...findings.keys()].filter((at) => leads[at].frame === frame);
  const links = [
    h("a", { href: link("timeline", { q: label }) }, "On the timeline"),
    " · ",
    h("a", { href: link("flame", { q: label, mode: work ? "gpu" : "idle" }) }, "In the flame graph"),
  ];
  const head = h(
    "section",
    "card kernel-head",
    h("div", "names", h("h2", "", label), h("code", "", origin), h("small", "", links)),
    work &&
      h(
        "dl",
        "figures",
        figure("GPU time", duration(work.gpu_time_ns), work.share ? `${percent(work.share)} of all GPU work` : ""),
        figure("Launches", count(work.launches)),
        figure("Copies", count(work.transfers)),
      ),
  );
  return [
    head,
    site.place ? hostSource(page, site.place) : remark(page.no_line_note),
    findingsCard(
      page,
      found.map((at) => findings[at]),
      found.map((at) => leads[at]),
    ),
    h(
      "div",
      "pairs",
      work && launchedCard(work),
      siteTimesCard(page, frame, site),
      site.stack !== null && card("Its heaviest stack", null, stackList(page, site.stack)),
    ),
  ];
}

/** @param {Page} page @param {Place} place */
function hostSource(page, [file, line]) {
  const { path, note, lines } = page.files[file];
  const numbers = Object.keys(lines)
    .map(Number)
    .filter((number) => Math.abs(number - line) <= SITE_CONTEXT);
  const code = highlighted(
    numbers.map((number) => lines[number] ?? ""),
    path,
  );
  const rows = numbers.map((number, at) =>
    h(
      "div",
      { class: "code-row", "aria-current": number === line },
      h("span", "number", String(number)),
      h("code", "", code[at]),
    ),
  );
  const text = rows.length > 0 && h("div", "code-scroll", h("div", "code-rows", rows));
  return card("Source", null, h("div", "source host", note && remark(note), text));
}

/** @param {CallSite} work */
function launchedCard({ kernels }) {
  /** @type {import("../base/table.js").Column<typeof kernels[0]>[]} */
  const columns = [
    { title: "Kernel", kind: "name", cell: ({ id, name }) => nameCell(name, link("kernel", { id })) },
    figureColumn("Launches", (row) => row.launches, count),
    figureColumn("GPU time", (row) => row.gpu_time_ns),
  ];
  return kernels.length > 0 && card("Launched here", null, table("kernels", columns, kernels));
}

/** @param {Page} page @param {number} frame @param {Site} site */
function siteTimesCard({ waiting_lines, places }, frame, { idle }) {
  const waits = waiting_lines.filter((_, at) => places.waiting_lines[at] === frame);
  const rows = [
    ...idle.map(([cause, ns]) => ({ what: `GPU idle: ${cause}`, ns })),
    ...waits.map(({ api, host_ns }) => ({ what: `host in ${api}`, ns: host_ns })),
  ];
  /** @type {import("../base/table.js").Column<typeof rows[0]>[]} */
  const columns = [{ title: "What", kind: "name", cell: (row) => row.what }, figureColumn("Time", (row) => row.ns)];
  return rows.length > 0 && card("Waiting here", null, table("waits", columns, rows));
}
