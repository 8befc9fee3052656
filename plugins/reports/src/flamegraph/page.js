// Zooms and searches a flame graph, and fits it to the window. The picture is whole without it.

import { searchNames } from "../search.js";
import { unpack } from "../unpack.js";

(() => {
  /**
   * @typedef {object} Frame
   * @property {Element} group
   * @property {Element} box
   * @property {Element | null} label
   * @property {string} name
   * @property {string} figures
   * @property {number} left In whole steps of weight, as is `right`.
   * @property {number} right
   * @property {number} y
   */

  const SVG = "http://www.w3.org/2000/svg";
  const HTML = "http://www.w3.org/1999/xhtml";
  // As in svg.rs.
  const INDENT = 3;
  const BASELINE = 11;
  const FIRST_WIDE = 0x2e80;

  /** @param {string} id */
  const byId = (id) => /** @type {Element} */ (document.getElementById(id));

  /** @type {(element: Element, name: string) => number} */
  const numberOf = (element, name) => Number(element.getAttribute(name));

  /** @type {(element: Element, attributes: Record<string, string | number>) => void} */
  const set = (element, attributes) => {
    for (const [name, value] of Object.entries(attributes)) {
      if (element.getAttribute(name) !== `${value}`) element.setAttribute(name, `${value}`);
    }
  };

  /** @type {(parent: Element, space: string, tag: string, attributes?: Record<string, string | number>) => Element} */
  const add = (parent, space, tag, attributes = {}) => {
    const element = parent.appendChild(document.createElementNS(space, tag));
    set(element, attributes);
    return element;
  };

  const page = document.documentElement;
  const [area, header, footer] = [byId("frames"), byId("header"), byId("footer")];
  const details = /** @type {SVGTextElement} */ (byId("details"));
  const height = numberOf(page, "height");
  const margin = numberOf(area, "x");
  const isIcicle = area.hasAttribute("data-icicle");

  /** Each is followed by all that stand on it, from left to right. @type {Frame[]} */
  const frames = Array.from(area.children, (group) => {
    const [title, box, label = null] = Array.from(group.children);
    const tooltip = title.textContent ?? "";
    const end = tooltip.lastIndexOf(" (");
    const [name, figures] = [tooltip.slice(0, end), tooltip.slice(end)];
    const left = numberOf(box, "data-x");
    const right = left + numberOf(box, "data-w");
    return { group, box, label, name, figures, left, right, y: numberOf(box, "y") };
  });
  const root = frames[0];
  const byBox = new Map(frames.map((frame) => [/** @type {EventTarget | null} */ (frame.box), frame]));

  details.textContent = "0".repeat(100);
  const columnWidth = details.getComputedTextLength() / 100 || 7.25;
  details.textContent = "";

  const holder = add(header, SVG, "foreignObject", { width: "100%", height: 32 });
  const controls = add(holder, HTML, "div", { id: "controls" });
  const matched = add(controls, HTML, "span", { id: "matched" });
  const reset = add(controls, HTML, "button", { id: "reset" });
  reset.textContent = "Reset zoom";
  const field = /** @type {HTMLInputElement} */ (
    add(controls, HTML, "input", {
      id: "search",
      type: "search",
      placeholder: "Search (Ctrl-F)",
      "aria-label": "Search for text or a regular expression",
    })
  );

  let zoomed = root;
  /** By frame, the weight of the samples for which it is the last drawn: of all, and of those that match. */
  let [weights, matchedWeights] = [new Float64Array(), new Float64Array()];
  let reading = "";
  /**
   * All names, and the call tree in runs without a branch, each after the one that calls it. A run has
   * the weight of the samples that end in it, the last frame drawn for them, and its functions.
   * @type {[names: string[], runs: [depth: number, weight: number, frame: number, functions: number[]][]]}
   */
  let stacks;
  /** Their JSON, which is parsed only for a search. @type {Uint8Array | undefined} */
  let unpacked;
  let areaWidth = 0;
  /** How far the page is scrolled from the end that has the root. */
  let fromRoot = 0;

  /** @type {(name: string, pixels: number) => string} */
  const shortened = (name, pixels) => {
    const room = Math.floor(pixels / columnWidth);
    if (room < 3) return "";
    let [used, kept] = [0, 0];
    for (const character of name) {
      used += character.charCodeAt(0) < FIRST_WIDE ? 1 : 2;
      if (used > room) return `${name.slice(0, kept)}..`;
      if (used <= room - 2) kept += character.length;
    }
    return name;
  };

  /** @param {Frame} frame The weight that it shares with the zoomed one. */
  const inView = (frame) => Math.min(frame.right, zoomed.right) - Math.max(frame.left, zoomed.left);

  function draw() {
    const span = zoomed.right - zoomed.left;
    /** @param {number} steps */
    const percent = (steps) => `${((100 * steps) / span).toFixed(4)}%`;
    for (const frame of frames) {
      const width = inView(frame);
      const classes = frame.group.classList;
      if (classes.toggle("hide", width <= 0)) continue;
      classes.toggle("before-zoom", isIcicle ? frame.y < zoomed.y : frame.y > zoomed.y);
      const x = percent(Math.max(frame.left - zoomed.left, 0));
      set(frame.box, { x, width: percent(width) });
      const text = shortened(frame.name, (areaWidth * width) / span - INDENT);
      if (text) frame.label ??= add(frame.group, SVG, "text", { dx: INDENT, y: frame.y + BASELINE });
      if (!frame.label) continue;
      set(frame.label, { x });
      if (frame.label.textContent !== text) frame.label.textContent = text;
    }
    reset.classList.toggle("hide", zoomed === root);
  }

  function search() {
    const matching = new Set();
    [weights, matchedWeights] = [new Float64Array(frames.length), new Float64Array(frames.length)];
    if (field.value && unpacked) {
      const [names, runs] = (stacks ??= JSON.parse(new TextDecoder().decode(unpacked)));
      const found = searchNames(names, field.value);
      reading = found.reading;
      found.matches.forEach((isMatch, id) => isMatch && matching.add(names[id]));
      /** By depth: whether the last such run, or one that calls it, has a match. @type {boolean[]} */
      const hasMatch = [];
      for (const [depth, weight, frame, functions] of runs) {
        hasMatch[depth] = hasMatch[depth - 1] || functions.some((/** @type {number} */ id) => found.matches[id]);
        weights[frame] += weight;
        if (hasMatch[depth]) matchedWeights[frame] += weight;
      }
    }
    // The right edge of the last match, within which all that follows stands on it.
    let end = 0;
    frames.forEach((frame, position) => {
      const isMatch = frame !== root && matching.has(frame.name);
      if (isMatch) end = Math.max(end, frame.right);
      frame.group.classList.toggle("match", isMatch);
      frame.group.classList.toggle("holds-match", frame.left >= end && matchedWeights[position] > 0);
    });
  }

  function tellMatched() {
    /** @param {Frame} whole */
    const share = (whole) => {
      let [part, all] = [0, 0];
      for (let at = frames.indexOf(whole); at < frames.length && frames[at].left < whole.right; at++) {
        part += matchedWeights[at];
        all += weights[at];
      }
      const percent = part === 0 ? 0 : (100 * part) / all;
      return part > 0 && percent < 0.01 ? "under 0.01%" : `${Number(percent.toFixed(2))}%`;
    };
    const ofZoom = zoomed === root ? "" : ` of all, ${share(zoomed)} of the zoom`;
    const how = reading && ` (${reading})`;
    matched.textContent = field.value && unpacked ? `Matched: ${share(root)}${ofZoom}${how}` : "";
  }

  /** @param {"pushState" | "replaceState"} way Back undoes a zoom, but not each letter of a search. */
  function remember(way) {
    const url = new URL(location.href);
    const view = { s: field.value, x: zoomed === root ? "" : zoomed.left, y: zoomed === root ? "" : zoomed.y };
    for (const [key, value] of Object.entries(view)) {
      if (value === "") url.searchParams.delete(key);
      else url.searchParams.set(key, `${value}`);
    }
    try {
      if (url.href !== location.href) history[way](null, "", url);
    } catch {
      // A sandboxed page may not change its address.
    }
  }

  const farthest = () => Math.max(height - innerHeight, 0);

  /** SVG has no `position: fixed`. */
  function pinBars() {
    const top = Math.min(Math.max(scrollY, 0), farthest());
    fromRoot = isIcicle ? top : farthest() - top;
    set(header, { transform: `translate(0 ${top})` });
    set(footer, { transform: `translate(0 ${top - farthest()})` });
  }

  /** @param {number} distance */
  function scrollFromRoot(distance) {
    scrollTo(0, isIcicle ? distance : farthest() - distance);
    pinBars();
  }

  function fit() {
    areaWidth = Math.max(page.getBoundingClientRect().width - 2 * margin, 1);
    set(area, { width: areaWidth });
    draw();
    scrollFromRoot(fromRoot);
  }

  /** @param {Frame} frame */
  function zoom(frame) {
    zoomed = frame;
    draw();
    tellMatched();
    remember("pushState");
    if (frame === root) scrollFromRoot(0);
  }

  function searchAgain() {
    search();
    tellMatched();
    remember("replaceState");
  }

  area.addEventListener("click", (event) => {
    const frame = byBox.get(event.target);
    if (frame && /** @type {MouseEvent} */ (event).detail !== 2) zoom(frame);
  });
  area.addEventListener("mouseover", (event) => {
    const { name = "", figures = "" } = byBox.get(event.target) ?? {};
    details.textContent = shortened(name, areaWidth - figures.length * columnWidth) + figures;
  });
  area.addEventListener("mouseout", () => (details.textContent = ""));
  reset.addEventListener("click", () => zoom(root));
  field.addEventListener("input", searchAgain);
  addEventListener("keydown", (event) => {
    if (event.key === "F3" || ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "f")) {
      event.preventDefault();
      field.focus({ preventScroll: true });
      field.select();
    } else if (event.key === "Escape" && field.value) {
      field.value = "";
      searchAgain();
    } else if (event.key === "Escape") {
      zoom(root);
    }
  });
  addEventListener("scroll", pinBars);
  addEventListener("resize", fit);

  function followAddress() {
    const query = new URLSearchParams(location.search);
    /** @param {Frame} frame */
    const isNamed = (frame) => `${frame.left}` === query.get("x") && `${frame.y}` === query.get("y");
    zoomed = frames.find((frame) => isNamed(frame) && frame.right > frame.left) ?? root;
    field.value = query.get("s") ?? "";
    // A zoomed frame is the root of its view, so it starts in the nearer third of the window.
    fromRoot = Math.max(Math.abs(zoomed.y - root.y) - innerHeight / 3, 0);
    fit();
    search();
    tellMatched();
  }

  addEventListener("popstate", followAddress);
  page.removeAttribute("viewBox");
  set(page, { width: "100%", class: "live" });
  followAddress();
  unpack(byId("stacks").textContent ?? "").then((bytes) => {
    unpacked = bytes;
    search();
    tellMatched();
  });
})();
