// The finder. The expression in the URL is its only filter: the controls write it, and are drawn from it.

import { call } from "../api.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { empty, heading } from "../parts/marks.js";
import { region } from "../parts/region.js";
import { go, offsetOf } from "../route.js";
import { joined, replaced } from "./clauses.js";
import { editor } from "./editor.js";
import { facetList } from "./facet.js";
import { slider } from "./slider.js";
import { targetTable } from "./targets.js";
import { toolbar, usualFields } from "./toolbar.js";

/**
 * @import { Clause, Clauses, Controls } from "../replies.js"
 * @import { View } from "../route.js"
 * @import { Filter } from "./clauses.js"
 */

/** @returns {View} */
export function finderPage() {
  /** @type {Clause[]} Changed at once by a control, so that a second change need not wait for the server. */
  let clauses = [];
  /** @type {Filter} */
  const filter = {
    clauses: () => clauses,
    replace(isOld, added) {
      clauses = replaced(clauses, isOld, added);
      go({ where: joined(clauses) });
    },
  };
  /** @type {Set<string>} */
  const unfolded = new Set();
  /** @type {string | undefined} */
  let shownWhere;

  const box = editor(where => go({ where })), tools = toolbar();
  const controls = region("controls"), results = region("flush");
  const element = h("div", { class: "stack" },
    heading("Finder", "Move a slider or tick a value to write the expression, or type it. Ctrl+Space lists the fields."),
    box.element,
    h("div", { class: "finder" },
      h("details", { class: "card", open: matchMedia("(min-width: 900px)").matches }, h("summary", {}, "Filters"), controls.element),
      h("section", { class: "card" }, tools.elements, results.element)));

  /**
   * Resolves to whether the expression can be asked.
   * @param {string} where
   * @param {AbortSignal} signal
   */
  async function check(where, signal) {
    /** @type {Clauses} */
    const checked = await call("console/api/clauses", { where }, signal);
    clauses = checked.clauses;
    box.judge(where, checked.mistake);
    return !checked.mistake;
  }

  /** @param {string} where */
  const loadControls = where => controls.load(async signal => {
    /** @type {Controls} */
    const { histograms, facets } = await call("console/api/controls", { where }, signal);
    const all = [...histograms.map(one => slider(one, filter)), ...facets.map(one => facetList(one, filter, unfolded))];
    return all.length ? all : h("p", { class: "muted" }, "There is nothing to filter by.");
  });

  /** @param {URLSearchParams} params */
  function show(params) {
    const query = { where: params.get("where") ?? "", fields: params.get("fields") ?? usualFields, sort: params.get("sort") ?? "-free_slots" };
    box.set(query.where);
    results.load(async signal => {
      const isValid = await check(query.where, signal);
      if (query.where !== shownWhere) {
        shownWhere = query.where;
        loadControls(isValid ? query.where : "");
      }
      if (!isValid) {
        tools.show(query, "Targets");
        return empty("The expression has a mistake", "It is marked above.");
      }
      tools.show(query); // so that a column which the server refuses can be taken away
      const { total, content, sortsByNumber } = await targetTable(query, offsetOf(params), signal);
      tools.show(query, counted(total, "target"), sortsByNumber);
      return total > 0 ? content : empty("No target passes", query.where ? "Loosen a filter. A target that does not publish a field fails every test of it." : "No site has published one yet.");
    });
  }

  return { element, show };
}
