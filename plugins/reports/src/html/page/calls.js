// Sums over the call tree, by the rules of analysis/tree.rs: recursion counts once.

/** @import {Data, Tree} from "./data.js" */

/** @typedef {{own: Float64Array, total: Float64Array}} RunWeights By run. */

const FILTER_BYTES = 32;

/** @param {Tree} tree @param {Float64Array} own @returns {RunWeights} */
export function withTotals({ parents }, own) {
  const total = own.slice();
  for (let run = own.length - 1; run > 0; run--) total[parents[run]] += total[run];
  return { own, total };
}

/**
 * For each group, the weight of the samples that end in it.
 * @param {Tree} tree
 * @param {RunWeights} weights
 * @param {Int32Array | Uint32Array} groups By site; negative for none.
 * @param {number} count
 */
export function selfWeights({ starts, frames }, { own }, groups, count) {
  const sums = new Float64Array(count);
  for (let run = 1; run < own.length; run++) {
    const group = groups[frames[starts[run + 1] - 1]];
    if (group >= 0) sums[group] += own[run];
  }
  return sums;
}

/**
 * For each group, the weight of the samples that pass through it.
 * @param {Tree} tree
 * @param {RunWeights} weights
 * @param {Int32Array | Uint32Array} groups By site; negative for none.
 * @param {number} count
 */
export function totalWeights({ starts, ends, frames }, { total }, groups, count) {
  const sums = new Float64Array(count);
  // The runs before this one are below a call that has been counted.
  const countedUntil = new Uint32Array(count);
  for (let run = 1; run < total.length; run++) {
    if (total[run] === 0) continue;
    for (let at = starts[run], end = starts[run + 1]; at < end; at++) {
      const group = groups[frames[at]];
      if (group >= 0 && countedUntil[group] <= run) {
        countedUntil[group] = ends[run];
        sums[group] += total[run];
      }
    }
  }
  return sums;
}

/**
 * Tells whether a run may hold a function, by a Bloom filter for each run. A click then passes over
 * most of a large profile's millions of frames.
 * @param {Tree} tree
 * @param {Uint32Array} functionOf By site.
 * @returns {Data["mayHold"]}
 */
export function filterRuns({ parents, starts, frames }, functionOf) {
  const filters = new Uint8Array(FILTER_BYTES * parents.length);
  /** @param {number} run @param {number} id */
  const byteOf = (run, id) => FILTER_BYTES * run + ((id >> 3) & (FILTER_BYTES - 1));
  for (let run = 1; run < parents.length; run++) {
    for (let at = starts[run], end = starts[run + 1]; at < end; at++) {
      const id = functionOf[frames[at]];
      filters[byteOf(run, id)] |= 1 << (id & 7);
    }
  }
  return (run, id) => (filters[byteOf(run, id)] & (1 << (id & 7))) !== 0;
}

/**
 * By function, the weight of its calls to the chosen one and of those from it. A function is not
 * its own caller.
 * @param {Data} data
 * @param {RunWeights} weights
 * @param {number} chosen
 */
export function edgeWeights({ tree, sites, functions, mayHold }, { total }, chosen) {
  const { parents, starts, ends, frames } = tree;
  const [count, functionOf] = [functions.length, sites.function];
  const sums = new Float64Array(2 * count);
  const countedUntil = new Uint32Array(2 * count);
  for (let run = 1; run < total.length; run++) {
    if (total[run] === 0) continue;
    let caller = parents[run] === 0 ? -1 : functionOf[frames[starts[parents[run] + 1] - 1]];
    // Elsewhere, only the first frame can be a callee of the chosen one.
    const end = mayHold(run, chosen) ? starts[run + 1] : starts[run] + 1;
    for (let at = starts[run]; at < end; at++) {
      const callee = functionOf[frames[at]];
      if ((caller === chosen) !== (callee === chosen) && caller >= 0) {
        const edge = callee === chosen ? caller : count + callee;
        if (countedUntil[edge] <= run) {
          countedUntil[edge] = ends[run];
          sums[edge] += total[run];
        }
      }
      caller = callee;
    }
  }
  return { callers: sums.subarray(0, count), callees: sums.subarray(count) };
}
