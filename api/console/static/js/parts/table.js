// Tables that the server sorts and pages.

import { h } from "../dom.js";
import { number } from "../format.js";
import { go } from "../route.js";

/**
 * @import { Child } from "../dom.js"
 * @import { Page } from "../replies.js"
 */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row, place: number) => Child} cell
 * @property {string} [sort] What the server sorts it by, if it can.
 * @property {boolean} [numeric]
 * @property {string} [className]
 */

/**
 * @template Row
 * @param {string} label
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {string} [sort] The present order: a column's, with a minus before it for downwards.
 */
export function table(label, columns, rows, sort = "") {
  /** @param {Column<Row>} column */
  const classOf = column => `${column.numeric ? "numeric" : ""} ${column.className ?? ""}`;

  /** @param {Column<Row>} column */
  const head = column => {
    const direction = sort === column.sort ? "ascending" : sort === `-${column.sort}` ? "descending" : undefined;
    const downwards = direction ? direction === "ascending" : column.numeric;
    const onclick = () => go({ sort: `${downwards ? "-" : ""}${column.sort}` });
    return h("th", { scope: "col", class: classOf(column), "aria-sort": direction },
      column.sort ? h("button", { type: "button", "data-key": `sort ${column.sort}`, title: `Sort by ${column.sort}`, onclick }, column.title) : column.title);
  };

  return h("div", { class: "scroller", role: "region", "aria-label": label, tabindex: 0, "data-key": label },
    h("table", {},
      h("thead", {}, h("tr", {}, columns.map(head))),
      h("tbody", {}, rows.map((row, place) => h("tr", {}, columns.map(column => h("td", { class: classOf(column) }, column.cell(row, place))))))));
}

/**
 * Returns nothing if the list has only one page.
 * @param {Page<unknown>} page
 * @param {number} offset
 */
export function pager({ total, size, rows }, offset) {
  /**
   * @param {string} label
   * @param {number} to
   * @param {boolean} possible It stays in the order of Tab either way, so that the focus is not lost at the end of a list.
   */
  const step = (label, to, possible) => h("button", {
    type: "button", "data-key": label, "aria-disabled": String(!possible),
    /** @param {MouseEvent & {currentTarget: HTMLElement}} event */
    onclick: event => {
      if (possible) {
        event.currentTarget.closest(".region")?.scrollIntoView({ block: "start" });
        go({ offset: to });
      }
    },
  }, label);
  const lastPage = Math.floor((total - 1) / size) * size;
  return (total > size || offset > 0) && h("nav", { class: "row pager", "aria-label": "Pages of the list" },
    h("span", { class: "grow muted" }, rows.length ? `${number(offset + 1)}–${number(offset + rows.length)} of ${number(total)}` : `The list ends at ${number(total)}`),
    step("Previous", Math.max(0, Math.min(offset - size, lastPage)), offset > 0),
    step("Next", offset + size, offset + size < total));
}
