// What bounds the run, and the headline figures.

import { figure, h, legendKey } from "../base/dom.js";
import { count, counted, duration, percent, sum } from "../base/format.js";

/** @param {Profile} profile */
export function verdictPanel(profile) {
  const { verdict, summary } = profile;
  const [headline, ...facts] = verdict ? summary : [{ lead: "No GPU work was timed.", text: "" }, ...summary];
  return h(
    "section",
    { class: "card verdict", "aria-label": "Verdict" },
    h("div", "", h("h2", "", headline.lead), h("p", "", headline.text), verdict && verdictBar(verdict)),
    verdict && headlineFigures(profile),
    h(
      "p",
      "facts",
      facts.map(({ lead, text }) => h("span", "", h("b", "", lead), ` ${text} `)),
    ),
  );
}

/** @param {Verdict} verdict */
function verdictBar(verdict) {
  const parts = [
    { name: "kernels", ns: verdict.kernels_ns, colour: "var(--accent)" },
    { name: "copies", ns: verdict.copies_ns, colour: "var(--copy)" },
    { name: "launch overhead", ns: verdict.launches_ns, colour: "var(--launch)" },
    { name: "waiting for the host", ns: verdict.host_ns, colour: "var(--idle)" },
  ].filter(({ ns }) => ns > 0);
  const width = (/** @type {number} */ ns) => `${(ns / verdict.working_ns) * 100}%`;
  return [
    h(
      "span",
      "stacked large",
      parts.map(({ ns, colour }) => h("i", { style: { width: width(ns), background: colour } })),
    ),
    h(
      "div",
      "legend",
      parts.map(({ name, ns, colour }) => legendKey(colour, name, h("b", "", duration(ns)))),
    ),
  ];
}

/** @param {Profile} profile */
function headlineFigures({ wall_ns, gpus, kernels }) {
  const [busyNs, watchedNs] = [sum(gpus, (gpu) => gpu.busy_ns), sum(gpus, (gpu) => gpu.watched_ns)];
  const sampled = kernels.some((kernel) => kernel.samples !== null);
  return h(
    "dl",
    "figures",
    figure("Recorded", duration(wall_ns)),
    figure(gpus.length > 1 ? "Mean GPU busy" : "GPU busy", percent(busyNs / watchedNs), duration(busyNs / gpus.length)),
    figure("Launches", count(sum(kernels, (kernel) => kernel.launches)), counted(kernels.length, "kernel")),
    figure("PC samples", count(sampled ? sum(kernels, (kernel) => kernel.samples) : null)),
  );
}
