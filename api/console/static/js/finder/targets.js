// A page of targets, with the columns that were asked for.

import { call } from "../api.js";
import { h } from "../dom.js";
import { fieldTitle, fieldValue } from "../format.js";
import { badge, siteLink } from "../parts/marks.js";
import { pager, table } from "../parts/table.js";

/**
 * @import { Column } from "../parts/table.js"
 * @import { Page, TargetRow } from "../replies.js"
 * @typedef {{where: string, fields: string, sort: string}} TargetQuery
 */

/**
 * @param {TargetQuery} query
 * @param {number} offset
 * @param {AbortSignal} signal
 */
export async function targetTable(query, offset, signal) {
  /** @type {Page<TargetRow> & {by_number: boolean}} */
  const page = await call("console/api/targets", { ...query, offset }, signal);
  /** @type {Column<TargetRow>[]} */
  const columns = query.fields.split(/[, ]/).filter(Boolean).map((field, i) => ({
    title: fieldTitle(field),
    sort: field,
    numeric: page.rows.some(row => typeof row.cells[i] === "number"),
    cell: ({ site, unusable, cells }) => [
      field === "site" ? siteLink(site) : h("span", { class: "clip", title: String(cells[i] ?? "unknown") }, fieldValue(field, cells[i])),
      i === 0 && !!unusable && badge(unusable),
    ],
  }));
  return { total: page.total, sortsByNumber: page.by_number, content: [table("Targets", columns, page.rows, query.sort), pager(page, offset)] };
}
