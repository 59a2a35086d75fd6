// What to try next, each with a link to its place.

import { card, h } from "../base/dom.js";
import { duration, percent } from "../base/format.js";
import { withCode } from "../base/notes.js";
import { kernelLink, link } from "../base/route.js";

/** @param {Profile} profile @param {Finding[]} findings */
export function findingsCard(profile, findings) {
  const items = findings.map((finding) => findingItem(profile, finding));
  return items.length > 0 && card("Findings", "by the share of the run at stake", h("div", "findings", items));
}

/** @param {Profile} profile @param {Finding} finding */
function findingItem(profile, { title, evidence, advice, share, time_ns, where, kernel, place, rank }) {
  const elsewhere = rank === null ? link("timeline") : link("ranks");
  const href = kernel === null ? elsewhere : kernelLink(profile, profile.kernels[kernel], place);
  return h(
    "article",
    "finding",
    h("div", "stake", h("b", "", percent(share)), h("small", "", duration(time_ns))),
    h("div", "", h("h3", "", title), where && h("a", { class: "where", href, title: where }, where)),
    h("div", "", h("p", "", withCode(evidence)), h("p", "advice", withCode(advice))),
  );
}
