// The assembly or PTX beside the source.

import { tint } from "../base/colours.js";
import { card, h } from "../base/dom.js";
import { percent } from "../base/format.js";
import { withCode } from "../base/notes.js";
import { stallColour, stallWords } from "../base/stalls.js";
import { highlighted } from "./highlight.js";

/** @param {import("./source.js").KernelScene} scene */
export function listingCard({ page, code: { listing, spots }, select }) {
  const { title, hint, rows } = listing;
  const code = highlighted(
    rows.map(([, text]) => text),
    "PTX",
  );
  const hottest = Math.max(...rows.map(([, , , share]) => share), Number.MIN_VALUE);
  const elements = rows.map(([label, , [place], share, stall], at) =>
    h(
      "div",
      {
        class: "code-row",
        title: place && `${page.files[place[0]].label}:${place[1]}`,
        on: { click: () => place && select(place) },
      },
      h(
        "span",
        { class: "heat", style: { background: tint("var(--hot)", (0.75 * share) / hottest) } },
        share > 0 && percent(share),
      ),
      h(
        "span",
        "",
        stall && h("i", { class: "swatch", title: stallWords(page, stall), style: { background: stallColour(stall) } }),
      ),
      h("span", "number", label),
      h("code", "", code[at], stall && spots.length === 0 && h("span", "tag", stallWords(page, stall))),
    ),
  );
  const scroller = h("div", { class: "code-scroll listing", tabindex: 0 }, h("div", "code-rows", elements));

  /** Marks the rows of a line, or of none, and brings the hottest of them into view. @param {Place | null} chosen */
  function mark(chosen) {
    let best = -1;
    rows.forEach(([, , places, share], at) => {
      const belongs = places.some(([file, line]) => file === chosen?.[0] && line === chosen[1]);
      elements[at].classList.toggle("marked", belongs);
      if ((belongs || !chosen) && (best < 0 || share > rows[best][3])) best = at;
    });
    if (best >= 0) scroller.scrollTop = elements[best].offsetTop - scroller.clientHeight / 2;
  }
  return { element: card(title, null, hint && h("p", "hint", withCode(hint)), rows.length > 0 && scroller), mark };
}
