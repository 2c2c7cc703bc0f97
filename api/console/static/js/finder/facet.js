// The values of a field, with their counts, to choose from.

import { fill, h } from "../dom.js";
import { fieldTitle, number } from "../format.js";
import { choose, chosenIn, sameText } from "./clauses.js";

/**
 * @import { Facet } from "../replies.js"
 * @import { Filter } from "./clauses.js"
 */

const valuesShown = 5;

/**
 * @param {Facet} facet
 * @param {Filter} filter
 * @param {Set<string>} unfolded The fields whose whole lists are shown.
 */
export function facetList(facet, filter, unfolded) {
  const { field, values, distinct } = facet;
  const element = h("div", { class: "facet", role: "group", "aria-label": fieldTitle(field) });

  function fold() {
    if (!unfolded.delete(field)) {
      unfolded.add(field);
    }
    draw();
  }

  function draw() {
    const chosen = chosenIn(filter, field), isOpen = unfolded.has(field);
    const boxes = values.map(({ text, count }, place) => {
      const checked = chosen.some(other => sameText(other, text));
      const box = h("input", { type: "checkbox", checked, "data-key": `${field} ${text}` });
      box.addEventListener("change", () => choose(filter, facet, text, box.checked));
      return (isOpen || checked || place < valuesShown) &&
        h("label", { title: text }, box, h("span", { class: "grow" }, text), h("span", { class: "muted numeric" }, number(count)));
    });
    fill(element,
      h("h3", { title: field }, fieldTitle(field)),
      boxes,
      isOpen && distinct > values.length && h("small", { class: "muted" }, `The expression completes the other ${number(distinct - values.length)}.`),
      values.length > valuesShown &&
        h("button", { type: "button", class: "link", "data-key": `more ${field}`, "aria-expanded": String(isOpen), onclick: fold }, isOpen ? "Fewer" : "More"));
  }

  draw();
  return element;
}
