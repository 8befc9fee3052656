// The samples that the view counts.

import { selfWeights, totalWeights, withTotals } from "./calls.js";
import { IDLE_FLAG, NEW_SIDE_FLAG } from "./data.js";
import { clamp } from "./dom.js";
import { positionIn } from "./view.js";
/** @import {RunWeights} from "./calls.js" */
/** @import {Data, Judgement, Weight} from "./data.js" */
/** @import {View} from "./view.js" */

/**
 * @typedef {object} Filter
 * @property {Weight} weight
 * @property {boolean} countsIdle
 * @property {(row: number) => boolean} hasThread
 * @property {(row: number) => boolean} hasLabel
 * @property {(row: number) => boolean} hasRow By thread and label, whether idle or not.
 * @property {boolean} isOfAll Whether it has the busy samples of all threads and labels, and no others.
 *
 * @typedef {object} Selection Its lists have one item, or in a diff one for each side.
 * @property {Weight} weight
 * @property {boolean} countsIdle
 * @property {Judgement | null} judgement Only if these are the samples that the diff has judged.
 * @property {RunWeights[]} sides
 * @property {RunWeights} widths Of all sides, without their signs.
 * @property {number[]} gross What shares are of: the weights that count, without their signs.
 * @property {number[]} idle
 * @property {Float64Array[]} own By function.
 * @property {Float64Array[]} total By function.
 */

/**
 * @param {Data} data
 * @param {Pick<View, "weight" | "thread" | "label" | "idle">} view
 * @returns {Filter}
 */
export function filterOf(data, view) {
  const weight = data.weights[positionIn(view.weight, data.weights)] ?? data.weights[0];
  const thread = positionIn(view.thread, data.threads);
  const bySet = data.labelSets.map((set) => set.some((label) => label.join(".") === view.label));
  const isAnyLabel = !bySet.includes(true);
  const { threads, labelSets } = weight.rows;
  const hasThread = (/** @type {number} */ row) => thread < 0 || threads[row] === thread;
  const hasLabel = (/** @type {number} */ row) => isAnyLabel || bySet[labelSets[row]];
  const countsIdle = view.idle === "1";
  return {
    weight,
    countsIdle,
    hasThread,
    hasLabel,
    hasRow: (row) => hasThread(row) && hasLabel(row),
    isOfAll: thread < 0 && isAnyLabel && !countsIdle,
  };
}

/**
 * Whether the threads together are busy for less than half as long as one of them was watched. A
 * pool of idle workers beside a busy thread is no hang.
 * @param {Data} data
 * @param {Filter} filter
 */
export function isMostlyBlocked({ threads }, { weight: { rows }, hasRow }) {
  const byThread = new Float64Array(threads.length);
  let busy = 0;
  rows.values.forEach((value, row) => {
    if (!hasRow(row)) return;
    byThread[rows.threads[row]] += Math.abs(value);
    if (!(rows.flags[row] & IDLE_FLAG)) busy += Math.abs(value);
  });
  return byThread.some((whole) => busy < whole / 2);
}

/**
 * The range in nanoseconds, open where the view has no number.
 * @param {string} from
 * @param {string} to
 */
export function boundsOf(from, to) {
  const [start, end] = [from, to].map((seconds) => Math.round(parseFloat(seconds) * 1e9));
  return [Number.isNaN(start) ? -Infinity : start, Number.isNaN(end) ? Infinity : end];
}

/**
 * How much of a row's weight lies before a time, by the rule of the `time-range` transform.
 * @param {Weight} weight
 * @param {number} row
 * @param {number} time
 */
export function weightBefore({ rows, scale }, row, time) {
  const [value, start, length] = [rows.values[row], rows.starts[row], Math.abs(rows.lengths[row])];
  if (length === 0) return start < time ? value : 0;
  const part = ((time - start) * value) / length;
  if (scale.kind === "samples" && value > 0 && Number.isInteger(value)) {
    return clamp(Math.ceil(part) - Number(rows.lengths[row] < 0), 0, value);
  }
  return time <= start ? 0 : time >= start + length ? value : part;
}

/**
 * Gives a row's weight within a range.
 * @param {Weight} weight
 * @param {string} from
 * @param {string} to
 * @returns {(row: number) => number}
 */
export function weigher(weight, from, to) {
  const { values, hasTimes } = weight.rows;
  const [start, end] = boundsOf(from, to);
  if (!hasTimes || (from === "" && to === "")) return (row) => values[row];
  return (row) => (end <= start ? 0 : weightBefore(weight, row, end) - weightBefore(weight, row, start));
}

/**
 * @param {Data} data
 * @param {Filter} filter
 * @param {string} from
 * @param {string} to
 * @returns {Selection}
 */
export function select(data, { weight, countsIdle, hasRow, isOfAll }, from, to) {
  const { tree, sites, functions, isDiff } = data;
  const { runs, flags, values } = weight.rows;
  const weightOf = weigher(weight, from, to);
  const gross = isDiff ? [0, 0] : [0];
  const idle = gross.slice();
  const byRun = gross.map(() => new Float64Array(tree.parents.length));
  for (let row = 0; row < values.length; row++) {
    if (!hasRow(row)) continue;
    const side = flags[row] & NEW_SIDE_FLAG ? 1 : 0;
    const value = weightOf(row);
    if (flags[row] & IDLE_FLAG) idle[side] += value;
    if (flags[row] & IDLE_FLAG && !countsIdle) continue;
    byRun[side][runs[row]] += value;
    gross[side] += Math.abs(value);
  }
  const sides = byRun.map((own) => withTotals(tree, own));
  const unsigned = byRun[0].map((own, run) => Math.abs(own) + Math.abs(byRun[1]?.[run] ?? 0));
  const [own, total] = [selfWeights, totalWeights].map((sum) =>
    sides.map((side) => sum(tree, side, sites.function, functions.length)),
  );
  const [widths, judgement] = [withTotals(tree, unsigned), isOfAll ? data.judgement : null];
  return { weight, countsIdle, judgement, sides, widths, gross, idle, own, total };
}
