// A time before and after.

import { h, meter } from "../base/dom.js";
import { duration, percent } from "../base/format.js";
import { figureColumn } from "../base/table.js";

const TREND_COLOURS = { faster: "var(--accent)", no_change: "var(--faint)", slower: "var(--idle)" };

/** `+55%`, or `no change` within the noise. @param {Change} change @param {boolean} [asTime] */
export function changeText({ old_ns, new_ns, rise, trend }, asTime = false) {
  const size = asTime || rise === null ? duration(Math.abs(new_ns - old_ns)) : percent(Math.abs(rise));
  return trend === "no_change" ? "no change" : `${trend === "slower" ? "+" : "−"}${size}`;
}

/** @param {Change} change @param {boolean} [asTime] */
export function changeBadge(change, asTime) {
  return h(
    "span",
    { class: `badge ${change.trend}`, title: `noise ±${duration(change.noise_ns)}` },
    changeText(change, asTime),
  );
}

/** The old bar above the new. @param {Change} change @param {number} fullNs */
export function pairedBars({ old_ns, new_ns, trend }, fullNs) {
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
      value: ifTimed((change) => (asTime ? change.new_ns - change.old_ns : change.rise)),
      cell: ifTimed((change) => changeBadge(change, asTime)),
    },
  ];
}
