// Works out what could be typed at the caret.

import { call } from "../api.js";
import { literal } from "./clauses.js";

/**
 * @import { Completion } from "../replies.js"
 * @typedef {Completion & {start: number, end: number, insert: string}} Offer It would put insert in place of the text from start to end.
 */

/**
 * @param {string} text
 * @param {number} caret
 * @param {AbortSignal} signal
 * @param {boolean} evenIfBlank Offer names where none has been begun.
 * @returns {Promise<Offer[]>}
 */
export async function offersAt(text, caret, signal, evenIfBlank) {
  /** @type {(field: string, typed: string) => Promise<Completion[]>} */
  const ask = (field, typed) => call("console/api/completions", { field, text: typed }, signal);
  const before = text.slice(0, caret), after = text.slice(caret);
  const lastString = [...before.matchAll(/"((?:[^"\\]|\\[^]?)*)("?)/g)].at(-1);

  if (!lastString || lastString[2]) {
    const word = /[\w.]*$/.exec(before.slice(-100))?.[0] ?? "";
    if (/^[\d.]/.test(word) || word === "" && !evenIfBlank) {
      return [];
    }
    const start = caret - word.length, end = caret + (/^[\w.]*/.exec(after)?.[0].length ?? 0);
    const names = await ask("", word);
    return names.length === 1 && names[0].text === word ? [] : names.map(name => ({ ...name, start, end, insert: name.text }));
  }

  // The caret is in a string: the value of a comparison, or the first argument of member().
  const start = lastString.index, lead = before.slice(Math.max(0, start - 100), start);
  const rest = /^[^"\s]*"/.exec(after)?.[0] ?? "";
  const isMember = /member\(\s*$/i.test(lead);
  const named = (isMember ? /^\s*,\s*([\w.]+)/.exec(after.slice(rest.length)) : /([\w.]+)\s*(?:[=!]=|=[?!]=)\s*$/.exec(lead))?.[1];
  const fields = named ? [named] : isMember ? ["vos", "software"] : [];
  const offers = await Promise.all(fields.map(async field => (await ask(field, lastString[1])).map(value => ({
    ...value, kind: field, start, end: caret + rest.length, insert: literal(value.text) + (named ? "" : `, ${field})`),
  }))));
  return offers.flat();
}
