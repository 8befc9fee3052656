// The table of functions, as `top` has it, and one function's neighbours, as `peek` has them.

import { changeOf, describe, settled, shareOf, showAmount, showChange, showShare } from "./amounts.js";
import { edgeWeights, selfWeights, totalWeights } from "./calls.js";
import { fileName } from "./colors.js";
import { byId, element, faint, link } from "./dom.js";
import { go } from "./view.js";
/** @import {Data} from "./data.js" */
/** @import {Selection} from "./selection.js" */

const FUNCTION_ROWS = 25;
const NEIGHBOUR_ROWS = 8;

/**
 * @typedef {object} List
 * @property {string} id
 * @property {[name: string, bySide: Float64Array[]][]} columns
 * @property {string} heading Of the last column.
 * @property {(row: number) => string} nameOf
 * @property {boolean} isOfFunctions
 * @property {string} sort A column's name or "name", after a "-" for the other way round.
 * @property {boolean} [isSortable]
 * @property {boolean[]} [matches]
 * @property {number} [chosen]
 */

/** By list, how many rows the reader has asked for. @type {Map<string, number>} */
const rowLimits = new Map();

/** @param {Float64Array[]} bySide @param {number} row */
const weightsAt = (bySide, row) => bySide.map((weights) => settled(weights[row]));

/** @param {Selection} selection @param {number[]} weights By side. @param {boolean | null} [isReal] */
function numberCells(selection, weights, isReal) {
  const { scale } = selection.weight;
  const exact = (/** @type {number} */ weight, /** @type {string} */ text) =>
    element("data", { value: `${weight}`, title: `${weight}` }, text);
  const amounts = weights.map((weight) =>
    element("td", { className: "minor" }, exact(weight, showAmount(scale, weight))),
  );
  if (weights.length > 1) {
    const change = changeOf(weights);
    const shown = exact(change, showChange(scale, change));
    if (change === 0 || isReal === null) return [...amounts, element("td", {}, shown)];
    if (isReal === false) return [...amounts, element("td", { className: "faint" }, "~ ", shown)];
    return [...amounts, element("td", { className: change > 0 ? "grew" : "shrank" }, shown)];
  }
  const share = shareOf(selection, weights[0]);
  const cell = element("td", { className: "share" }, showShare(share));
  cell.style.setProperty("--part", `${Math.abs(share)}%`);
  return [cell, ...amounts];
}

/** @param {Selection} selection @param {List} list */
function headings({ sides }, { columns, heading, sort, isSortable }) {
  /** @param {string} key @param {string} text */
  const sorting = (key, text) => {
    if (!isSortable) return element("th", {}, text);
    const cell = element(
      "th",
      {},
      link(`sort-${key}`, () => go({ sort: sort === key ? `-${key}` : key }), text),
    );
    if (sort.replace("-", "") === key)
      cell.ariaSort = (key === "name") === (sort === key) ? "ascending" : "descending";
    return cell;
  };
  const minor = (/** @type {string} */ text) => element("th", { className: "minor" }, text);
  const cells = columns.flatMap(([name]) =>
    sides.length > 1
      ? [minor("base"), minor("new"), sorting(name, `Δ ${name}`)]
      : [sorting(name, `${name} %`), minor(name)],
  );
  return element("tr", {}, ...cells, sorting("name", heading));
}

/** Those with any weight, in the list's order. @param {List} list */
function sortedRows({ columns, nameOf, sort, matches }) {
  const all = columns.flatMap(([, bySide]) => bySide);
  const rows = [...all[0].keys()].filter(
    (row) => (matches?.[row] ?? true) && all.some((it) => it[row] !== 0),
  );
  const key = sort.replace("-", "");
  const [first, last] = [
    columns.find(([name]) => name === key) ?? columns[0],
    columns[columns.length - 1],
  ].map(([, [base, now]]) => base.map((weight, row) => Math.abs(now ? now[row] - weight : weight)));
  const byName = (/** @type {number} */ a, /** @type {number} */ b) => (nameOf(a) < nameOf(b) ? -1 : 1);
  rows.sort(key === "name" ? byName : (a, b) => first[b] - first[a] || last[b] - last[a] || byName(a, b));
  return sort === key ? rows : rows.reverse();
}

/**
 * @param {Selection} selection
 * @param {List} list
 * @param {number} usualRows
 * @returns {HTMLElement}
 */
function listElement(selection, list, usualRows, rows = sortedRows(list)) {
  const limit = rowLimits.get(list.id) ?? usualRows;
  const table = element("table", { id: list.id }, headings(selection, list));
  for (const row of rows.slice(0, limit)) {
    const name = list.nameOf(row);
    const label = list.isOfFunctions
      ? link(`${list.id}-${row}`, () => go({ function: `${row}` }), name)
      : name;
    // The diff has judged functions, and not their calls of each other.
    const areReal = selection.judgement && (list.id === "top" ? selection.judgement.functions[row] : [null]);
    const cells = list.columns.flatMap(([, bySide], column) =>
      numberCells(selection, weightsAt(bySide, row), areReal?.[column]),
    );
    table.append(
      element("tr", { className: row === list.chosen ? "chosen" : "" }, ...cells, element("td", {}, label)),
    );
  }
  const made = element("div", {}, rows.length > 0 ? table : faint("None."));
  const onclick = () => {
    rowLimits.set(list.id, limit * 4);
    made.replaceWith(listElement(selection, list, usualRows, rows));
    document.getElementById(`${list.id}-${rows[limit]}`)?.focus();
  };
  const more = `Show more of ${rows.length}`;
  if (rows.length > limit)
    made.append(element("button", { id: `${list.id}-more`, className: "more", onclick }, more));
  return made;
}

/** @param {Data} data @param {Selection} selection @param {string} sort @param {List["matches"]} matches */
export function listFunctions({ functions }, selection, sort, matches) {
  /** @type {List} */
  const list = {
    id: "top",
    columns: [
      ["self", selection.own],
      ["total", selection.total],
    ],
    heading: "function",
    nameOf: (row) => functions[row][0],
    isOfFunctions: true,
    isSortable: true,
    sort,
    matches,
  };
  return { selection, list, rows: sortedRows(list) };
}

/** @param {Data} data @param {ReturnType<typeof listFunctions>} listed @param {number} chosen */
export function drawFunctions({ isDiff }, { selection, list, rows }, chosen) {
  const noise = selection.judgement ? "; ~ is within noise" : isDiff ? ", noise included" : "";
  const title = (list.matches ? "Matching functions" : "Functions") + noise;
  const table = listElement(selection, { ...list, chosen }, FUNCTION_ROWS, rows);
  byId("functions").replaceChildren(element("h2", {}, title), table);
}

/** @param {Data} data @param {Selection} selection @param {number} chosen -1 for none. */
export function drawDetails(data, selection, chosen) {
  if (chosen < 0) return byId("details").replaceChildren();
  const { functions, sites, texts, tree } = data;
  const edges = selection.sides.map((side) => edgeWeights(data, side, chosen));
  /** @param {string} title @param {List} list */
  const part = (title, list) => [element("h3", {}, title), listElement(selection, list, NEIGHBOUR_ROWS)];
  /** @param {string} title @param {"callers" | "callees"} id */
  const neighbours = (title, id) =>
    part(title, {
      id,
      columns: [["total", edges.map((side) => side[id])]],
      heading: id.slice(0, -1),
      nameOf: (row) => functions[row][0],
      isOfFunctions: true,
      sort: "total",
    });

  /** @type {Map<string, number>} */
  const lines = new Map();
  const places = new Set();
  const groups = Int32Array.from(sites.function, (id, site) => {
    if (id !== chosen) return -1;
    places.add(texts[sites.file[site]]).add(texts[sites.library[site]]);
    if (sites.line[site] === 0) return -1;
    const line = `${texts[sites.file[site]]}:${sites.line[site]}`;
    if (!lines.has(line)) lines.set(line, lines.size);
    return lines.get(line) ?? -1;
  });
  const hotLines = () => {
    const names = [...lines.keys()].map(fileName);
    const [own, total] = [selfWeights, totalWeights].map((sum) =>
      selection.sides.map((side) => sum(tree, side, groups, lines.size)),
    );
    return part("Hot lines", {
      id: "lines",
      columns: [
        ["self", own],
        ["total", total],
      ],
      heading: "line",
      nameOf: (row) => names[row],
      isOfFunctions: false,
      sort: "total",
    });
  };
  const [own, total] = [selection.own, selection.total].map((it) =>
    describe(selection, weightsAt(it, chosen)),
  );
  byId("details").replaceChildren(
    link("close-details", () => go({ function: "" }), "Close"),
    element("h2", { id: "chosen", tabIndex: -1 }, functions[chosen][0]),
    element("p", { className: "faint" }, [...places].filter(Boolean).join(" · ")),
    element("p", {}, `Self ${own}, total ${total}`),
    ...neighbours("Callers", "callers"),
    ...neighbours("Callees", "callees"),
    // A line may hold other code on each side of a diff.
    ...(lines.size > 0 && !data.isDiff ? hotLines() : []),
  );
}
