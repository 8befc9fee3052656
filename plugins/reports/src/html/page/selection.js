// The samples that the view counts.

import { selfWeights, totalWeights, withTotals } from "./calls.js";
import { IDLE_FLAG, NEW_SIDE_FLAG } from "./data.js";
import { clamp } from "./dom.js";
import { positionIn } from "./view.js";
/** @import {RunWeights} from "./calls.js" */
/** @import {Data, Weight} from "./data.js" */
/** @import {View} from "./view.js" */

/**
 * @typedef {object} Filter
 * @property {Weight} weight
 * @property {boolean} countsIdle
 * @property {(row: number) => boolean} hasRow By thread and label, whether idle or not.
 *
 * @typedef {object} Selection Its lists have one item, or in a diff one for each side.
 * @property {Weight} weight
 * @property {boolean} countsIdle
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
  const hasLabel = data.labelSets.map((set) => set.some((label) => label.join(".") === view.label));
  const isAnyLabel = !hasLabel.includes(true);
  const { threads, labelSets } = weight.rows;
  return {
    weight,
    countsIdle: view.idle === "1",
    hasRow: (row) => (thread < 0 || threads[row] === thread) && (isAnyLabel || hasLabel[labelSets[row]]),
  };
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
 * @param {Data} data
 * @param {Filter} filter
 * @param {string} from
 * @param {string} to
 * @returns {Selection}
 */
export function select({ tree, sites, functions, isDiff }, { weight, countsIdle, hasRow }, from, to) {
  const { runs, flags, values, hasTimes } = weight.rows;
  const [start, end] = boundsOf(from, to);
  const isCut = hasTimes && (from !== "" || to !== "");
  const gross = isDiff ? [0, 0] : [0];
  const idle = gross.slice();
  const byRun = gross.map(() => new Float64Array(tree.parents.length));
  for (let row = 0; row < values.length; row++) {
    if (!hasRow(row) || (isCut && end <= start)) continue;
    const side = flags[row] & NEW_SIDE_FLAG ? 1 : 0;
    const value = isCut ? weightBefore(weight, row, end) - weightBefore(weight, row, start) : values[row];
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
  return { weight, countsIdle, sides, widths: withTotals(tree, unsigned), gross, idle, own, total };
}

/**
 * The functions whose names have this text, or match it as a regular expression, in any case.
 * @param {Data} data
 * @param {string} text
 */
export function matchingFunctions({ functions }, text) {
  let pattern = /$./;
  try {
    pattern = new RegExp(text, "i");
  } catch {
    // A name such as `operator[` is still found as text.
  }
  const lower = text.toLowerCase();
  return functions.map(([name]) => name.toLowerCase().includes(lower) || pattern.test(name));
}

/**
 * By side, the weight of the samples that have any of these functions.
 * @param {Data} data
 * @param {Selection} selection
 * @param {boolean[]} matches
 */
export function weightUnder({ tree, sites }, { sides }, matches) {
  const groups = Int32Array.from(sites.function, (id) => (matches[id] ? 0 : -1));
  return sides.map((side) => totalWeights(tree, side, groups, 1)[0]);
}
