// The targets of a match, each with its time to delivery as a stacked bar.

import { h } from "../dom.js";
import { duration, number, percent, unknown } from "../format.js";
import { siteLink } from "../parts/marks.js";
import { table } from "../parts/table.js";

/**
 * @import { Column } from "../parts/table.js"
 * @import { Delivery, Hit } from "../replies.js"
 */

const stages = /** @type {const} */ ([["stage_in", "Stage in"], ["wait", "Wait"], ["run", "Run"], ["stage_out", "Stage out"]]);

/** @param {Delivery | undefined} delivery */
const knownSeconds = delivery => stages.reduce((sum, [stage]) => sum + (delivery?.[`${stage}_s`] ?? 0), 0);

/**
 * @param {Hit[]} hits
 * @param {boolean} showRank
 */
export function ranking(hits, showRank) {
  const longest = Math.max(...hits.map(hit => knownSeconds(hit.ttd)));
  /** @type {(Column<Hit> | false)[]} */
  const columns = [
    { title: "#", numeric: true, className: "muted", cell: (_, place) => String(place + 1) },
    { title: "Target", cell: hit => [siteLink(hit.site), h("small", { class: "clip muted below", title: hit.id }, `${hit.host ?? unknown} / ${hit.queue ?? unknown}`)] },
    { title: "CPU", className: "wide-only", cell: hit => h("span", { class: "clip" }, hit.cpu_model ?? unknown) },
    { title: "Free", numeric: true, className: "wide-only", cell: hit => number(hit.free_slots) },
    showRank && { title: "Rank", numeric: true, cell: hit => number(hit.rank) },
    { title: "Time to delivery", className: "delivery", cell: hit => hit.ttd ? bar(hit.ttd, longest) : h("span", { class: "muted" }, "would pass its walltime limit") },
  ];
  return [
    h("p", { class: "row legend" }, stages.map(([stage, label]) => h("span", {}, h("i", { class: stage }), label))),
    table("Ranking", columns.filter(column => !!column), hits),
    hits.every(hit => hit.ttd?.run_s === undefined) && h("p", { class: "footnote muted" }, "The job does not say how long it runs. Give a run time to complete the bars."),
  ];
}

/**
 * @param {Delivery} delivery
 * @param {number} longest
 */
function bar(delivery, longest) {
  const parts = stages.map(([stage, label]) => {
    const seconds = delivery[`${stage}_s`];
    return { stage, seconds, said: seconds === undefined ? `${label}: unknown` : `${label}: ${duration(seconds)} (${delivery.origins[stage]})` };
  });
  const known = knownSeconds(delivery), said = parts.map(part => part.said).join("\n");
  return h("div", { class: "course", title: said },
    h("span", { class: "stacked", role: "img", "aria-label": said },
      parts.map(({ stage, seconds }) => !!seconds && h("i", { class: stage, style: { width: percent(seconds, longest) } }))),
    h("span", { class: "numeric" }, delivery.total_s !== undefined ? duration(delivery.total_s) : known > 0 ? `over ${duration(known)}` : "unknown"));
}
