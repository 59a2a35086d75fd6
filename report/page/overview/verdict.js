// What bounds the run, and the headline figures.

import { figure, h, legendKey } from "../base/dom.js";
import { count, counted, duration, percentOrNone } from "../base/format.js";

const BOUND_COLOURS = { gpu: "var(--accent)", copies: "var(--copy)", launches: "var(--launch)", host: "var(--idle)" };

/** @param {Page} page */
export function verdictPanel(page) {
  const { verdict, summary } = page;
  const hasWork = summary.launches > 0 || page.transfers.length > 0;
  const head = verdict
    ? [h("h2", "", `${verdict.headline}.`), h("p", "", verdict.figures), ...verdictBar(verdict)]
    : [h("h2", "", hasWork ? "No verdict." : "No GPU work was timed."), h("p", "", "The notes say why.")];
  const fact = (/** @type {string} */ lead, /** @type {string} */ text) => h("span", "", h("b", "", lead), ` ${text} `);
  return h(
    "section",
    { class: "card verdict", "aria-label": "Verdict" },
    h("div", "", head),
    hasWork && headlineFigures(page),
    h("p", "facts", fact("Captured:", summary.captured), fact("Time:", summary.time)),
  );
}

/** @param {Verdict} verdict */
function verdictBar(verdict) {
  const parts = verdict.parts.filter(({ time_ns }) => time_ns > 0);
  const bars = parts.map(({ bound, share }) =>
    h("i", { style: { width: `${share * 100}%`, background: BOUND_COLOURS[bound] } }),
  );
  const keys = parts.map(({ bound, label, time_ns }) =>
    legendKey(BOUND_COLOURS[bound], label, h("b", "", duration(time_ns))),
  );
  return [h("span", "stacked large", bars), h("div", "legend", keys)];
}

/** @param {Page} page */
function headlineFigures({ wall_ns, gpus, summary, sampling }) {
  const busy = duration(summary.busy_ns) + (gpus.length > 1 ? " in all" : "");
  return h(
    "dl",
    "figures",
    figure("Recorded", duration(wall_ns)),
    figure(gpus.length > 1 ? "Mean GPU busy" : "GPU busy", percentOrNone(summary.busy_share), busy),
    figure("Launches", count(summary.launches), counted(summary.kernels, "kernel")),
    figure("PC samples", count(sampling.samples)),
  );
}
