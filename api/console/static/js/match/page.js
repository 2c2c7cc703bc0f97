// The match of one job.

import { call } from "../api.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { commandBox, curl } from "../parts/curl.js";
import { card, empty, heading, warnings } from "../parts/marks.js";
import { region } from "../parts/region.js";
import { go } from "../route.js";
import { jobForm } from "./form.js";
import { funnel } from "./funnel.js";
import { ranking } from "./ranking.js";

/**
 * @import { Match } from "../replies.js"
 * @import { Params, View } from "../route.js"
 */

const few = 10, many = 100;

/** @returns {View} */
export function matchPage() {
  const form = jobForm(), results = region("stack");
  return {
    element: h("div", { class: "stack" },
      heading("Match", "See where a job would run, how soon its result would be in hand, and what rules the rest out."),
      h("div", { class: "match" }, form.element, results.element)),
    show(params) {
      form.show(params);
      if (!params.get("job")?.trim()) {
        results.load(async () => h("div", { class: "card" }, empty("No job yet", "Paste a job file, or try the example. Nothing is submitted.")));
        return;
      }
      results.load(signal => answer(params, signal)).then(() => {
        if (results.element.offsetTop > form.element.offsetTop) { // on a narrow screen, the form hides the answer
          results.element.scrollIntoView({ block: "start" });
        }
      });
    },
  };
}

/**
 * @param {URLSearchParams} params
 * @param {AbortSignal} signal
 */
async function answer(params, signal) {
  const job = params.get("job") ?? "", distinct = params.get("distinct") ?? "queue";
  /** @type {Params} A blank option would override the job's own, so it is not sent. */
  const options = Object.fromEntries(["policy", "vo", "runtimes", "inputs", "outputs", "run", "weights"].map(name => [name, params.get(name)?.trim()]).filter(([, value]) => value));
  const asked = { ...options, distinct: distinct === "all" ? "" : distinct, explain: "true", limit: params.has("more") ? many : few };
  /** @type {Match} */
  const match = await call("v1/match", { ...asked, fields: "id,site,host,queue,cpu_model,free_slots" }, signal, job);
  const isTimed = match.targets.some(hit => hit.ttd);
  if (match.total > 0 && !isTimed) {
    await addDeliveries(match, options, job, signal);
  }

  const noun = distinct === "all" ? "target" : distinct, shown = match.targets.length;
  return [
    ...warnings(match.warnings),
    match.total === 0
      ? h("div", { class: "card" }, empty("Nothing matches", "The tests below show where the targets went."))
      : card(`${counted(match.total, noun)} would take the job`,
        shown < match.total && (shown < many
          ? h("button", { type: "button", id: "more", onclick: () => go({ more: "1" }) }, match.total > many ? `Show the best ${many}` : "Show all")
          : h("span", { class: "muted" }, `The best ${many}`)),
        h("div", { class: "flush ranking" }, ranking(match.targets, !isTimed && match.targets.some(hit => hit.rank !== undefined)))),
    match.explain && funnel(match.explain),
    card("The same with curl", h("span", { class: "muted" }, "With the job saved as job.txt"), commandBox(curl("v1/match", asked, "job.txt"))),
  ];
}

/**
 * Only the policy ttd predicts times, so for any other order it is asked about the targets that were found.
 * @param {Match} match
 * @param {Params} options
 * @param {string} job
 * @param {AbortSignal} signal
 */
async function addDeliveries(match, options, job, signal) {
  const requirements = match.targets.map(hit => `id == "${hit.id}"`).join(" || ");
  const { weights: _, ...kept } = options;
  /** @type {Match} */
  const timed = await call("v1/match", { ...kept, policy: "ttd", requirements, distinct: "", limit: many, fields: "id" }, signal, job);
  for (const hit of match.targets) {
    hit.ttd = timed.targets.find(other => other.id === hit.id)?.ttd;
  }
}
