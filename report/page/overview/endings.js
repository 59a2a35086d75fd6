// A sticky error with its suspects, and what the job was doing when a signal ended it.

import { card, h } from "../base/dom.js";
import { counted, duration } from "../base/format.js";
import { remark, withCode } from "../base/notes.js";
import { stackList } from "../base/stacks.js";

const OPEN_ROWS = 3;

/** The earliest is open, since one rank's failure often brings on the others'. @param {Page} page */
export function failureCards(page) {
  const [first, ...later] = page.failures.map((failure) =>
    h(
      "section",
      { class: "card failure", "aria-label": "CUDA error" },
      h("h2", "", failure.headline),
      h("p", "", failure.explanation),
      stackRow(page, `The call to ${failure.call}`, failure.stack, false),
      launchRows(page, failure.suspects, true),
      h("p", "", failure.caveat),
      failure.remarks.map(remark),
    ),
  );
  if (later.length > 0) first.append(h("details", "", h("summary", "", counted(later.length, "later failure")), later));
  return first ?? null;
}

/** @param {Page} page */
export function signalCard(page) {
  const { status } = page;
  if (!status) return null;
  const groups = status.groups.map(({ who, state, members }) => {
    const { label, unfinished, threads, remarks } = status.processes[members[0]];
    const thread = (/** @type {ThreadStatus} */ { id, name, call, stack }) =>
      stackRow(page, `Thread ${id} ${name}${call ? `, in ${call}` : ""}`, stack, false);
    return h(
      "details",
      "",
      h("summary", "", withCode(`${who} ${state}`)),
      members.length > 1 && threads.length > 0 && h("p", "", `This is ${label}.`),
      launchRows(page, unfinished, false),
      threads.map(thread),
      remarks.map(remark),
    );
  });
  const counts = status.communicators.map(({ id, text }) => h("p", "", `Communicator ${id ?? "(all)"}: ${text}`));
  return card(status.moment, "", h("div", "ending", h("p", "", withCode(status.headline)), counts, groups));
}

/** Launches of one kernel from one stack share the row of the oldest.
 * @param {Page} page @param {Unfinished[]} launches @param {boolean} opens */
function launchRows(page, launches, opens) {
  /** @type {Map<string, Unfinished[]>} */
  const alike = new Map();
  for (const launch of launches) {
    const key = JSON.stringify([launch.stream, launch.kernel, launch.stack]);
    alike.set(key, [...(alike.get(key) ?? []), launch]);
  }
  return [...alike.values()].map((own, at) => {
    const [{ kernel, stream, age_ns, stack }, times] = [own[0], own.length > 1 ? ` ×${own.length}` : ""];
    const words = ` on stream ${stream}, launched ${duration(age_ns)} before, not known to have finished`;
    return stackRow(page, [h("code", "", kernel), times, words], stack, opens && at < OPEN_ROWS);
  });
}

/** @param {Page} page @param {import("../base/dom.js").Children} title @param {number | null} stack @param {boolean} open */
function stackRow(page, title, stack, open) {
  const frames = stack === null ? h("p", "", "No stack was taken.") : stackList(page, stack);
  return h("details", { open }, h("summary", "", title), frames);
}
