// A table that sorts, and shows long lists a part at a time.

import { button, fill, h, meter } from "./dom.js";
import { count, duration, percent } from "./format.js";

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
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {{ limit?: number, order?: Order, sorted?: (order: Order) => void }} [options]
 */
export function table(columns, rows, { limit = 8, order = { by: null, reversed: false }, sorted } = {}) {
  const [body, more] = [h("tbody"), h("div", "more")];
  const heads = columns.map((column) => {
    const sort = () => {
      order = { by: column.title, reversed: order.by === column.title && !order.reversed };
      sorted?.(order);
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

/**
 * @template Row
 * @param {(row: Row) => number | null} value @param {number} whole @param {string} [colour]
 * @returns {Column<Row>}
 */
export function shareColumn(value, whole, colour) {
  const cell = (/** @type {Row} */ row) => {
    const part = value(row);
    return part !== null && whole > 0 && h("span", "share", meter(part / whole, colour), percent(part / whole));
  };
  return { title: "Share", cell };
}

/** A long name loses its middle, since generated names differ at their ends. @param {string} text @param {string} [href] */
export function nameCell(text, href) {
  const letters = [...text.replace(/\s/g, " ")];
  const tail = letters.length > 48 ? letters.splice(-18).join("") : "";
  const properties = { href, title: text, class: tail && "long-name" };
  return h(href ? "a" : "span", properties, tail ? [h("span", "", letters.join("")), tail] : text);
}
