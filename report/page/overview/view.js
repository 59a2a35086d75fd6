// The first view: what was captured, where a step or else the run goes, and what to try.

import { h } from "../base/dom.js";
import { noteList, remark } from "../base/notes.js";
import { stepKernelsCard, topKernelsCard } from "../kernels/table.js";
import { communicationCard } from "../ranks/communication.js";
import { stepTimesCard } from "../steps/chart.js";
import { chosenPhase, phaseTabs } from "../steps/phases.js";
import { slowStepsCard } from "../steps/slow.js";
import { typicalStepCard } from "../steps/typical.js";
import { activityCard } from "./activity.js";
import { failureCards, signalCard } from "./endings.js";
import { findingsCard } from "./findings.js";
import { memoryCards } from "./memory.js";
import { operatorCards } from "./operators.js";
import { rangesCard, totalsCards } from "./totals.js";
import { verdictPanel } from "./verdict.js";

/** So that the step is on the first screen. */
const OPEN_NOTES_ABOVE_A_STEP = 2;

/** @param {Page} page @param {URLSearchParams} state @param {AbortSignal} signal */
export function overviewView(page, state, signal) {
  const chosen = chosenPhase(page, state.get("phase"));
  const [failedAllocations, ...memory] = memoryCards(page);
  return [
    failureCards(page),
    chosen && phaseTabs(page.phases, chosen.phase),
    verdictPanel(page, chosen?.phase),
    page.filter && remark(page.filter.note),
    noteList(page.notes, chosen ? OPEN_NOTES_ABOVE_A_STEP : undefined),
    signalCard(page),
    failedAllocations,
    chosen && h("div", "step-row", typicalStepCard(page, chosen, signal), stepTimesCard(page, chosen)),
    findingsCard(page, (chosen?.phase ?? page).findings, (chosen?.pictures ?? page.places).findings),
    page.not_judged && remark(page.not_judged),
    chosen && stepKernelsCard(page, chosen.phase),
    chosen && slowStepsCard(page, chosen),
    chosen && h("h2", "divider", "The whole run"),
    activityCard(page),
    (!page.steps || page.steps.has_much_work_apart || page.filter) && topKernelsCard(page),
    communicationCard(page, 3),
    ...operatorCards(page),
    ...memory,
    rangesCard(page),
    h("div", "pairs", totalsCards(page)),
  ];
}
