// Opens the page, and draws again what a change of view has outdated.

import { searchNames } from "../../search.js";
import { BlockTree } from "./blocks.js";
import { drawChanges } from "./changes.js";
import { bestOf, coloringsOf, drawLegend } from "./colors.js";
import { drawControls, fillMenus, listenToControls } from "./controls.js";
import { readData } from "./data.js";
import { byId } from "./dom.js";
import { drawGraph } from "./graph.js";
import { UndrawnMatches, weightUnder } from "./matches.js";
import { filterOf, isMostlyBlocked, select } from "./selection.js";
import { drawActivity, drawRange, listenToStrip } from "./strip.js";
import { drawDetails, drawFunctions, listFunctions } from "./tables.js";
import { currentView, defaultView, positionIn, remembered } from "./view.js";
/** @import {Block} from "./blocks.js" */
/** @import {Data} from "./data.js" */
/** @import {Selection} from "./selection.js" */

/** Where stacks are deeper on average, the first screen would show little but boilerplate. */
const DEEP_STACK = 20;

/** @param {Data} data @param {Selection} selection */
function meanDepth({ tree: { starts } }, { widths: { total } }) {
  return total.reduce((sum, weight, run) => sum + weight * (starts[run + 1] - starts[run]), 0) / total[0];
}

/** @param {Data} data */
function greatestDepth({ tree: { parents, starts } }) {
  const depths = new Uint32Array(parents.length);
  for (let run = 1; run < parents.length; run++)
    depths[run] = depths[parents[run]] + starts[run + 1] - starts[run];
  return depths.reduce((a, b) => Math.max(a, b));
}

/**
 * A function that is chosen from a list gets the focus, so that Tab goes on to its callers. Otherwise
 * the focus stays with what has replaced its element, or with the nearest thing to that.
 * @param {Element} focused Before the page was drawn again.
 * @param {string} id
 * @param {number} chosen
 * @param {number} lastChosen
 */
function moveFocus(focused, id, chosen, lastChosen) {
  if (chosen >= 0 && chosen !== lastChosen && /^(top|callers|callees|change)-\d/.test(id)) {
    byId("chosen").focus({ preventScroll: true });
    byId("details").scrollIntoView({ block: "nearest" });
  } else if (!focused.isConnected || focused.matches(":disabled")) {
    const nearest = id === "all-time" ? ["from"] : [id, `top-${lastChosen}`, "search"];
    const target = nearest.map((it) => document.getElementById(it)).find(Boolean);
    target?.focus({ preventScroll: target.id === id });
  }
}

/** @param {Data} data */
function explore(data) {
  const filtered = remembered((/** @type {string[]} */ ...[weight, thread, label, idle]) =>
    filterOf(data, { weight, thread, label, idle }),
  );
  const selected = remembered(select);
  const selectionOf = (/** @type {typeof defaultView} */ view) => {
    const filter = filtered(view.weight, view.thread, view.label, view.idle);
    return { filter, selection: selected(data, filter, view.from, view.to) };
  };

  defaultView.thread = `${data.firstThread ?? "all"}`;
  const isHang = data.countsIdle === null && isMostlyBlocked(data, filterOf(data, defaultView));
  defaultView.idle = `${+(data.countsIdle ?? isHang)}`;
  const first = selectionOf(defaultView).selection;
  const colorings = data.isDiff ? [] : coloringsOf(data, first);
  defaultView.color = bestOf(colorings)?.name ?? "";
  defaultView.hide = `${+(meanDepth(data, first) > DEEP_STACK)}`;

  const blockTree = remembered(
    (/** @type {ConstructorParameters<typeof BlockTree>} */ ...args) => new BlockTree(...args),
  );
  const names = data.functions.map(([name]) => name);
  const [searched, matchedWeight] = [remembered(searchNames), remembered(weightUnder)];
  const undrawnMatches = remembered(
    (/** @type {ConstructorParameters<typeof UndrawnMatches>} */ ...args) => new UndrawnMatches(...args),
  );
  const [updateMenus, updateActivity] = [remembered(fillMenus), remembered(drawActivity)];
  const [listed, updateDetails] = [remembered(listFunctions), remembered(drawDetails)];
  /** @type {Block | undefined} */
  let lastTop;
  let lastChosen = -1;

  const draw = () => {
    const view = currentView();
    const focused = document.activeElement;
    const focusId = focused?.closest("#graph, #trail") ? "top-block" : focused?.id;
    const { filter, selection } = selectionOf(view);
    const found = view.search ? searched(names, view.search) : undefined;
    const matches = found?.matches;
    const chosen = positionIn(view.function, data.functions);
    const coloring = colorings.find(({ name }) => name === view.color) ?? colorings.at(0);
    const tree = blockTree(data, selection, view.inverted === "1", view.hide === "1");
    const top = tree.find(view.zoom);
    const matched = found && { weights: matchedWeight(data, selection, found.matches), reading: found.reading };
    const undrawn = matches && undrawnMatches(tree, matches);

    // First, since it measures the page, which after any change would take a layout of its own.
    drawGraph({ tree, top, coloring, only: view.only, matches, undrawn, chosen }, top === lastTop);
    updateMenus(data, filter, view.thread, view.label, view.from, view.to);
    drawControls(view, selection, matched, isHang && filter.countsIdle && view.thread === defaultView.thread);
    updateActivity(data, filter);
    drawRange(data, view);
    drawLegend(coloring, view.only, selection);
    drawFunctions(data, listed(data, selection, view.sort, matches), chosen);
    updateDetails(data, selection, chosen);
    if (focused && focusId) moveFocus(focused, focusId, chosen, lastChosen);
    [lastTop, lastChosen] = [top, chosen];
    document.body.dataset.view = location.hash.slice(1);
  };

  const date = new Date(data.date ?? NaN).toJSON();
  if (date) document.querySelector("header p")?.append(` · ${date.replace(/T(.*):.*/, " $1")} UTC`);
  byId("graph").style.setProperty("--levels", `${greatestDepth(data) + 1}`);
  drawChanges(data);
  listenToControls(data, colorings);
  listenToStrip(data);
  byId("status").hidden = true;
  byId("explorer").hidden = false;
  addEventListener("hashchange", draw);
  // A phone's keyboard and address bar change only the height.
  const drawAtWidth = remembered((/** @type {number} */ width) => width > 0 && draw());
  const fit = () => {
    drawAtWidth(byId("graph").offsetWidth);
    byId("graph").dispatchEvent(new Event("resize"));
  };
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(byId("graph"));
  fit();
}

try {
  explore(await readData(byId("data").textContent ?? ""));
} catch (error) {
  Object.assign(byId("status"), { hidden: false, textContent: `This page cannot be shown: ${error}` });
  throw error;
}
