// A table that sorts, and shows long lists a part at a time. The address holds both, so Back restores them.

import { button, fill, h, meter } from "./dom.js";
import { count, duration, percent } from "./format.js";
import { currentRoute, remember } from "./route.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => import("./dom.js").Children} cell
 * @property {(row: Row) => number | string | null} [value] Makes it sortable. Null sorts last.
 * @property {"name" | "figure" | "text"} [kind] A name takes the spare room. The default is a figure.
 */
/** @typedef {{ by: string | null, reversed: boolean }} Order Figures fall and text rises, unless reversed. */

const MORE_ROWS = 200;

/**
 * @template Row
 * @param {string} name Tells it from the view's other tables in the address. The main one has none.
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {{ limit?: number, by?: string }} [usual]
 */
export function table(name, columns, rows, usual = {}) {
  const [sortKey, reversedKey, rowsKey] = ["sort", "reversed", "rows"].map((key) => (name ? `${name}.${key}` : key));
  const { state } = currentRoute();
  /** @type {Order} */
  let order = { by: state.get(sortKey) ?? usual.by ?? null, reversed: state.has(reversedKey) };
  let limit = Math.max(Number(state.get(rowsKey)) || 0, usual.limit ?? 8);
  const [body, more] = [h("tbody"), h("div", "more")];
  const heads = columns.map((column) => {
    const sort = () => {
      order = { by: column.title, reversed: order.by === column.title && !order.reversed };
      remember({ [sortKey]: order.by, [reversedKey]: order.reversed ? 1 : null });
      show();
    };
    return h(
      "th",
      { class: column.kind ?? "figure", scope: "col" },
      column.value ? button(column.title, sort) : column.title,
    );
  });
  const showMore = () => {
    limit += MORE_ROWS;
    remember({ [rowsKey]: limit });
    show();
  };
  function show() {
    columns.forEach(({ title, kind = "figure" }, at) => {
      const direction = (kind === "figure") === order.reversed ? "ascending" : "descending";
      heads[at].ariaSort = title === order.by ? direction : null;
    });
    const shown = inOrder(rows, columns, order).slice(0, limit);
    const cells = (/** @type {Row} */ row) => columns.map(({ kind, cell }) => h("td", kind ?? "figure", cell(row)));
    fill(
      body,
      shown.map((row) => h("tr", "", cells(row))),
    );
    const left = rows.length - shown.length;
    fill(more, left > 0 && button(`Show ${left > MORE_ROWS ? `${MORE_ROWS} of ` : ""}${count(left)} more`, showMore));
  }
  show();
  return h("div", "table", h("table", "", h("thead", "", h("tr", "", heads)), body), more);
}

/** @template Row @param {Row[]} rows @param {Column<Row>[]} columns @param {Order} order */
function inOrder(rows, columns, { by, reversed }) {
  const value = columns.find((column) => column.title === by)?.value;
  if (!value) return rows;
  return rows.toSorted((one, other) => {
    const [a, b] = [value(one), value(other)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return (typeof a === "string" ? a.localeCompare(String(b)) : Number(b) - a) * (reversed ? -1 : 1);
  });
}

/**
 * @template Row
 * @param {string} title @param {(row: Row) => number | null} value @param {(value: number | null) => string} [format]
 * @returns {Column<Row>}
 */
export function figureColumn(title, value, format = duration) {
  return { title, value, cell: (row) => format(value(row)) };
}

/** @template Row @param {(row: Row) => number | null} share @param {string} [colour] @returns {Column<Row>} */
export function shareColumn(share, colour, title = "Share") {
  const cell = (/** @type {Row} */ row) => {
    const fraction = share(row);
    return fraction !== null && h("span", "share", meter(fraction, colour), percent(fraction));
  };
  return { title, cell };
}

/**
 * A name wraps and is never cut, since generated names may differ anywhere.
 * @param {string} text @param {string | null} [href]
 */
export function nameCell(text, href) {
  return h(href ? "a" : "span", { href }, text);
}
