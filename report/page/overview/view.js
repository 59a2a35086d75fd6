// The first view: what was captured, where the time went and what to try.

import { h } from "../base/dom.js";
import { noteList, remark } from "../base/notes.js";
import { topKernelsCard } from "../kernels/table.js";
import { activityCard } from "./activity.js";
import { failureCards, signalCard } from "./endings.js";
import { findingsCard } from "./findings.js";
import { memoryCards } from "./memory.js";
import { totalsCards } from "./totals.js";
import { verdictPanel } from "./verdict.js";

/** @param {Page} page */
export function overviewView(page) {
  return [
    failureCards(page),
    verdictPanel(page),
    page.filter && remark(page.filter.note),
    noteList(page.notes),
    signalCard(page),
    findingsCard(page, page.findings, page.places.findings),
    page.not_judged && remark(page.not_judged),
    activityCard(page),
    topKernelsCard(page),
    ...memoryCards(page),
    h("div", "pairs", totalsCards(page)),
  ];
}
