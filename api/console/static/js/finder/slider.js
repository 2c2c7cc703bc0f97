// A range slider over a histogram. Its two thumbs stand on the borders between bins.

import { h } from "../dom.js";
import { counted, fieldTitle, fieldValue, number, percent } from "../format.js";
import { bound } from "./clauses.js";

/**
 * @import { Clause, Histogram } from "../replies.js"
 * @import { Filter } from "./clauses.js"
 */

/**
 * @param {Histogram} histogram
 * @param {Filter} filter
 */
export function slider({ field, exact, bins, unknown }, filter) {
  const title = fieldTitle(field);
  /** @param {Clause} clause */
  const isLower = clause => clause.field === field && !!clause.op?.startsWith(">");
  /** @param {Clause} clause */
  const isUpper = clause => clause.field === field && !!clause.op?.startsWith("<");
  /** @param {number} border */
  const lowerAt = border => border > 0 ? bound(field, ">=", bins[border].from) : undefined;
  /** @param {number} border */
  const upperAt = border => border === bins.length ? undefined : exact ? bound(field, "<=", bins[border - 1].from) : bound(field, "<", bins[border].from);

  // A typed bound may lie inside a bin. It stays as it is until its own thumb moves.
  let lower = filter.clauses().find(isLower), upper = filter.clauses().find(isUpper);
  const least = lower?.number ?? -Infinity, most = upper?.number ?? Infinity;
  const binsBelow = bins.filter((bin, i) => exact ? bin.from < least || bin.from === least && lower?.op === ">" : bins[i + 1]?.from <= least).length;
  const binsUpTo = bins.filter(bin => bin.from < most || bin.from === most && upper?.op === "<=").length;

  /**
   * @param {string} end
   * @param {number} value
   */
  const thumb = (end, value) => h("input", { type: "range", min: 0, max: bins.length, value, "aria-label": `${title}, ${end}`, "data-key": `${field} ${end}` });
  const low = thumb("least", Math.min(binsBelow, bins.length - 1)), high = thumb("most", Math.max(binsUpTo, 1));
  const range = h("output", { "aria-live": "off" });

  // Heights go by the square root, or one full bin would flatten the rest.
  const tallest = Math.sqrt(Math.max(...bins.map(bin => bin.count)));
  const bars = bins.map(bin => h("span", { title: `${exact ? "" : "From "}${fieldValue(field, bin.from)}: ${counted(bin.count, "target")}` },
    h("i", { style: { height: percent(Math.sqrt(bin.count), tallest) } })));

  /** @param {Clause | undefined} clause */
  const said = clause => clause ? `${clause.op?.replace(">=", "≥").replace("<=", "≤")} ${fieldValue(field, clause.number ?? null)}` : "";
  function draw() {
    bars.forEach((bar, i) => bar.classList.toggle("outside", i < low.valueAsNumber || i >= high.valueAsNumber));
    range.textContent = [said(lower), said(upper)].filter(Boolean).join(", ") || "any";
    range.className = lower || upper ? "chosen" : "muted";
    low.ariaValueText = said(lower) || "no bound";
    high.ariaValueText = said(upper) || "no bound";
  }

  low.addEventListener("input", () => {
    lower = lowerAt(low.valueAsNumber = Math.min(low.valueAsNumber, Math.max(0, high.valueAsNumber - 1)));
    draw();
  });
  high.addEventListener("input", () => {
    upper = upperAt(high.valueAsNumber = Math.max(high.valueAsNumber, low.valueAsNumber + 1));
    draw();
  });
  low.addEventListener("change", () => filter.replace(isLower, lower));
  high.addEventListener("change", () => filter.replace(isUpper, upper));
  draw();

  return h("div", { class: "slider", role: "group", "aria-label": title },
    h("div", { class: "row" }, h("h3", { class: "grow", title: field }, title), range),
    h("div", { class: "histogram", "aria-hidden": "true" }, bars),
    h("div", { class: "thumbs" }, low, high),
    h("small", { class: "scale muted" },
      h("span", {}, fieldValue(field, bins[0].from)),
      unknown > 0 && h("span", { title: "A bound leaves these out" }, `${number(unknown)} unknown`),
      h("span", {}, `${fieldValue(field, bins[bins.length - 1].from)}${exact ? "" : "+"}`)));
}
