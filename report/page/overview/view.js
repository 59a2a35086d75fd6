// The first view: what was captured, where the time went and what to try.

import { card, h } from "../base/dom.js";
import { noteList } from "../base/notes.js";
import { link } from "../base/route.js";
import { topKernels } from "../kernels/table.js";
import { activityCard } from "./activity.js";
import { findingsCard } from "./findings.js";
import { totalsCards } from "./totals.js";
import { verdictPanel } from "./verdict.js";

/** @param {Profile} profile */
export function overviewView(profile) {
  const allKernels = h("a", { href: link("kernels") }, "All kernels");
  return [
    verdictPanel(profile),
    noteList(profile.notes),
    findingsCard(profile, profile.findings),
    activityCard(profile),
    profile.kernels.length > 0 && card("Top kernels", allKernels, topKernels(profile)),

    h("div", "pairs", totalsCards(profile)),
  ];
}
