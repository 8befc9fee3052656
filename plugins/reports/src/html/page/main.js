// Opens the page, and draws again what a change of view has outdated.

import { BlockTree } from "./blocks.js";
import { coloringsOf, drawLegend } from "./colors.js";
import { drawControls, fillMenus, listenToControls } from "./controls.js";
import { readData } from "./data.js";
import { byId } from "./dom.js";
import { drawGraph } from "./graph.js";
import { filterOf, matchingFunctions, select, weightUnder } from "./selection.js";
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

  Object.assign(defaultView, { thread: `${data.firstThread ?? "all"}`, idle: `${+data.countsIdle}` });
  const first = selectionOf(defaultView).selection;
  const colorings = data.isDiff ? [] : coloringsOf(data, first);
  defaultView.color = (colorings.find(({ isTelling }) => isTelling) ?? colorings.at(0))?.name ?? "";
  defaultView.hide = `${+(meanDepth(data, first) > DEEP_STACK)}`;

  const blockTree = remembered(
    (/** @type {ConstructorParameters<typeof BlockTree>} */ ...args) => new BlockTree(...args),
  );
  const [matching, matchedWeight] = [remembered(matchingFunctions), remembered(weightUnder)];
  const [updateMenus, updateActivity] = [remembered(fillMenus), remembered(drawActivity)];
  const [listed, updateDetails] = [remembered(listFunctions), remembered(drawDetails)];
  /** @type {Block | undefined} */
  let lastTop;

  const draw = () => {
    const view = currentView();
    const focused = document.activeElement;
    const focusId = focused?.closest("#graph, #trail") ? "top-block" : focused?.id;
    const { filter, selection } = selectionOf(view);
    const matches = view.search ? matching(data, view.search) : undefined;
    const chosen = positionIn(view.function, data.functions);
    const coloring = colorings.find(({ name }) => name === view.color) ?? colorings.at(0);
    const tree = blockTree(data, selection, view.inverted === "1", view.hide === "1");
    const top = tree.find(view.zoom);

    updateMenus(data, filter.weight);
    drawControls(view, selection, matches && matchedWeight(data, selection, matches));
    updateActivity(data, filter);
    drawRange(data, view);
    drawLegend(coloring, view.only);
    drawFunctions(data, listed(data, selection, view.sort, matches), chosen);
    updateDetails(data, selection, chosen);
    drawGraph({ tree, top, coloring, only: view.only, matches, chosen }, top === lastTop);
    lastTop = top;
    if (focusId && !focused?.isConnected) {
      (document.getElementById(focusId) ?? document.getElementById("close-details"))?.focus({
        preventScroll: true,
      });
    }
    if (focusId?.startsWith("top-") && focusId !== "top-block")
      byId("details").scrollIntoView({ block: "nearest" });
    document.body.dataset.view = location.hash.slice(1);
  };

  const date = new Date(data.date ?? NaN).toJSON();
  if (date) document.querySelector("header p")?.append(` · ${date.replace(/T(.*):.*/, " $1")} UTC`);
  byId("graph").style.setProperty("--levels", `${greatestDepth(data) + 1}`);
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
