// What to try next, each with links to its places.

import { card, h } from "../base/dom.js";
import { counted, duration, percent } from "../base/format.js";
import { siteLink } from "../base/links.js";
import { withCode } from "../base/notes.js";
import { link } from "../base/route.js";

/** @param {Page} page @param {Finding[]} findings @param {Lead[]} [leads] */
export function findingsCard(page, findings, leads = []) {
  const items = findings.map((finding, at) => findingItem(page, finding, leads[at]));
  const order = `by the share of ${leads.some((lead) => lead.phase) ? "a step" : "the run"} at stake`;
  return items.length > 0 && card("Findings", order, h("div", "findings", items));
}

/** @param {Page} page @param {Finding} finding @param {Lead} [lead] */
function findingItem(page, finding, lead) {
  const { title, evidence, advice, gain, share, at_stake_ns, place } = finding;
  const [from, to] = lead?.stretch_ns ?? [];
  const onTimeline =
    (lead?.search || lead?.stretch_ns) && link("timeline", { q: lead.search, from, to, gpu: lead.gpu });
  const href = siteLink(page, lead?.frame ?? null) ?? placeLink(finding);
  const [file, line] = page.places.sites[lead?.frame ?? -1]?.place ?? [-1, 0];
  const code = page.files[file]?.lines[line]?.trim();
  const scope = lead?.phase && (page.phases.length > 1 ? `phase ${lead.phase}` : "of a step");
  return h(
    "article",
    "finding",
    h("div", "stake", h("b", "", percent(share)), h("small", "", scope || duration(at_stake_ns))),
    h(
      "div",
      "places",
      h("h3", "", title),
      finding.other_kernels.length > 0 ? kernelsOf(page, finding) : place && h("a", { class: "where", href }, place),
      code && h("code", "", code),
      onTimeline && h("a", { href: onTimeline }, "See it on the timeline"),
      finding.rule === "rank_imbalance" && h("a", { href: link("ranks", { rank: finding.rank }) }, "See who waits"),
    ),
    h("div", "", h("p", "", withCode(evidence)), h("p", "advice", withCode(advice)), gain && h("p", "faint", gain)),
  );
}

/** @param {Finding} finding */
function placeLink(finding) {
  const { kernel, file, line, rank } = finding;
  if (kernel !== null) return link("kernel", finding.function === null ? { id: kernel, file, line } : { id: kernel });
  return rank === null ? null : link("ranks", { rank });
}

/** Each kernel leads to the line of its own finding. @param {Page} page @param {Finding} finding */
function kernelsOf(page, { rule, kernel: main, other_kernels }) {
  const byId = new Map(page.kernels.map((kernel) => [kernel.id, kernel]));
  const [first, ...others] = [main ?? "", ...other_kernels].map((id) => {
    const own = byId.get(id)?.findings.find((finding) => finding.rule === rule);
    return h(
      "a",
      { class: "where", href: own ? placeLink(own) : link("kernel", { id }) },
      own?.place ?? byId.get(id)?.name,
    );
  });
  return [first, h("details", "", h("summary", "", `and ${counted(others.length, "other kernel")}`), others)];
}
