// What bounds a step, or a run that has none, and the headline figures.

import { figure, h, legendKey } from "../base/dom.js";
import { count, counted, duration, percent, percentOrNone } from "../base/format.js";

const BOUND_COLOURS = { gpu: "var(--accent)", copies: "var(--copy)", launches: "var(--launch)", host: "var(--idle)" };

/** @param {Page} page @param {Phase} [phase] */
export function verdictPanel(page, phase) {
  const [{ summary, steady }, { verdict }] = [page, phase ?? page];
  const hasWork = summary.launches > 0 || page.transfers.length > 0;
  const head = verdict
    ? [h("h2", "", `${verdict.headline}.`), h("p", "", verdict.figures), ...verdictBar(verdict, Boolean(phase))]
    : [h("h2", "", hasWork ? "No verdict." : "No GPU work was timed."), h("p", "", "The notes say why.")];
  const facts = Object.entries({
    Floors: phase?.floors,
    Steps: steady.found,
    "Warm-up": steady.warm_up?.about,
    "Outside steps": steady.between?.about,
    Captured: summary.captured,
    Time: summary.time,
  }).map(([lead, text]) => text && h("span", "", h("b", "", `${lead}:`), ` ${text} `));
  return h(
    "section",
    { class: "card verdict", "aria-label": "Verdict" },
    h("div", "", head),
    phase ? stepFigures(phase) : hasWork && headlineFigures(page),
    h("p", "facts", facts),
  );
}

/** A phase's times are sums over its steps, so it shows shares. @param {Verdict} verdict @param {boolean} asShares */
function verdictBar(verdict, asShares) {
  const parts = verdict.parts.filter(({ time_ns }) => time_ns > 0);
  // Queueing behind work that was not recorded is on the GPU's side too.
  const colour = (/** @type {Verdict["parts"][0]} */ { bound, time_ns }) =>
    bound === "gpu" && time_ns !== verdict.kernels_ns ? "var(--mark)" : BOUND_COLOURS[bound];
  const bars = parts.map((part) => h("i", { style: { width: `${part.share * 100}%`, background: colour(part) } }));
  const keys = parts.map((part) =>
    legendKey(colour(part), part.label, h("b", "", asShares ? percent(part.share) : duration(part.time_ns))),
  );
  return [h("span", "stacked large", bars), h("div", "legend", keys)];
}

/** @param {Phase} phase */
function stepFigures({ step_ns, steps, launches_per_step, gpu_floor_ns, host_floor_ns }) {
  const floor = (/** @type {string} */ name, /** @type {number | null} */ ns, /** @type {string} */ fast) =>
    figure(name, duration(ns), ns === null ? "not known" : `if the ${fast} took no time`);
  return h(
    "dl",
    "figures",
    figure("Median step", duration(step_ns.median), `p99 ${duration(step_ns.p99)}, max ${duration(step_ns.max)}`),
    floor("GPU floor", gpu_floor_ns, "host"),
    floor("Host floor", host_floor_ns, "GPU"),
    figure("Steps", count(steps), `of ${counted(launches_per_step, "launch", "launches")}`),
  );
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
