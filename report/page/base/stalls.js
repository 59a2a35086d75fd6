// Stall reasons as stacked bars.

import { h, legendKey } from "./dom.js";
import { percent } from "./format.js";

/** Related reasons have related colours. */
const STALL_COLOURS = new Map([
  ["long_scoreboard", "#f0883e"],
  ["lg_throttle", "#c9622b"],
  ["tex_throttle", "#e3b341"],
  ["drain", "#b08a5a"],
  ["short_scoreboard", "#b68cf2"],
  ["mio_throttle", "#8759d6"],
  ["barrier", "#ec5f7d"],
  ["membar", "#c0415f"],
  ["warpgroup_arrive", "#f29bb4"],
  ["wait", "#62a8f0"],
  ["math_pipe_throttle", "#3474d4"],
  ["gmma", "#35b8cf"],
  ["selected", "#2fae7c"],
  ["not_selected", "#8bd3ae"],
  ["no_instructions", "#a9b2bf"],
  ["imc_miss", "#c7b98f"],
]);

/** @param {string} reason */
export function stallColour(reason) {
  return STALL_COLOURS.get(reason) ?? "#7f8a99";
}

/** @param {Page} page @param {string} reason */
export function stallWords({ stall_words }, reason) {
  return Object.hasOwn(stall_words, reason) ? stall_words[reason] : reason;
}

/** @param {Kernel} kernel @returns {Stalls} */
export function kernelStalls({ stall_shares }) {
  return stall_shares.map(({ reason, share }) => [reason, share.value, share.value]);
}

/** @param {Page} page @param {Stalls} stalls @param {number} [full] The width that fills the bar. */
export function stallBar(page, stalls, full = 1) {
  const words = stalls.map(([reason, , share]) => `${stallWords(page, reason)} (${reason}) ${percent(share)}`);
  const parts = stalls.map(([reason, width], at) =>
    h("i", { title: words[at], style: { width: `${(width / full) * 100}%`, background: stallColour(reason) } }),
  );
  return h("span", { class: "stacked", role: "img", "aria-label": words.join(", ") || "no samples" }, parts);
}

/** @param {Page} page @param {Stalls} stalls */
export function stallLegend(page, stalls) {
  const keys = stalls
    .filter(([, , share]) => share >= 0.005)
    .map(([reason, , share]) =>
      legendKey(
        stallColour(reason),
        h("span", { title: reason }, stallWords(page, reason)),
        h("b", "", percent(share)),
      ),
    );
  return h("div", "legend", keys);
}
