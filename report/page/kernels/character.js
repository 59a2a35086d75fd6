// What kind of kernel it is, and which lines to change.

import { card, h } from "../base/dom.js";
import { percent } from "../base/format.js";
import { link } from "../base/route.js";

/** @param {Kernel} kernel */
export function characterCard({ character }) {
  const facts = (character?.facts ?? []).map(({ label, text }) => h("li", "", h("b", "", label), h("span", "", text)));
  return facts.length > 0 && card("Kind of kernel", "", h("ul", "character", facts));
}

/** @param {Kernel} kernel */
export function blamedLinesCard({ id, hot_lines, causes_known }) {
  const row = (/** @type {BlamedLine} */ { file, line, label, share, estimated, ...rest }) =>
    h(
      "li",
      "",
      h("b", "", (estimated ? "~" : "") + percent(share.value)),
      h(
        "span",
        "",
        h("a", { href: link("kernel", { id, file, line }) }, label),
        rest.header && h("small", "", `↳ ${rest.header.place}`),
        rest.explanation && h("small", "", rest.explanation),
        rest.indistinct_from.length > 0 &&
          h("small", "", `the samples do not tell it from ${rest.indistinct_from.join(", ")}`),
      ),
    );
  const notable = hot_lines.filter(({ share }, rank) => rank === 0 || share.value >= 0.02);
  const rows = h("ul", "character blamed", notable.map(row));
  return causes_known && notable.length > 0 && card("Lines", "by the samples that each causes; ~ is an estimate", rows);
}
