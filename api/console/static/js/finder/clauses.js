// Writes the clauses that sliders and facets stand for. The server reads them back out of an expression.

/** @import { Clause, Facet } from "../replies.js" */

/**
 * @typedef {object} Filter The clauses in force, and the way to change them.
 * @property {() => Clause[]} clauses
 * @property {(isOld: (clause: Clause) => boolean, added?: Clause) => void} replace
 */

/**
 * Writes a text as a ClassAd string.
 * @param {string} text
 */
export function literal(text) {
  return `"${text.replace(/["\\]/g, "\\$&").replace(/[\0-\x1f\x7f]/g, c => `\\${c.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;
}

/** @param {Clause[]} clauses */
export const joined = clauses => clauses.map(clause => clause.text).join(" && ");

/**
 * Puts a clause where the first old one was, so that the expression keeps its order.
 * @param {Clause[]} clauses
 * @param {(clause: Clause) => boolean} isOld
 * @param {Clause} [added]
 */
export function replaced(clauses, isOld, added) {
  const place = clauses.findIndex(isOld);
  return clauses.filter(clause => !isOld(clause)).toSpliced(place < 0 ? clauses.length : place, 0, ...added ? [added] : []);
}

/**
 * @param {string} field
 * @param {string} op
 * @param {number} number
 * @returns {Clause}
 */
export const bound = (field, op, number) => ({ text: `${field} ${op} ${number}`, field, op, number });

/**
 * @param {string} a
 * @param {string} b
 */
export const sameText = (a, b) => a.toLowerCase() === b.toLowerCase();

/**
 * @param {Filter} filter
 * @param {string} field
 */
export const chosenIn = (filter, field) => filter.clauses().flatMap(clause => clause.field === field ? clause.values ?? [] : []);

/**
 * Chooses a value of a facet, or undoes that.
 * @param {Filter} filter
 * @param {Facet} facet
 * @param {string} value
 * @param {boolean} on
 */
export function choose(filter, { field, list }, value, on) {
  if (list) {
    const isOld = (/** @type {Clause} */ clause) => clause.field === field && sameText(clause.values?.[0] ?? "", value);
    filter.replace(isOld, on ? { text: `member(${literal(value)}, ${field})`, field, values: [value] } : undefined);
    return;
  }
  const values = chosenIn(filter, field).filter(other => !sameText(other, value)).concat(on ? [value] : []);
  const text = values.map(one => `${field} == ${literal(one)}`).join(" || ");
  filter.replace(clause => clause.field === field, values.length ? { text: values.length > 1 ? `(${text})` : text, field, values } : undefined);
}
