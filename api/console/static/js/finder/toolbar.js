// What can be done with a search: choose its columns, and take it elsewhere.

import { messageOf } from "../api.js";
import { fill, h } from "../dom.js";
import { number } from "../format.js";
import { commandBox, curl } from "../parts/curl.js";
import { go } from "../route.js";
import { downloadCSV } from "./download.js";

/** @import { TargetQuery } from "./targets.js" */

export const usualFields = "site,queue,vos,free_slots,estimated_wait_s,bench.hs06,node_cores,node_memory_mb,max_walltime_s,host";

const otherFields = "status,total_slots,running_jobs,waiting_jobs,platform,cpu_model,os,os_version,gpus,lrms,ce_type,software,close_storage,source,age_s,id";

export function toolbar() {
  /** @type {TargetQuery} */
  let query = { where: "", fields: usualFields, sort: "" };
  let sortsByNumber = false, isDownloading = false;
  const count = h("h2", { class: "grow", id: "found", "aria-live": "polite" });
  const drawer = h("div", { class: "drawer" });
  const panels = { Columns: () => columnChoices(query.fields), Share: () => sharing(query, sortsByNumber) };
  /** @type {keyof typeof panels | undefined} */
  let open;

  const toggles = /** @type {(keyof typeof panels)[]} */ (Object.keys(panels)).map(name => h("button", {
    type: "button", name,
    onclick: () => {
      open = open === name ? undefined : name;
      draw();
    },
  }, name));

  function draw() {
    toggles.forEach(toggle => { toggle.ariaExpanded = String(toggle.name === open); });
    fill(drawer, open && panels[open]());
  }

  const download = h("button", { type: "button", id: "download" }, "Download CSV");
  download.addEventListener("click", async () => {
    if (isDownloading) {
      return;
    }
    isDownloading = true;
    await downloadCSV(query, lines => { download.textContent = `${number(lines)} rows…`; })
      .catch(error => fill(drawer, h("p", { class: "notice error", role: "alert" }, `Nothing was saved: ${messageOf(error)}`)));
    isDownloading = false;
    download.textContent = "Download CSV";
  });

  draw();
  return {
    elements: [h("header", { class: "row" }, count, toggles, download), drawer],
    /**
     * @param {TargetQuery} shown
     * @param {string} [found]
     * @param {boolean} [byNumber]
     */
    show(shown, found = count.textContent, byNumber = sortsByNumber) {
      [query, count.textContent, sortsByNumber] = [shown, found, byNumber];
      draw();
    },
  };
}

/** @param {string} fields */
function columnChoices(fields) {
  const shown = fields.split(",");
  /** @param {string[]} wanted */
  const change = wanted => go({ fields: wanted.join() === usualFields ? "" : wanted.join() });
  const other = h("input", { placeholder: "Another, such as bench.hpl", "aria-label": "Another column", "data-key": "another", spellcheck: "false", autocapitalize: "off" });
  other.addEventListener("keydown", event => event.key === "Enter" && other.value.trim() && change([...shown, other.value.trim()]));
  return h("div", { class: "choices" },
    [...new Set([...usualFields.split(","), ...otherFields.split(","), ...shown])].map(field => h("label", {},
      h("input", {
        type: "checkbox", checked: shown.includes(field), "data-key": `column ${field}`,
        onchange: () => change(shown.includes(field) ? shown.filter(name => name !== field) : [...shown, field]),
      }), field)),
    other);
}

/**
 * @param {TargetQuery} query
 * @param {boolean} sortsByNumber A rank is a number, so the API cannot order by a text.
 */
function sharing({ where, fields, sort }, sortsByNumber) {
  const rank = sort.startsWith("-") ? sort.slice(1) : `-${sort}`;
  return h("div", { class: "stack" },
    h("small", { class: "muted" }, "A link to this search"),
    commandBox(location.href),
    h("small", { class: "muted" }, `The same with curl${sortsByNumber ? "" : ", which cannot sort by this column"}`),
    commandBox(curl("v1/targets", { where, rank: sortsByNumber ? rank : "", fields, limit: 100 })));
}
