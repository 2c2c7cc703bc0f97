// The history of each benchmark on each kind of node.

import { call } from "../api.js";
import { h, svg } from "../dom.js";
import { counted, day, moment, number } from "../format.js";
import { empty } from "../parts/marks.js";
import { pager } from "../parts/table.js";
import { offsetOf } from "../route.js";

/**
 * @import { Page, Plot, Point } from "../replies.js"
 * @import { Tab } from "./page.js"
 */

const width = 360, height = 140;
const frame = { left: 52, right: width - 8, top: 8, bottom: height - 22 };

/** @type {Tab} */
export async function benchmarkPlots(site, params, signal) {
  const offset = offsetOf(params);
  /** @type {Page<Plot>} */
  const page = await call("console/api/benchmarks", { site: site.name, offset }, signal);
  if (page.total === 0) {
    return empty("No measurements", "Scores that the site publishes are among its targets. To keep a history, use ", h("code", {}, "gluedex bench"), ".");
  }
  return [
    h("div", { class: "plots" }, page.rows.map(figure)),
    h("p", { class: "footnote muted" }, "The dashed line is the score: the median of the last five valid results. A red point is flagged, and a hollow one is marked as invalid."),
    pager(page, offset),
  ];
}

/** @param {Plot} plot */
function figure(plot) {
  const nodes = plot.cpu_model ? `${plot.cpu_model}${plot.cores ? `, ${plot.cores} cores` : ""}` : "Nodes that are not described";
  return h("figure", {},
    h("figcaption", {},
      h("div", { class: "row" }, h("h3", { class: "grow" }, plot.name), h("strong", {}, `${number(plot.score)} ${plot.unit}`)),
      h("small", { class: "muted below" }, `${nodes} · ${plot.better} is better`),
      h("small", { class: "muted below" }, plot.cluster)),
    chart(plot),
    plot.problems.map(problem => h("p", { class: "notice warning" }, problem.message, h("span", { class: "below" }, `Fix: ${problem.fix}`))));
}

/**
 * Returns round values that span the results. They are at least a fifth apart, so that noise looks like noise.
 * @param {number[]} values
 */
function ticksFor(values) {
  const least = Math.min(...values) * 0.9, most = Math.max(...values) * 1.1;
  const rough = (most - least) / 3 || 1, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find(factor => factor * power >= rough) ?? 10);
  const first = Math.floor(least / step);
  return Array.from({ length: Math.max(2, Math.ceil(most / step) - first + 1) }, (_, i) => (first + i) * step);
}

/** @param {Plot} plot */
function chart({ name, unit, score, points }) {
  const times = points.map(point => Date.parse(point.at)), ticks = ticksFor(points.map(point => point.value));
  const first = Math.min(...times), last = Math.max(...times);
  /** @param {Point} point */
  const x = point => frame.left + 6 + (frame.right - frame.left - 12) * (last > first ? (Date.parse(point.at) - first) / (last - first) : 0.5);
  /** @param {number} value */
  const y = value => frame.bottom - (frame.bottom - frame.top) * (value - ticks[0]) / (ticks[ticks.length - 1] - ticks[0]);
  /** @type {(value: number, className: string) => SVGElement} */
  const level = (value, className) => svg("line", { class: className, x1: frame.left, x2: frame.right, y1: y(value), y2: y(value) });

  const said = `${name}: ${counted(points.length, "result")} from ${day(first)} to ${day(last)}, the latest ${number(points.at(-1)?.value)} ${unit}`;
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": said },
    ticks.map(tick => [level(tick, "rule"), svg("text", { x: frame.left - 6, y: y(tick) + 4, "text-anchor": "end" }, number(tick))]),
    svg("text", { x: frame.left, y: height - 4 }, day(first)),
    day(last) !== day(first) && svg("text", { x: frame.right, y: height - 4, "text-anchor": "end" }, day(last)),
    score !== undefined && level(score, "score"),
    svg("polyline", { points: points.filter(point => !point.invalid).map(point => `${x(point)},${y(point.value)}`).join(" ") }),
    points.map(point => svg("circle", { cx: x(point), cy: y(point.value), r: 3, class: point.invalid ? "invalid" : point.flags && "flagged" },
      svg("title", {}, [`${number(point.value)} ${unit}`, moment(point.at), ...point.flags ?? []].join(" · ")))));
}
