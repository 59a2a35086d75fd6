// Everything about the chosen line.

import { h } from "../base/dom.js";
import { counted, percent } from "../base/format.js";
import { stallBar, stallLegend } from "../base/stalls.js";
import { spotButton } from "./source.js";

const LISTED_TIES = 5;

/** @param {import("./source.js").KernelScene} scene @param {Place} place */
export function lineFacts(scene, place) {
  const [{ page }, spot] = [scene, scene.spotAt(place)];
  const { path, label } = page.files[place[0]];
  const title = h("h3", { title: path }, spot?.label ?? `${label}:${place[1]}`);
  if (!spot) return [title, h("p", "faint", "No sample fell on this line.")];
  const { samples, share, stalls, unexplained } = spot;
  const [low, high] = [share.low, share.high].map((bound) => `${(bound * 100).toFixed(1)}%`);
  return [
    title,
    samples > 0
      ? h(
          "p",
          "",
          h("b", "", percent(share.value)),
          " of the kernel ",
          h("small", "", `${counted(samples, "sample")}, 95% interval ${low} to ${high}`),
        )
      : h("p", "faint", "No sample fell on this line, but other lines waited for it."),
    samples > 0 && stallBar(page, stalls, share.value),
    stallLegend(page, stalls),
    tieList(scene, "Waits for", spot.waits_for),
    unexplained >= 0.005 &&
      h("p", "faint", `For ${percent(unexplained)} of the kernel that waits here, no cause was found.`),
    tieList(scene, "Holds up", spot.holds_up),
    tieList(scene, "Inlined into", spot.inlined_into),
    tieList(scene, "Inlines", spot.inlines),
  ];
}

/** @param {import("./source.js").KernelScene} scene @param {string} title @param {Tie[]} ties */
function tieList(scene, title, ties) {
  const items = ties
    .slice(0, LISTED_TIES)
    .map(({ spot, instruction, share }) =>
      h("li", "", spotButton(scene, spot), h("small", "", instruction), h("b", "", share > 0 && percent(share))),
    );
  const rest = ties.length > LISTED_TIES && h("li", "faint", `and ${ties.length - LISTED_TIES} more`);
  return (
    ties.length > 0 &&
    h("div", { class: "ties", role: "group", "aria-label": title }, h("h4", "", title), h("ul", "", items, rest))
  );
}
