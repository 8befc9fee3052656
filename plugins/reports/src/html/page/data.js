// Unpacks what explorer.rs and columns.rs wrote.

import { unpack } from "../../unpack.js";
import { filterRuns } from "./calls.js";

/**
 * @typedef {{kind: "samples" | "bytes"} | {kind: "time", of: number} | {kind: "count", of: string}} Unit
 * @typedef {Unit & {isPerSecond?: boolean}} Scale
 *
 * @typedef {object} Judgement Which of a diff's changes are beyond noise.
 * @property {boolean} busy
 * @property {[own: boolean | null, total: boolean | null][]} functions Null where not tested.
 * @property {[title: string, rows: [id: number, change: number][]][]} lists
 *
 * @typedef {object} Rows The samples of one weight.
 * @property {Uint32Array} runs The run in whose last frame each ends.
 * @property {Uint32Array} threads
 * @property {Uint32Array} labelSets
 * @property {Uint32Array} flags
 * @property {Float64Array} values
 * @property {Float64Array} starts In nanoseconds.
 * @property {Float64Array} lengths Negative for a stretch that ends at its sample.
 * @property {boolean} hasTimes
 *
 * @typedef {{name: string, details: string, scale: Scale, isTimeTaken: boolean, rows: Rows}} Weight
 *
 * @typedef {Record<"function" | "file" | "line" | "library" | "category", Uint32Array>} Sites
 * What the page tells apart in a frame. 0 stands for none, except as a function.
 *
 * @typedef {object} Tree Runs of frames without a branch, depth first. Run 0 is the root.
 * @property {Uint32Array} parents
 * @property {Uint32Array} ends The first run that is not below each.
 * @property {Uint32Array} starts Where each run's frames start, and where the last one's end.
 * @property {Uint32Array} frames Sites.
 *
 * @typedef {object} Data
 * @property {string[]} threads
 * @property {number | null} firstThread
 * @property {boolean | null} countsIdle
 * @property {boolean} isDiff
 * @property {boolean} isPerSecond
 * @property {Judgement | null} judgement
 * @property {number | null} duration In nanoseconds.
 * @property {number | null} date
 * @property {Weight[]} weights
 * @property {[name: string, line: number, isBoilerplate: number][]} functions
 * @property {string[]} texts
 * @property {[key: number, value: number][][]} labelSets
 * @property {Sites} sites
 * @property {Tree} tree
 * @property {(run: number, id: number) => boolean} mayHold False only where a run lacks the function.
 */

export const IDLE_FLAG = 1;
export const NEW_SIDE_FLAG = 2;

class ColumnReader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  varint() {
    let number = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.bytes[this.at++];
      number |= (byte & 0x7f) << shift;
      if (!(byte & 0x80)) return number >>> 0;
    }
  }

  text() {
    const length = this.varint();
    return new TextDecoder().decode(this.bytes.subarray(this.at, (this.at += length)));
  }

  integers() {
    const numbers = new Uint32Array(this.varint());
    for (let index = 0; index < numbers.length; index++) numbers[index] = this.varint();
    return numbers;
  }

  floats() {
    const numbers = new Float64Array(this.varint());
    const bytes = new Uint8Array(numbers.buffer);
    for (let plane = 0; plane < 8; plane++) {
      for (let to = plane; to < bytes.length; to += 8) bytes[to] = this.bytes[this.at++];
    }
    return numbers;
  }
}

/** @param {string} base64 @returns {Promise<Data>} */
export async function readData(base64) {
  const reader = new ColumnReader(await unpack(base64));

  /** @type {Data} */
  const data = JSON.parse(reader.text());
  const next = () => reader.integers();
  data.sites = { function: next(), file: next(), line: next(), library: next(), category: next() };
  data.tree = linkRuns(next(), next(), next());
  data.mayHold = filterRuns(data.tree, data.sites.function);
  for (const weight of data.weights) {
    const ids = { runs: next(), threads: next(), labelSets: next(), flags: next() };
    const [values, starts, lengths] = [reader.floats(), reader.floats(), reader.floats()];
    for (let row = 1; row < starts.length; row++) starts[row] += starts[row - 1];
    const hasTimes = starts.length > 0 && starts.length === values.length;
    weight.rows = { ...ids, values, starts, lengths, hasTimes };
    weight.scale.isPerSecond = data.isPerSecond;
  }
  return data;
}

/**
 * @param {Uint32Array} depths By run after the root, as are the lengths.
 * @param {Uint32Array} lengths
 * @param {Uint32Array} frames
 * @returns {Tree}
 */
function linkRuns(depths, lengths, frames) {
  const count = depths.length + 1;
  const parents = new Uint32Array(count);
  const ends = new Uint32Array(count).fill(count);
  const starts = new Uint32Array(count + 1);
  const open = [0];
  for (let run = 1; run < count; run++) {
    for (const closed of open.splice(depths[run - 1])) ends[closed] = run;
    parents[run] = open[open.length - 1];
    open.push(run);
    starts[run + 1] = starts[run] + lengths[run - 1];
  }
  return { parents, ends, starts, frames };
}
