// What the colours of the graph stand for, and their legend.

import { selfWeights, totalWeights } from "./calls.js";
import { byId, element, faint, link } from "./dom.js";
import { go } from "./view.js";
/** @import {Data} from "./data.js" */
/** @import {Selection} from "./selection.js" */

/** Paul Tol's light scheme, made for black labels and for readers who are colour-blind. */
const PALETTE = ["#77aadd", "#eedd88", "#ee8866", "#44bb99", "#ffaabb", "#99ddff", "#bbcc33"];
const NEUTRAL = "var(--neutral)";
/** A colouring says little if one group has more of the self weight, or if more is left grey. */
const DOMINANT_SHARE = 0.9;
const GREY_SHARE = 0.5;
/** Up to three parts of it, before a class and a method. */
const JAVA_PACKAGE = /^([a-z]\w*(?:[./][a-z]\w*){0,2})(?:[./][a-z]\w*)*[./][A-Z][\w$/]*\.[<\w]/;

/**
 * @typedef {object} Coloring
 * @property {string} name
 * @property {(site: number, category: number) => string} groupOf Empty for none.
 * @property {Map<string, string>} colors Of the groups that have one.
 * @property {boolean} isTelling
 * @property {number} colored The self weight of the groups that have a colour.
 */

/** @param {string} path */
export const fileName = (path) => path.replace(/^.*[/\\](?=.)/, "");

/**
 * A script's file, or else the start of a qualified name: `std`, `net/http`, `Lean.Meta`.
 * @param {string} name
 * @param {string} file
 */
function moduleOf(name, file) {
  if (/\.([cm]?[jt]sx?|py|rb)$|^node:/.test(file)) return file.startsWith("node:") ? "node" : fileName(file);
  const java = file.endsWith(".go") ? null : JAVA_PACKAGE.exec(name);
  if (java) return java[1];
  const qualified = /^<?(\w+)::|^([\w.-]+\/[\w./-]*?)\.[^/]*$|^(\w+\.\w+)\.\w|^(\w+)\.[(A-Za-z]/.exec(name);
  const module = qualified?.slice(1).find(Boolean) ?? "";
  return file.endsWith(".go") && !module.includes("/") ? module.split(".")[0] : module;
}

/**
 * The colourings that the profile allows. They go by one selection, so that a group keeps its colour.
 * @param {Data} data
 * @param {Selection} selection
 * @returns {Coloring[]}
 */
export function coloringsOf({ sites, texts, functions, tree }, { widths }) {
  /** @type {string[]} */
  const modules = [];
  /** @type {Record<string, Coloring["groupOf"]>} */
  const groupings = {
    library: (site) => texts[sites.library[site]],
    category: (_, category) => texts[category],
    module: (site) => {
      const id = sites.function[site];
      return (modules[id] ??= moduleOf(functions[id][0], texts[sites.file[site]]));
    },
  };
  const colorings = Object.entries(groupings).map(([name, groupOf]) => {
    const positions = new Map([["", 0]]);
    const groups = sites.category.map((category, site) => {
      const group = groupOf(site, category);
      if (!positions.has(group)) positions.set(group, positions.size);
      return positions.get(group) ?? 0;
    });
    const [own, total] = [selfWeights, totalWeights].map((sum) => sum(tree, widths, groups, positions.size));
    const ranked = [...positions].slice(1).sort(([, a], [, b]) => own[b] + total[b] - own[a] - total[a]);
    const colors = new Map(ranked.slice(0, PALETTE.length).map(([group], at) => [group, PALETTE[at]]));
    const colored = ranked.slice(0, PALETTE.length).reduce((sum, [, at]) => sum + own[at], 0);
    const isMostlyGrey = widths.total[0] - colored > GREY_SHARE * widths.total[0];
    const isTelling = !isMostlyGrey && own.every((weight) => weight <= DOMINANT_SHARE * widths.total[0]);
    return { name, groupOf, colors, isTelling, colored };
  });
  const usable = colorings.filter((coloring) => coloring.colors.size > 0);
  return usable.length > 0 ? usable : colorings.slice(0, 1);
}

/** The first that tells much, or else the one that leaves the least grey. @param {Coloring[]} colorings */
export const bestOf = (colorings) =>
  colorings.find(({ isTelling }) => isTelling) ?? colorings.toSorted((a, b) => b.colored - a.colored).at(0);

/** @param {Coloring} coloring @param {string} group */
export const colorOf = ({ colors }, group) => colors.get(group) ?? (colors.size > 0 ? NEUTRAL : PALETTE[0]);

/** @param {string} color */
function swatch(color) {
  const made = element("span", { className: "swatch" });
  made.style.setProperty("--fill", color);
  return made;
}

/**
 * @param {Coloring | undefined} coloring None in a diff.
 * @param {string} only The group that stands out.
 * @param {Selection} selection
 */
export function drawLegend(coloring, only, { judgement }) {
  if (!coloring) {
    const noise = judgement ? "pale where it was not tested for noise" : "noise included";
    byId("legend").replaceChildren(
      element("span", {}, swatch("var(--grew)"), "grew (+)"),
      element("span", {}, swatch("var(--shrank)"), "shrank (−)"),
      element("s", {}, "gone"),
      ...(judgement ? [element("span", {}, swatch("var(--noise)"), "within noise")] : []),
      faint(`Width is base plus new; the shaded part is the change, ${noise}.`),
    );
    return;
  }
  const entries = [...coloring.colors].map(([group, color], at) => {
    const entry = link(`legend-${at}`, () => go({ only: group === only ? "" : group }), swatch(color), group);
    return Object.assign(entry, { ariaPressed: `${group === only}`, title: "Show only this colour" });
  });
  const others = entries.length > 0 ? [element("span", {}, swatch(NEUTRAL), "other")] : [];
  byId("legend").replaceChildren(...entries, ...others);
}
