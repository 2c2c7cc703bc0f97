// Saves every target of a search as CSV. The server writes the lines, and sends them in parts.

import { call } from "../api.js";
import { h } from "../dom.js";

/**
 * @import { Cell, CSVPart } from "../replies.js"
 * @import { TargetQuery } from "./targets.js"
 */

/**
 * @param {TargetQuery} query
 * @param {(lines: number) => void} progress
 */
export async function downloadCSV(query, progress) {
  /** @type {{line: string, key: string | number | null}[]} */
  const rows = [];
  /** @type {CSVPart} */
  let part = { header: "", lines: [], keys: [], next: "0" };
  while (part.next) {
    part = await call("console/api/csv", { ...query, from: part.next });
    rows.push(...part.lines.map((line, i) => ({ line, key: comparable(part.keys[i]) })));
    progress(rows.length);
  }
  // As in the table, unknown values come last. The lines came by ID, which settles ties.
  const direction = query.sort.startsWith("-") ? -1 : 1;
  rows.sort(({ key: a }, { key: b }) => a === b ? 0 : a === null ? 1 : b === null ? -1 : a < b ? -direction : direction);

  const url = URL.createObjectURL(new Blob([[part.header, ...rows.map(row => row.line), ""].join("\n")], { type: "text/csv" }));
  h("a", { href: url, download: "targets.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** @param {Cell} cell */
function comparable(cell) {
  return typeof cell === "string" ? cell.toLowerCase() : cell === null ? null : Number(cell);
}
