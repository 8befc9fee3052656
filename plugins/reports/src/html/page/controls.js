// The menus, switches and search box, and the line that says what they have selected.

import { changeOf, describe, settled, showAmount, showChange, spellAmount } from "./amounts.js";
import { IDLE_FLAG } from "./data.js";
import { byId, element, faint, inputById } from "./dom.js";
import { currentView, go } from "./view.js";
/** @import {Coloring} from "./colors.js" */
/** @import {Data, Weight} from "./data.js" */
/** @import {Selection} from "./selection.js" */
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

/** Lists the threads and labels, the busiest first. @param {Data} data @param {Weight} weight */
export function fillMenus({ threads, labelSets, texts, isDiff }, { rows, scale }) {
  const [byThread, bySet] = [threads, labelSets].map((list) => new Float64Array(list.length));
  rows.values.forEach((value, row) => {
    if (rows.flags[row] & IDLE_FLAG) return;
    byThread[rows.threads[row]] += value;
    bySet[rows.labelSets[row]] += value;
  });
  const amount = (/** @type {number} */ weight) => (isDiff ? "" : `: ${spellAmount(scale, settled(weight))}`);
  const ranked = [...threads.keys()].sort((a, b) => byThread[b] - byThread[a]);
  fillMenu("thread", [["all", "all"]]);
  for (const at of ranked) byId("thread").append(new Option(threads[at] + amount(byThread[at]), `${at}`));
  offer("thread", threads.length > 1);

  /** @type {Map<number, Map<number, number>>} */
  const byKey = new Map();
  labelSets.forEach((set, at) => {
    for (const [key, value] of set) {
      const values = byKey.get(key) ?? new Map();
      byKey.set(key, values.set(value, (values.get(value) ?? 0) + bySet[at]));
    }
  });
  fillMenu("label", [["", "any"]]);
  for (const [key, values] of byKey) {
    const group = byId("label").appendChild(element("optgroup", { label: texts[key] }));
    for (const [value, weight] of [...values].sort((a, b) => b[1] - a[1])) {
      group.append(new Option(`${texts[key]}=${texts[value]}${amount(weight)}`, `${key}.${value}`));
    }
  }
  offer("label", byKey.size > 0);
  offer(
    "idle",
    rows.flags.some((flags) => flags & IDLE_FLAG),
  );
}

/** @param {View} view @param {Selection} selection @param {number[] | undefined} matched By side. */
export function drawControls(view, selection, matched) {
  for (const id of MENUS) {
    const menu = /** @type {HTMLSelectElement} */ (byId(id));
    menu.value = view[id];
    menu.selectedIndex = Math.max(menu.selectedIndex, 0);
  }
  for (const id of SWITCHES) inputById(id).checked = view[id] === "1";
  if (inputById("search").value !== view.search) inputById("search").value = view.search;
  byId("matched").textContent = matched ? `Matches ${describe(selection, matched)}` : "";

  const { weight, countsIdle, sides, gross, idle } = selection;
  const spell = (/** @type {number[]} */ weights) =>
    weights
      .map((it, side) => (side + 1 < weights.length ? showAmount : spellAmount)(weight.scale, settled(it)))
      .join(" → ");
  const totals = sides.map(({ total }) => total[0]);
  const change = totals.length > 1 ? ` (${showChange(weight.scale, changeOf(totals))})` : "";
  const notes = [
    idle.some(Boolean) ? `, ${countsIdle ? "with" : "without"} ${spell(idle)} idle` : "",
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
