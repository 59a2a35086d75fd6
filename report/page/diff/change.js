// A time before and after.

import { figure, h, meter } from "../base/dom.js";
import { duration, percent } from "../base/format.js";
import { figureColumn } from "../base/table.js";

const TREND_COLOURS = { faster: "var(--accent)", no_change: "var(--faint)", slower: "var(--idle)" };

/** `+55%`, or `no change` within the noise. @param {Change} change @param {boolean} [asTime] */
function changeText({ label, rise_ns, trend }, asTime = false) {
  return asTime && trend !== "no_change" ? `${trend === "slower" ? "+" : "-"}${duration(Math.abs(rise_ns))}` : label;
}

/** @param {Change} change @param {boolean} [asTime] */
function noiseText({ noise, noise_ns }, asTime = false) {
  return `±${asTime || noise === null ? duration(noise_ns) : percent(noise)}`;
}

/** @param {string} name @param {Change} change @param {boolean} [regressed] @param {boolean} [asTime] */
export function changeFigure(name, change, regressed = false, asTime = false) {
  const detail = `${duration(change.old_ns)} → ${duration(change.new_ns)}, noise ${noiseText(change, asTime)}`;
  return figure(regressed ? `${name}: regression` : name, changeText(change, asTime), detail);
}

/** The old bar above the new. @param {Change} change @param {number} fullNs */
function pairedBars({ old_ns, new_ns, trend }, fullNs) {
  return h("span", "paired", meter(old_ns / fullNs, "var(--native)"), meter(new_ns / fullNs, TREND_COLOURS[trend]));
}

/**
 * @template Row
 * @param {Row[]} rows @param {(row: Row) => Change | null} changeOf @param {boolean} asTime
 * @returns {import("../base/table.js").Column<Row>[]}
 */
export function changeColumns(rows, changeOf, asTime) {
  const changes = rows.flatMap((row) => changeOf(row) ?? []);
  const fullNs = changes.reduce((most, { old_ns, new_ns }) => Math.max(most, old_ns, new_ns), 1);
  /** @template T @param {(change: Change) => T} of */
  const ifTimed = (of) => (/** @type {Row} */ row) => {
    const change = changeOf(row);
    return change && of(change);
  };
  return [
    figureColumn(
      "Old",
      ifTimed((change) => change.old_ns),
    ),
    figureColumn(
      "New",
      ifTimed((change) => change.new_ns),
    ),
    { title: "Old and new", kind: "text", cell: ifTimed((change) => pairedBars(change, fullNs)) },
    {
      title: "Change",
      value: ifTimed((change) => (asTime ? change.rise_ns : change.rise)),
      cell: ifTimed((change) => h("span", `badge ${change.trend}`, changeText(change, asTime))),
    },
    { title: "Noise", cell: ifTimed((change) => h("span", "faint", noiseText(change, asTime))) },
  ];
}
