// What a search finds: its weight, and the blocks behind which it lies undrawn.

import { totalWeights } from "./calls.js";
/** @import {Block, BlockTree} from "./blocks.js" */
/** @import {Data} from "./data.js" */
/** @import {Selection} from "./selection.js" */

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

export class UndrawnMatches {
  /** @param {BlockTree} blocks @param {boolean[]} matches By function. */
  constructor(blocks, matches) {
    const { tree, sites } = blocks.data;
    const { parents, starts, frames } = tree;
    this.blocks = blocks;
    this.isMatch = Uint8Array.from(sites.function, (id) => +matches[id]);
    // By run: the positions of its first and last match, and whether there is one above and below.
    this.first = new Float64Array(parents.length).fill(Infinity);
    this.last = new Float64Array(parents.length).fill(-1);
    this.above = new Uint8Array(parents.length);
    this.below = new Uint8Array(parents.length);
    for (let run = 1; run < parents.length; run++) {
      if (blocks.selection.widths.total[run] === 0) continue;
      this.above[run] = this.above[parents[run]] | +(this.last[parents[run]] >= 0);
      for (let at = starts[run], end = starts[run + 1]; at < end; at++) {
        if (!this.isMatch[frames[at]]) continue;
        this.first[run] = Math.min(this.first[run], at);
        this.last[run] = at;
      }
    }
    for (let run = parents.length - 1; run > 0; run--) {
      this.below[parents[run]] |= this.below[run] | +(this.last[run] >= 0);
    }
  }

  /** Whether stripes hold a match, at any depth. @param {Block} stripes */
  areWithin(stripes) {
    const { calls } = stripes;
    for (let call = 0; call < calls.length; call += 3) {
      const [source, run, at] = [calls[call], calls[call + 1], calls[call + 2]];
      const isBeyond = this.blocks.isInverted
        ? this.first[run] <= at || this.above[run]
        : this.last[run] >= at || (source >= 0 && this.below[run]);
      if (isBeyond) return true;
    }
    return this.areHiddenAt(stripes);
  }

  /** Whether hidden boilerplate that calls a block holds a match. @param {Block} block */
  areHiddenAt({ calls }) {
    const { parents, starts, frames } = this.blocks.data.tree;
    for (let call = 0; call < calls.length; call += 3) {
      for (let [run, at] = [calls[call + 1], calls[call + 2]]; run > 0; ) {
        at = at > starts[run] ? at - 1 : starts[(run = parents[run]) + 1] - 1;
        if (run === 0 || !this.blocks.isHidden[frames[at]]) break;
        if (this.isMatch[frames[at]]) return true;
      }
    }
    return false;
  }
}
