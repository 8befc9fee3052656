// The menus, switches and search box, and the line that says what they have selected.

import { changeOf, describe, settled, showAmount, showChange, spellAmount } from "./amounts.js";
import { IDLE_FLAG } from "./data.js";
import { byId, element, faint, inputById } from "./dom.js";
import { weigher } from "./selection.js";
import { currentView, go, positionIn } from "./view.js";
/** @import {Coloring} from "./colors.js" */
/** @import {Data} from "./data.js" */
/** @import {Filter, Selection} from "./selection.js" */
/** @import {View} from "./view.js" */

const MENUS = /** @type {const} */ (["thread", "weight", "label", "color"]);
const SWITCHES = /** @type {const} */ (["idle", "inverted", "hide"]);

/** @param {string} id @param {boolean} isOffered */
const offer = (id, isOffered) => Object.assign(byId(id).parentElement ?? {}, { hidden: !isOffered });

/** @param {string} id @param {[value: string, text: string][]} items */
function fillMenu(id, items) {
  byId(id).replaceChildren();
  for (const [value, text] of items) byId(id).append(new Option(text, value));
}

/** @param {Data} data @param {Coloring[]} colorings */
export function listenToControls({ weights, functions }, colorings) {
  fillMenu(
    "weight",
    weights.map(({ name, details }, at) => [`${at}`, name + details]),
  );
  fillMenu(
    "color",
    colorings.map(({ name }) => [name, name]),
  );
  offer(
    "color",
    colorings.some(({ colors }) => colors.size > 0),
  );
  offer(
    "hide",
    functions.some(([, , isBoilerplate]) => isBoilerplate),
  );
  for (const id of MENUS) {
    byId(id).onchange = () => go({ [id]: inputById(id).value, ...(id === "color" && { only: "" }) });
  }
  for (const id of SWITCHES) {
    // A path through one shape of the graph means nothing in another.
    byId(id).onchange = () => go({ [id]: `${+inputById(id).checked}`, ...(id !== "idle" && { zoom: "" }) });
  }
  byId("search").oninput = () => go({ search: inputById("search").value }, currentView().search !== "");
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
}

/**
 * Lists the threads and labels, the heaviest first, each with what choosing it would count. Those
 * with nothing are left out, unless they are chosen.
 * @param {Data} data
 * @param {Filter} filter
 * @param {string[]} view
 */
export function fillMenus({ threads, labelSets, texts, isDiff }, filter, ...[thread, label, from, to]) {
  const { rows, scale } = filter.weight;
  const weightOf = weigher(filter.weight, from, to);
  /** @type {Map<number, number>[]} */
  const [byThread, bySet] = [new Map(), new Map()];
  /** @type {(sums: Map<number, number>, key: number, weight: number) => void} */
  const add = (sums, key, weight) => void sums.set(key, (sums.get(key) ?? 0) + weight);
  for (let row = 0; row < rows.values.length; row++) {
    const weight = rows.flags[row] & IDLE_FLAG && !filter.countsIdle ? 0 : weightOf(row);
    if (weight !== 0 && filter.hasLabel(row)) add(byThread, rows.threads[row], weight);
    if (weight !== 0 && filter.hasThread(row)) add(bySet, rows.labelSets[row], weight);
  }
  const amount = (/** @type {number} */ weight) => (isDiff ? "" : `: ${spellAmount(scale, settled(weight))}`);
  const ranked = (/** @type {Map<number, number>} */ sums) => [...sums].sort((a, b) => b[1] - a[1]);

  if (positionIn(thread, threads) >= 0) add(byThread, +thread, 0);
  fillMenu("thread", [["all", "all"]]);
  for (const [at, weight] of ranked(byThread)) {
    byId("thread").append(new Option(threads[at] + amount(weight), `${at}`));
  }
  offer("thread", threads.length > 1);

  /** @type {Map<number, Map<number, number>>} */
  const byKey = new Map();
  labelSets.forEach((set, at) => {
    for (const [key, value] of set) {
      if (!bySet.has(at) && `${key}.${value}` !== label) continue;
      const values = byKey.get(key) ?? new Map();
      add(values, value, bySet.get(at) ?? 0);
      byKey.set(key, values);
    }
  });
  fillMenu("label", [["", "any"]]);
  for (const [key, values] of byKey) {
    const group = byId("label").appendChild(element("optgroup", { label: texts[key] }));
    for (const [value, weight] of ranked(values)) {
      group.append(new Option(`${texts[key]}=${texts[value]}${amount(weight)}`, `${key}.${value}`));
    }
  }
  offer("label", byKey.size > 0);
  offer(
    "idle",
    rows.flags.some((flags) => flags & IDLE_FLAG),
  );
}

/**
 * @param {View} view
 * @param {Selection} selection
 * @param {{weights: number[], reading: string} | undefined} matched By side.
 * @param {boolean} isHang Whether this is the view that the page chose because of a hang.
 */
export function drawControls(view, selection, matched, isHang) {
  for (const id of MENUS) {
    const menu = /** @type {HTMLSelectElement} */ (byId(id));
    menu.value = view[id];
    menu.selectedIndex = Math.max(menu.selectedIndex, 0);
  }
  for (const id of SWITCHES) inputById(id).checked = view[id] === "1";
  if (inputById("search").value !== view.search) inputById("search").value = view.search;
  const reading = matched?.reading ? ` ${matched.reading}` : "";
  byId("matched").textContent = matched ? `Matches ${describe(selection, matched.weights)}${reading}` : "";

  const { weight, countsIdle, sides, gross, idle } = selection;
  const spell = (/** @type {number[]} */ weights) =>
    weights
      .map((it, side) => (side + 1 < weights.length ? showAmount : spellAmount)(weight.scale, settled(it)))
      .join(" → ");
  const totals = sides.map(({ total }) => total[0]);
  const change = totals.length > 1 ? ` (${showChange(weight.scale, changeOf(totals))})` : "";
  const notes = [
    idle.some(Boolean) ? `, ${countsIdle ? "with" : "without"} ${spell(idle)} idle` : "",
    isHang ? ", which is counted because the thread is mostly blocked" : "",
    totals.length === 1 && settled(totals[0]) < settled(gross[0])
      ? `; some weights are negative, so shares are of ${spell(gross)}, their sum without signs`
      : "",
  ];
  const whole = weight.isTimeTaken && !countsIdle ? "Busy" : "Total";
  byId("load").replaceChildren(
    element("strong", {}, `${whole} ${spell(totals)}${change}`),
    faint(notes.join("")),
  );
}
