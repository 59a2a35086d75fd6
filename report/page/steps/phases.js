// The choice among a run's phases.

import { h } from "../base/dom.js";
import { counted, duration } from "../base/format.js";
import { link } from "../base/route.js";

/** @typedef {{ at: number, phase: Phase, pictures: PhasePictures, chart: StepChart }} ChosenPhase */

/** The main one unless `number` names another. @param {Page} page @param {string | null} number @returns {ChosenPhase | null} */
export function chosenPhase({ phases, steps }, number) {
  if (!steps) return null;
  const named = phases.findIndex((phase) => String(phase.number) === number);
  const at = named >= 0 ? named : phases.findIndex((phase) => phase.main);
  return { at, phase: phases[at], pictures: steps.phases[at], chart: steps.chart };
}

/** @param {Phase[]} phases @param {Phase} chosen */
export function phaseTabs(phases, chosen) {
  const tab = (/** @type {Phase} */ phase) =>
    h(
      "a",
      { href: link("overview", { phase: phase.number }), "aria-current": phase === chosen },
      h("b", "", `Phase ${phase.number}`),
      h("span", "", ` ${counted(phase.steps, "step")} of ${duration(phase.step_ns.median)}`),
      h("small", "", ` ${phase.verdict.headline}, ${counted(phase.launches_per_step, "launch", "launches")} a step`),
    );
  return phases.length > 1 && h("div", { class: "phases", role: "group", "aria-label": "Phases" }, phases.map(tab));
}
