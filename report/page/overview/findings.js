// What to try next, each with a link to its place.

import { card, h } from "../base/dom.js";
import { withCode } from "../base/notes.js";
import { kernelLink } from "../base/route.js";
import { frameText, siteOf } from "../base/stacks.js";
import { placeText } from "../kernels/lines.js";

const OPEN_FINDINGS = 4;

/** @param {Profile} profile @param {Finding[]} findings */
export function findingsCard(profile, findings) {
  if (findings.length === 0) return null;
  const items = findings.map((finding) => findingItem(profile, finding));
  const rest = items.splice(OPEN_FINDINGS);
  const folded = rest.length > 0 && h("details", "", h("summary", "", `${rest.length} more`), rest);
  return card("Findings", null, h("div", "findings", items, folded));
}

/** @param {Profile} profile @param {Finding} finding */
function findingItem(profile, { title, evidence, advice, stake, kernel: position, place, stack }) {
  const kernel = position === null ? null : profile.kernels[position];
  const site = siteOf(profile, stack);
  return h(
    "article",
    "finding",
    h("div", "finding-head", h("h3", "", title), stake && h("span", "badge", stake)),
    kernel &&
      h(
        "a",
        { class: "where", href: kernelLink(profile, kernel, place) },
        kernel.name,
        place && ` · ${placeText(profile, place)}`,
      ),
    site && h("span", "where", frameText(site)),
    h("p", "", withCode(evidence)),
    h("p", "advice", withCode(advice)),
  );
}
