// Draws the flame graph with its trail and tooltip, and moves through it by keyboard.

import { changeOf, describe } from "./amounts.js";
import { ancestry, pathOf } from "./blocks.js";
import { colorOf } from "./colors.js";
import { byId, clamp, element, faint, link } from "./dom.js";
import { go } from "./view.js";
/** @import {Block, BlockTree} from "./blocks.js" */
/** @import {Coloring} from "./colors.js" */
/** @import {UndrawnMatches} from "./matches.js" */

/** In pixels. Narrower blocks are hard to hit, and so many that drawing them delays a click. */
const NARROWEST_BLOCK = 6;
/** As a fraction of the graph. */
const WIDEST_STRIPES = 1 / 8;
const CHARACTER_WIDTH = 6.6;
/** Deep graphs are drawn as far as the reader has scrolled, and this many levels more. */
const LEVELS_AHEAD = 8;
const TRAIL_STEPS = 4;
const QUALIFIER = /^[\w-]+(::|\.|\/)(?=[^\d\s])(?!\w{1,4}( |$))/;

/**
 * @typedef {object} Picture
 * @property {BlockTree} tree
 * @property {Block} top The block that is zoomed into.
 * @property {Coloring | undefined} coloring None in a diff.
 * @property {string} only
 * @property {boolean[] | undefined} matches By function.
 * @property {UndrawnMatches | undefined} undrawn
 * @property {number} chosen
 *
 * @typedef {{block: Block, left: number}} Placed Its left edge is a fraction of the graph.
 */

/** @param {Picture} picture @param {Block} block */
function nameOf({ tree }, block) {
  if (!block.span) return block.parent ? tree.data.functions[block.function][0] : "all";
  return block.children?.length === 1 ? "1 narrow call" : `${block.children?.length} narrow calls`;
}

/** @param {Block} block */
const zoomTo = (block) => go({ zoom: pathOf(block), function: block.function < 0 ? "" : `${block.function}` });

/** Whether a block's function changed beyond noise; null if not tested. @param {Picture} picture @param {Block} block */
function isReal({ tree }, block) {
  const { judgement } = tree.selection;
  if (!judgement || block.span) return null;
  if (!block.parent) return judgement.busy;
  const isInnermost = tree.isInverted && block.parent === tree.root;
  return judgement.functions[block.function][isInnermost ? 0 : 1];
}

/** @param {Picture} picture @param {Block} stripes */
function stripesElement(picture, stripes) {
  const made = element("button", { className: "slivers", tabIndex: -1, ariaLabel: nameOf(picture, stripes) });
  made.classList.toggle("holds-match", Boolean(picture.undrawn?.areWithin(stripes)));
  return made;
}

/**
 * Drops qualifiers from the front while a name is too long, since its end says the most. A last
 * word as short as `run` keeps the one before it.
 * @param {string} name
 * @param {number} pixels
 */
function fitted(name, pixels) {
  const room = pixels / CHARACTER_WIDTH - 1;
  if (room < 3) return "";
  let rest = name;
  for (let qualifier; rest.length > room && (qualifier = QUALIFIER.exec(rest)); ) {
    rest = rest.slice(qualifier[0].length);
  }
  return (rest === name || room < 12 ? rest : `…${rest}`).slice(0, 2 * room);
}

/** @param {Picture} picture @param {Block} block @param {number} pixels */
function blockElement(picture, block, pixels) {
  const { tree, coloring, matches, only } = picture;
  const name = nameOf(picture, block);
  const made = element("button", { className: "block", tabIndex: -1, ariaLabel: name });
  let [label, group] = [fitted(name, pixels), ""];
  if (coloring) {
    const place = block.function >= 0 && tree.placeOf(block);
    group = place ? coloring.groupOf(place.site, place.category) : "";
    made.style.setProperty("--fill", place ? colorOf(coloring, group) : "var(--neutral)");
  } else {
    const { total } = tree.weightsOf(block);
    const change = changeOf(total);
    made.classList.add("changed");
    made.classList.toggle("gone", total[0] !== 0 && total[1] === 0);
    made.style.setProperty("--fill", change > 0 ? "var(--grew)" : "var(--shrank)");
    made.style.setProperty("--part", `${(100 * Math.abs(change)) / block.width}%`);
    const verdict = tree.selection.judgement ? isReal(picture, block) : true;
    made.classList.toggle("noise", verdict === false);
    made.classList.toggle("untested", verdict === null);
    if (label && change !== 0 && verdict !== false) label = `${change > 0 ? "+" : "−"} ${label}`;
  }
  made.classList.toggle("holds-match", Boolean(picture.undrawn?.areHiddenAt(block)));
  made.classList.toggle("match", Boolean(matches?.[block.function]));
  made.classList.toggle("dim", Boolean((matches && !matches[block.function]) || (only && group !== only)));
  made.classList.toggle("chosen", !matches && block.function >= 0 && block.function === picture.chosen);
  made.textContent = label;
  return made;
}

/** @param {Picture} picture @param {Block} block @param {number} x @param {number} y */
function showTip(picture, block, x, y) {
  const { selection, data } = picture.tree;
  const { own, total } = picture.tree.weightsOf(block);
  const lines = [`Total ${describe(selection, total)}`, `Self ${describe(selection, own)}`];
  if (selection.judgement && !block.span) {
    const verdict = isReal(picture, block);
    const words = verdict ? "is beyond noise" : verdict === null ? "was not tested for noise" : "is within noise";
    lines.push(`${block.parent ? "The function's" : "This"} change ${words}`);
  }
  if (block.span ? picture.undrawn?.areWithin(block) : picture.undrawn?.areHiddenAt(block)) {
    lines.push(block.span ? "Holds a match" : "Hidden boilerplate that calls it matches");
  }
  const places = [];
  if (block.function >= 0) {
    const { site, category } = picture.tree.placeOf(block);
    const { sites, texts } = data;
    const line = sites.line[site] || data.functions[block.function][1];
    places.push(
      texts[sites.file[site]] + (line ? `:${line}` : ""),
      texts[sites.library[site]],
      texts[category],
    );
  }
  const tip = byId("tip");
  tip.replaceChildren(
    element("p", {}, element("strong", {}, nameOf(picture, block))),
    ...lines.map((line) => element("p", {}, line)),
    element("p", { className: "faint" }, places.filter(Boolean).join(" · ")),
  );
  tip.hidden = false;
  const above = y + 20 + tip.offsetHeight > innerHeight;
  tip.style.left = `${clamp(x + 12, 0, document.documentElement.clientWidth - tip.offsetWidth - 4)}px`;
  tip.style.top = `${Math.max(0, above ? y - tip.offsetHeight - 24 : y + 20)}px`;
}

const hideTip = () => void (byId("tip").hidden = true);

/** @param {Picture} picture */
function drawTrail(picture) {
  const { tree, top } = picture;
  const blocks = ancestry(top);
  /** @type {(Node | string)[]} */
  const steps = [];
  blocks.slice(0, -1).forEach((block, depth) => {
    const skipped = blocks.length - 1 - TRAIL_STEPS;
    if (depth > 0 && depth < skipped) return;
    const name = depth > 1 && depth === skipped ? `${depth} more` : fitted(nameOf(picture, block), 260);
    steps.push(
      link(`trail-${depth}`, () => zoomTo(block), name),
      tree.isInverted ? " ‹ " : " › ",
    );
  });
  const direction = tree.isInverted
    ? "Callers are below the functions in which samples end."
    : "Callees are below their callers.";
  const here = top.parent
    ? [element("strong", {}, nameOf(picture, top)), ` ${describe(tree.selection, tree.weightsOf(top).total)}`]
    : [faint(top.width > 0 ? `${direction} Click a block to zoom.` : "No sample counts in this view.")];
  byId("trail").replaceChildren(...steps, ...here);
}

/** @param {Picture} picture @param {boolean} keepsScroll */
export function drawGraph(picture, keepsScroll) {
  const { tree, top } = picture;
  const graph = byId("graph");
  const { clientWidth: pixels, clientHeight: height, scrollTop } = graph;
  const scrolled = keepsScroll ? scrollTop : 0;
  /** @type {Map<EventTarget | null, Block>} */
  const blocks = new Map();
  /** @type {Map<Block | undefined, HTMLElement>} */
  const elements = new Map();
  /** @type {Placed[]} */
  let pending = top.width > 0 ? [{ block: top, left: 0 }] : [];

  const drawLevel = () => {
    const level = element("div", { className: "level" });
    const placed = pending;
    pending = [];
    for (const { block, left } of placed) {
      const isStriped = block.span && block !== top;
      const width = block.width / top.width;
      const made = isStriped ? stripesElement(picture, block) : blockElement(picture, block, pixels * width);
      if (width * pixels < 1 && !made.classList.contains("holds-match")) continue;
      Object.assign(level.appendChild(made).style, { left: `${100 * left}%`, width: `${100 * width}%` });
      blocks.set(made, block);
      elements.set(block, made);
      let edge = left;
      for (const part of isStriped ? [] : partsOf(block)) {
        pending.push({ block: part, left: edge });
        edge += part.width / top.width;
      }
    }
    if (level.firstChild) graph.append(level);
  };
  const partsOf = (/** @type {Block} */ block) =>
    tree.partsOf(block, (NARROWEST_BLOCK / pixels) * top.width, WIDEST_STRIPES * top.width);
  const rowHeight = parseFloat(getComputedStyle(graph).getPropertyValue("--row"));
  const drawUntil = (/** @type {number} */ bottom) => {
    const levels = bottom / rowHeight + LEVELS_AHEAD;
    while (pending.length > 0 && graph.childElementCount < levels) drawLevel();
  };

  hideTip();
  drawTrail(picture);
  graph.replaceChildren();
  drawUntil(scrolled + height);
  if (scrolled !== scrollTop) graph.scrollTop = scrolled;
  Object.assign(elements.get(top) ?? {}, { id: "top-block", tabIndex: 0 });

  graph.onscroll = graph.onresize = () => drawUntil(graph.scrollTop + graph.clientHeight);
  graph.onclick = ({ target, detail: clicks }) => {
    const block = blocks.get(target);
    // The second of a double click would hit whatever the first has moved under the pointer.
    if (block && clicks < 2) zoomTo(block);
  };
  graph.onpointermove = ({ target, clientX, clientY }) => {
    const block = blocks.get(target);
    if (block) showTip(picture, block, clientX, clientY);
    else hideTip();
  };
  graph.onpointerleave = hideTip;
  graph.onkeyup = ({ target }) => {
    const block = blocks.get(target);
    const box = elements.get(block)?.getBoundingClientRect();
    if (!block || !box) return;
    showTip(picture, block, box.left, box.top + 4);
    target?.addEventListener("blur", hideTip);
  };
  graph.onkeydown = (event) => {
    const block = blocks.get(event.target);
    if (!block || event.altKey) return;
    if (event.key === "Escape" && top.parent) zoomTo(top.parent);
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const { previousSibling, nextSibling } = /** @type {HTMLElement} */ (event.target);
    /** @type {Record<string, Block | undefined>} */
    const neighbours = {
      ArrowUp: top.span && top.children?.includes(block) ? top : block.parent,
      ArrowDown: partsOf(block)[0],
      ArrowLeft: blocks.get(previousSibling),
      ArrowRight: blocks.get(nextSibling),
    };
    elements.get(neighbours[event.key])?.focus();
  };
}
