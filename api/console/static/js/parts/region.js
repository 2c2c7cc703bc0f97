import { latestOnly, messageOf } from "../api.js";
import { fill, h } from "../dom.js";

/** @import { Child } from "../dom.js" */

/**
 * A part of a page that is loaded from the server. It keeps what it shows until
 * there is something newer, and only its latest load counts.
 * @param {string} [className]
 */
export function region(className = "") {
  const element = h("div", { class: `region ${className}` });
  const nextSignal = latestOnly();

  /** @param {(signal: AbortSignal) => Promise<Child>} render */
  async function load(render) {
    const signal = nextSignal();
    element.ariaBusy = "true";
    const content = await render(signal).catch(error =>
      h("div", { class: "notice error row", role: "alert" },
        h("span", { class: "grow" }, messageOf(error)),
        h("button", { type: "button", "data-key": "retry", onclick: () => load(render) }, "Try again")));
    if (!signal.aborted) {
      fill(element, content);
      element.ariaBusy = null;
    }
  }

  return { element, load };
}
