// What the reader has chosen, kept in the URL's fragment. Every value is text, and empty for none.

/**
 * @typedef {Record<"thread" | "weight" | "label" | "idle" | "from" | "to" | "search" | "inverted"
 *   | "hide" | "color" | "only" | "zoom" | "function" | "sort", string>} View
 */

/** @type {View} */
const BLANK_VIEW = {
  thread: "all",
  weight: "0",
  label: "",
  idle: "0",
  from: "",
  to: "",
  search: "",
  inverted: "0",
  hide: "0",
  color: "",
  only: "",
  zoom: "",
  function: "",
  sort: "self",
};

/** What the page opens with, which the URL leaves out. */
export const defaultView = { ...BLANK_VIEW };

/** @returns {View} */
export function currentView() {
  return { ...defaultView, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

/**
 * @param {Partial<View>} changes
 * @param {boolean} replaces Whether Back skips the present view, as it should each letter of a search.
 */
export function go(changes, replaces = false) {
  const view = { ...currentView(), ...changes };
  const keys = /** @type {(keyof View)[]} */ (Object.keys(BLANK_VIEW));
  const changed = keys.filter((key) => view[key] !== defaultView[key]);
  const fragment = `#${new URLSearchParams(changed.map((key) => [key, view[key]]))}`;
  if (replaces) location.replace(fragment);
  else if (fragment !== (location.hash || "#")) location.assign(fragment);
}

/**
 * A position in a list, or -1: a link may have been cut or edited.
 * @param {string} text
 * @param {ArrayLike<unknown>} list
 */
export const positionIn = (text, list) => (/^\d+$/.test(text) && +text < list.length ? +text : -1);

/**
 * Computes again only when an argument is another than last time.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...args: Arguments) => Result} compute
 * @returns {(...args: Arguments) => Result}
 */
export function remembered(compute) {
  /** @type {{args: Arguments, result: Result} | undefined} */
  let last;
  return (...args) => {
    if (!last?.args.every((arg, at) => arg === args[at])) last = { args, result: compute(...args) };
    return last.result;
  };
}
