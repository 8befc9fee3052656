// The blocks of the flame graph. Calls are merged by function, and only where the graph gets to them.

/** @import {Data} from "./data.js" */
/** @import {Selection} from "./selection.js" */

/**
 * @typedef {object} Block
 * @property {number} function -1 for the root and for stripes.
 * @property {Block | undefined} parent
 * @property {number} width
 * @property {number[]} calls Three numbers for each: the run whose total it weighs (or `~run` for
 *   that run's self weight), and the run and position of its frame.
 * @property {Block[]} [children] The widest first.
 * @property {string} [span] Of stripes: which of the parent's children they stand for, as `from-to`.
 * @property {Map<string, Block>} [stripes] By span.
 */

/** @typedef {(source: number, run: number, at: number) => void} AddCall */

export class BlockTree {
  /**
   * @param {Data} data
   * @param {Selection} selection
   * @param {boolean} isInverted
   * @param {boolean} hidesBoilerplate A function in which samples end is shown even so.
   */
  constructor(data, selection, isInverted, hidesBoilerplate) {
    this.data = data;
    this.selection = selection;
    this.isInverted = isInverted;
    this.isHidden = data.sites.function.map((id) => (hidesBoilerplate ? data.functions[id][2] : 0));
    /** @type {Block} */
    this.root = { function: -1, parent: undefined, width: selection.widths.total[0], calls: [0, 0, -1] };
  }

  /** @param {Block} parent */
  childrenOf(parent) {
    if (parent.children) return parent.children;
    const { tree, sites, functions } = this.data;
    const { own, total } = this.selection.widths;
    /** @type {Map<number, Block>} */
    const children = new Map();
    /** @type {AddCall} */
    const add = (source, run, at) => {
      const id = sites.function[tree.frames[at]];
      let block = children.get(id);
      if (!block) children.set(id, (block = { function: id, parent, width: 0, calls: [] }));
      block.width += source < 0 ? own[~source] : total[source];
      block.calls.push(source, run, at);
    };
    const { calls } = parent;
    if (this.isInverted && parent === this.root) {
      own.forEach((weight, run) => weight && add(~run, run, tree.starts[run + 1] - 1));
    } else {
      for (let call = 0; call < calls.length; call += 3) {
        if (this.isInverted) this.addCaller(calls[call], calls[call + 1], calls[call + 2], add);
        else if (calls[call] >= 0) this.addCallees(calls[call + 1], calls[call + 2], add);
      }
    }
    parent.children = [...children.values()].sort(
      (a, b) => b.width - a.width || (functions[a.function][0] < functions[b.function][0] ? -1 : 1),
    );
    return parent.children;
  }

  /** Several of a block's children as one block. @param {Block} parent @param {number} from @param {number} to */
  stripesOf(parent, from, to) {
    const span = `${from}-${to}`;
    const known = parent.stripes?.get(span);
    if (known) return known;
    const children = this.childrenOf(parent).slice(from, to);
    /** @type {number[] | undefined} */
    let calls;
    /** @type {Block} */
    const stripes = {
      function: -1,
      parent,
      width: children.reduce((sum, child) => sum + child.width, 0),
      // Most stripes are only drawn.
      get calls() {
        return (calls ??= children.flatMap((child) => child.calls));
      },
      children,
      span,
    };
    (parent.stripes ??= new Map()).set(span, stripes);
    return stripes;
  }

  /**
   * The children that are wide enough, and then stripes for the others.
   * @param {Block} parent
   * @param {number} narrowest
   * @param {number} widestStripes So that opening stripes always makes their calls wider.
   */
  partsOf(parent, narrowest, widestStripes) {
    const children = this.childrenOf(parent);
    const parts = children.filter((child) => child.width >= narrowest);
    for (let [from, to, width] = [parts.length, parts.length, 0]; to < children.length; ) {
      width += children[to++].width;
      if (width < widestStripes && to < children.length) continue;
      parts.push(this.stripesOf(parent, from, to));
      [from, width] = [to, 0];
    }
    return parts;
  }

  /** @param {number} callerRun @param {number} callerAt @param {AddCall} add */
  addCallees(callerRun, callerAt, add) {
    const { starts, ends, frames } = this.data.tree;
    const { own, total } = this.selection.widths;
    const pending = [callerRun];
    for (let run; (run = pending.pop()) !== undefined;) {
      const end = starts[run + 1];
      let at = run === callerRun ? callerAt + 1 : starts[run];
      while (at < end && this.isHidden[frames[at]]) at++;
      if (at < end) {
        add(run, run, at);
        continue;
      }
      if (own[run] && this.isHidden[frames[end - 1]]) add(~run, run, end - 1);
      for (let child = run + 1; child < ends[run]; child = ends[child]) {
        if (total[child]) pending.push(child);
      }
    }
  }

  /** @param {number} source @param {number} run @param {number} at @param {AddCall} add */
  addCaller(source, run, at, add) {
    const { starts, parents, frames } = this.data.tree;
    do {
      if (at === starts[run]) {
        run = parents[run];
        if (run === 0) return;
        at = starts[run + 1];
      }
    } while (this.isHidden[frames[--at]]);
    add(source, run, at);
  }

  /** Follows a path of functions as far as it has samples. @param {string} path */
  find(path) {
    let block = this.root;
    for (const id of path ? path.split(".") : []) {
      const [from, to] = /^\d+-\d+$/.test(id) ? id.split("-").map(Number) : [];
      const child = to
        ? this.stripesOf(block, from, to)
        : this.childrenOf(block).find((it) => `${it.function}` === id);
      if (!child?.width) break;
      block = child;
    }
    return block;
  }

  /** By side. @param {Block} block */
  weightsOf(block) {
    const { calls } = block;
    let { parent } = block;
    while (parent?.span) parent = parent.parent;
    const { starts } = this.data.tree;
    const own = this.selection.sides.map(() => 0);
    const total = own.slice();
    this.selection.sides.forEach((weights, side) => {
      for (let call = 0; call < calls.length; call += 3) {
        const [source, run, at] = [calls[call], calls[call + 1], calls[call + 2]];
        total[side] += source < 0 ? weights.own[~source] : weights.total[source];
        const isLeaf = this.isInverted ? parent === this.root : at === starts[run + 1] - 1;
        if (isLeaf) own[side] += weights.own[run];
      }
    });
    return { own, total };
  }

  /** The site of a block's widest call, and its category, which may be a caller's. @param {Block} block */
  placeOf({ calls }) {
    const { tree, sites } = this.data;
    const { own, total } = this.selection.widths;
    const width = (/** @type {number} */ call) => (calls[call] < 0 ? own[~calls[call]] : total[calls[call]]);
    let widest = 0;
    for (let call = 3; call < calls.length; call += 3) if (width(call) > width(widest)) widest = call;
    let [run, at] = [calls[widest + 1], calls[widest + 2]];
    const site = tree.frames[at];
    while (run > 0 && !sites.category[tree.frames[at]]) {
      at = at > tree.starts[run] ? at - 1 : tree.starts[(run = tree.parents[run]) + 1] - 1;
    }
    return { site, category: run > 0 ? sites.category[tree.frames[at]] : 0 };
  }
}

/** From the root to a block. @param {Block} block */
export function ancestry(block) {
  const blocks = [block];
  for (let above = block.parent; above; above = above.parent) blocks.push(above);
  return blocks.reverse();
}

/** As `BlockTree.find` takes it. @param {Block} block */
export const pathOf = (block) =>
  ancestry(block)
    .slice(1)
    .map((it) => it.span ?? it.function)
    .join(".");
