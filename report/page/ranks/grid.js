// Ranks against steps, coloured by the time at stake.

import { card, fill, h, legendKey } from "../base/dom.js";
import { duration } from "../base/format.js";
import { withCode } from "../base/notes.js";
import { columnAxis, drawing, fractionsUnder, keyedBox, shape } from "../base/plot.js";
import { remember } from "../base/route.js";
import { hideTooltip, showTooltip } from "../base/tooltip.js";
import { lateCause, lateStepLink } from "./lateness.js";

/** Of the full colour, so that the least lateness can still be told from none. */
const PALEST_CELL = 0.1;

/** @param {string} noun @param {[number, number]} ends */
function bundleName(noun, [first, last]) {
  return first === last ? `${noun} ${first}` : `${noun}s ${first}–${last}`;
}

/** @param {Page} page @param {LateGrid} grid @param {URLSearchParams} state */
export function lateGridCard(page, grid, state) {
  const { rows, columns, cells, full_ns } = grid;
  const byPlace = new Map(cells.map((cell) => [cell.row * columns.length + cell.column, cell]));
  const cellAt = (/** @type {number[]} */ [row, column]) => byPlace.get(row * columns.length + column);
  const cursor = shape("rect", { class: "cursor", width: 1, height: 1 });
  const svg = drawing(columns.length, rows.length, [...gridShapes(grid), cursor]);
  const facts = h("div", { class: "selection", "aria-live": "polite" });
  let place = linkedCell(grid, state);
  const show = () => {
    const cell = cellAt(place);
    cursor.setAttribute("y", String(place[0]));
    cursor.setAttribute("x", String(place[1]));
    const onTimeline = cell && h("a", { href: lateStepLink(cell.worst) }, "See it on the timeline");
    fill(facts, cellFacts(page, grid, place, cell), onTimeline);
  };
  const choose = (/** @type {number[]} */ wanted) => {
    place = [rows, columns].map(({ length }, axis) => Math.min(Math.max(wanted[axis], 0), length - 1));
    remember({ rank: rows[place[0]][0], step: columns[place[1]][0] });
    show();
  };
  const open = () => {
    const cell = cellAt(place);
    if (cell) location.hash = lateStepLink(cell.worst);
  };
  const keys = {
    ArrowLeft: () => choose([place[0], place[1] - 1]),
    ArrowRight: () => choose([place[0], place[1] + 1]),
    ArrowUp: () => choose([place[0] - 1, place[1]]),
    ArrowDown: () => choose([place[0] + 1, place[1]]),
    Home: () => choose([place[0], 0]),
    End: () => choose([place[0], columns.length]),
    Enter: open,
  };
  const box = keyedBox("Ranks by steps: the arrow keys choose a cell, and Enter opens it on the timeline", keys, svg);
  const under = (/** @type {MouseEvent} */ event) => {
    const [x, y] = fractionsUnder(svg, event);
    return [Math.floor(y * rows.length), Math.floor(x * columns.length)];
  };
  box.addEventListener("pointermove", (event) => {
    showTooltip(event, cellFacts(page, grid, under(event), cellAt(under(event))));
  });
  box.addEventListener("pointerleave", hideTooltip);
  box.addEventListener("click", (event) => choose(under(event)));
  box.addEventListener("dblclick", open);
  show();

  const names = rows.map((ends) => h("span", ends[0] === ends[1] ? "" : "faint", bundleName("rank", ends)));
  const style = { "--row": `${rows.length > 16 ? 14 : 24}px`, "--columns": String(columns.length) };
  const firsts = columns.map(([first]) => first);
  const axis = [h("small", "", "step"), columnAxis(firsts, columns.length)];
  const legend = [
    legendKey("var(--hot)", `${duration(full_ns)} or more at stake in a step`),
    legendKey("var(--sunken)", "not late"),
  ];
  return card(
    "Ranks by steps",
    h("div", "legend", legend),
    facts,
    h("div", { class: "late-grid", style }, h("div", "names", names), box, axis),
    h("p", "hint", withCode(grid.note)),
  );
}

/** @param {LateGrid} grid */
function gridShapes({ rows, columns, cells, full_ns }) {
  const late = cells.map(({ row, column, at_stake_ns }) => {
    const opacity = Math.min(Math.max(at_stake_ns / full_ns, PALEST_CELL), 1).toFixed(3);
    return shape("rect", { class: "late", x: column, y: row, width: 1, height: 1, "fill-opacity": opacity });
  });
  const across = rows.map((_, row) => `M0 ${row}H${columns.length}`);
  const down = columns.length <= 60 ? columns.map((_, column) => `M${column} 0V${rows.length}`) : [];
  return [...late, shape("path", { class: "rule", d: [...across, ...down].join("") })];
}

/** The row and column that the address names, and where it names none, those with the most at stake.
 * @param {LateGrid} grid @param {URLSearchParams} state */
function linkedCell({ rows, columns, cells, causes }, state) {
  const holding = (/** @type {[number, number][]} */ bundles, /** @type {number} */ number) =>
    bundles.findIndex(([first, last]) => first <= number && number <= last);
  const row = holding(rows, Number(state.get("rank") ?? causes[0]?.worst.rank));
  const column = holding(columns, Number(state.get("step") ?? NaN));
  const fitting = cells.filter((cell) => (row < 0 || cell.row === row) && (column < 0 || cell.column === column));
  const worst = fitting.reduce((most, cell) => (cell.at_stake_ns > most.at_stake_ns ? cell : most), fitting[0]);
  return worst ? [worst.row, worst.column] : [Math.max(row, 0), Math.max(column, 0)];
}

/** @param {Page} page @param {LateGrid} grid @param {number[]} place @param {LateGrid["cells"][0] | undefined} cell */
function cellFacts(page, { rows, columns }, [row, column], cell) {
  const name = h("b", "", `${bundleName("rank", rows[row])}, ${bundleName("step", columns[column])}`);
  if (!cell) return [name, h("span", "", "not late")];
  const { rank, step, last, late_ns } = cell.worst;
  const late = `${last ? "last" : "late"} by ${duration(late_ns)}`;
  if (rows[row][0] === rows[row][1] && columns[column][0] === columns[column][1]) {
    return [name, h("span", "", late), lateCause(page, cell.worst)];
  }
  return [
    name,
    h("span", "", `${duration(cell.at_stake_ns)} at stake in a step`),
    h("span", "", `worst: rank ${rank} in step ${step.number}, ${late}`),
    lateCause(page, cell.worst),
  ];
}
