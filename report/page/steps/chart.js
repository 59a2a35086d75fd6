// Step times over the run. Each bar leads to its longest step on the timeline.

import { card, fill, h, legendKey } from "../base/dom.js";
import { duration, instant } from "../base/format.js";
import { stepLink } from "../base/links.js";
import { withCode } from "../base/notes.js";
import { columnAxis, drawing, fractionsUnder, keyedBox, shape } from "../base/plot.js";
import { hideTooltip, showTooltip } from "../base/tooltip.js";
import { ticks } from "../timeline/viewport.js";

/** Fewer bars would be slabs. */
const LEAST_COLUMNS = 8;
/** Of the phase's median. Warm-up and the slowest steps may be a thousand times that, and would flatten the rest. */
const HIGHEST_BAR = 4;
const BAR_KINDS = { own: "steady", slow: "slow", other: "other phases", apart: "warm-up, or unlike the rest" };

/** @param {Page} page @param {import("./phases.js").ChosenPhase} chosen */
export function stepTimesCard(page, { at, phase, pictures, chart }) {
  const { bars } = chart;
  const isSame = (/** @type {StepPlace} */ a, /** @type {StepPlace} */ b) =>
    a.gpu === b.gpu && a.start_ns === b.start_ns;
  /** @param {StepBar} bar @returns {keyof typeof BAR_KINDS} */
  const kindOf = (bar) => {
    if (bar.phase !== at) return bar.phase === null ? "apart" : "other";
    return pictures.slow_steps.some(({ step }) => isSame(step, bar.longest)) ? "slow" : "own";
  };
  const tallestNs = Math.max(...bars.map((bar) => (bar.phase === null ? 0 : bar.longest.duration_ns)));
  const topNs = Math.max(1.2 * Math.min(tallestNs, HIGHEST_BAR * phase.step_ns.median), 1);
  const columns = Math.max(chart.columns.length, LEAST_COLUMNS);
  // The shorter stand in front, so that none is hidden.
  const drawn = bars.toSorted((a, b) => b.longest.duration_ns - a.longest.duration_ns);
  const cursor = shape("rect", { class: "cursor", width: 1, height: 1 });
  const { stepNs, times } = ticks(0, topNs, 4);
  const lines = times.map((ns) => shape("path", { class: "rule", d: `M0 ${1 - ns / topNs}H${columns}` }));
  const svg = drawing(columns, 1, [...lines, cursor, ...drawn.map((bar) => barShape(bar, kindOf(bar), topNs))]);

  const facts = h("div", { class: "selection", "aria-live": "polite" });
  const isTypical = (/** @type {StepBar} */ bar) => bar.phase === at && bar.last_step >= pictures.typical.number;
  let position = Math.max(bars.findIndex(isTypical), 0);
  const choose = (/** @type {number} */ wanted) => {
    position = Math.min(Math.max(wanted, 0), bars.length - 1);
    cursor.setAttribute("x", String(bars[position].column));
    fill(facts, barFacts(page, bars[position]));
  };
  const keys = {
    ArrowLeft: () => choose(position - 1),
    ArrowRight: () => choose(position + 1),
    Home: () => choose(0),
    End: () => choose(bars.length),
    Enter: () => (location.hash = stepLink(bars[position].longest)),
  };
  const box = keyedBox("Step times: the arrow keys choose a bar, and Enter opens it on the timeline", keys, svg);
  const under = (/** @type {MouseEvent} */ event) => {
    const [x, y] = fractionsUnder(svg, event);
    const own = drawn.filter((bar) => bar.column === Math.floor(x * columns));
    return own.findLast((bar) => bar.longest.duration_ns >= (1 - y) * topNs) ?? own.at(0);
  };
  box.addEventListener("pointermove", (event) => {
    const bar = under(event);
    if (bar) showTooltip(event, barFacts(page, bar));
    else hideTooltip();
  });
  box.addEventListener("pointerleave", hideTooltip);
  box.addEventListener("click", (event) => {
    const bar = under(event);
    if (bar) location.hash = stepLink(bar.longest);
  });
  // A click focuses too, and must not move the chart from under the pointer.
  box.addEventListener("focus", () => box.matches(":focus-visible") && choose(position));
  box.addEventListener("blur", () => fill(facts));

  const scale = times.map((ns) => h("span", { style: { bottom: `${(ns / topNs) * 100}%` } }, instant(ns, stepNs)));
  const present = new Set(/** @type {string[]} */ (bars.map(kindOf)));
  const legend = Object.entries(BAR_KINDS).map(
    ([kind, words]) => present.has(kind) && legendKey(`var(--bar-${kind})`, words),
  );
  const isCut = bars.some((bar) => bar.longest.duration_ns > topNs);
  const hint = [chart.note, isCut && "A broken bar is longer than it is drawn."].filter(Boolean).join(" ");
  return card(
    "Step times",
    "a bar opens the timeline",
    h("div", "step-chart", h("div", "scale", scale), box, h("small", "", "step"), columnAxis(chart.columns, columns)),
    h("div", "legend", legend),
    h("p", "hint", withCode(hint)),
    facts,
  );
}

/** @param {StepBar} bar @param {string} kind @param {number} topNs */
function barShape({ column, median_ns, longest, is_whole }, kind, topNs) {
  const part = (/** @type {string} */ name, /** @type {number} */ ns) => {
    const height = Math.min(Math.max(ns / topNs, 0.01), 1);
    return shape("rect", { class: name, x: column + 0.1, width: 0.8, y: 1 - height, height });
  };
  const isBundle = longest.duration_ns > median_ns;
  const gap = { class: "break", x: column, width: 1, y: 0.05, height: 0.025 };
  return shape("g", { class: `bar ${kind}${is_whole ? "" : " unended"}` }, [
    isBundle && part("longest", longest.duration_ns),
    part(isBundle ? "median" : "alone", median_ns),
    longest.duration_ns > topNs && shape("rect", gap),
  ]);
}

/** @param {Page} page @param {StepBar} bar */
function barFacts({ phases, gpus }, { phase, first_step, last_step, is_whole, median_ns, longest }) {
  const isOne = first_step === last_step;
  const where = gpus.length > 1 ? ` on ${gpus[longest.gpu].label}` : "";
  const isBundle = !isOne || longest.duration_ns > median_ns;
  const steps = isOne ? `step ${first_step}` : `steps ${first_step} to ${last_step}`;
  return [
    h("b", "", `${steps}: ${isBundle ? "median " : ""}${duration(median_ns)}`),
    isBundle && h("span", "", `longest ${duration(longest.duration_ns)}, step ${longest.number}${where}`),
    phase === null
      ? h("small", "", BAR_KINDS.apart)
      : phases.length > 1 && h("small", "", `phase ${phases[phase].number}`),
    !is_whole && h("small", "", "no step follows, so this ends with its last kernel"),
  ];
}
