// Everything about the chosen line.

import { h } from "../base/dom.js";
import { counted, percent, sum } from "../base/format.js";
import { stallBar, stallLegend } from "../base/stalls.js";
import { inlineNeighbours, placeKey, placeText, shareInterval, stallsAt, waitersOn, waitsOf } from "./lines.js";
import { placeButton } from "./source.js";

const LISTED_TIES = 5;

/** @param {import("./source.js").KernelScene} scene @param {Place} place */
export function lineFacts(scene, place) {
  const { profile, kernel } = scene;
  const spot = scene.spots.get(placeKey(place));
  const title = h("h3", { title: profile.files[place[0]].path }, placeText(profile, place));
  if (!spot) return [title, h("p", "faint", "No sample fell on this line.")];
  const [stalls, samples] = [stallsAt(spot), sum(spot.members, (line) => line.samples)];
  const [low, high] = shareInterval(kernel, spot.share).map((share) => `${(share * 100).toFixed(1)}%`);
  const unexplained = sum(spot.members, (line) => line.cause_not_found);
  return [
    title,
    samples > 0
      ? h(
          "p",
          "",
          h("b", "", percent(spot.share)),
          " of the kernel ",
          h("small", "", `${counted(samples, "sample")}, 95% interval ${low} to ${high}`),
        )
      : h("p", "faint", "No sample fell on this line, but other lines waited for it."),
    samples > 0 && stallBar(profile, stalls, spot.share),
    stallLegend(profile, stalls, spot.share),
    tieList(scene, "Waits for", waitsOf(kernel, spot)),
    unexplained >= 0.005 &&
      h("p", "faint", `For ${percent(unexplained)} of the kernel that waits here, no cause was found.`),
    tieList(scene, "Holds up", waitersOn(kernel, spot)),
    tieList(scene, "Inlined into", inlineNeighbours(spot, 1)),
    tieList(scene, "Inlines", inlineNeighbours(spot, -1)),
  ];
}

/** @param {import("./source.js").KernelScene} scene @param {string} title @param {import("./lines.js").Tie[]} ties */
function tieList(scene, title, ties) {
  const items = ties
    .slice(0, LISTED_TIES)
    .map(({ place, instruction, share }) =>
      h("li", "", placeButton(scene, place), h("small", "", instruction), h("b", "", share > 0 && percent(share))),
    );
  const rest = ties.length > LISTED_TIES && h("li", "faint", `and ${ties.length - LISTED_TIES} more`);
  return (
    ties.length > 0 &&
    h("div", { class: "ties", role: "group", "aria-label": title }, h("h4", "", title), h("ul", "", items, rest))
  );
}
