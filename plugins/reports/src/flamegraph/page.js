// Zooms and searches a flame graph, and fits it to the window. The picture is whole without it.
"use strict";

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
  /** @type {Set<Frame>} */
  let matches = new Set();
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
    const term = field.value;
    /** @type {RegExp | undefined} */
    let pattern;
    try {
      pattern = new RegExp(term);
    } catch {
      // Such as `operator(`, which is still found as text.
    }
    /** @param {Frame} frame */
    const isMatch = (frame) => frame !== root && (frame.name.includes(term) || pattern?.test(frame.name));
    matches = new Set(term ? frames.filter(isMatch) : []);
    for (const frame of frames) frame.group.classList.toggle("match", matches.has(frame));
  }

  function tellMatched() {
    let [all, visible, end] = [0, 0, 0];
    for (const frame of matches) {
      if (frame.left < end) continue; // It stands on a match that is counted.
      end = frame.right;
      all += frame.right - frame.left;
      visible += Math.max(inView(frame), 0);
    }
    /** @type {(part: number, whole: Frame) => string} */
    const share = (part, whole) => {
      const percent = (100 * part) / (whole.right - whole.left);
      return part > 0 && percent < 0.01 ? "under 0.01%" : `${Number(percent.toFixed(2))}%`;
    };
    const ofZoom = zoomed === root ? "" : ` of all, ${share(visible, zoomed)} of the zoom`;
    matched.textContent = field.value ? `Matched: ${share(all, root)}${ofZoom}` : "";
  }

  function remember() {
    const url = new URL(location.href);
    const view = { s: field.value, x: zoomed === root ? "" : zoomed.left, y: zoomed === root ? "" : zoomed.y };
    for (const [key, value] of Object.entries(view)) {
      if (value === "") url.searchParams.delete(key);
      else url.searchParams.set(key, `${value}`);
    }
    try {
      history.replaceState(null, "", url);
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
    remember();
    if (frame === root) scrollFromRoot(0);
  }

  function searchAgain() {
    search();
    tellMatched();
    remember();
  }

  area.addEventListener("click", (event) => {
    const frame = byBox.get(event.target);
    if (frame) zoom(frame);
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

  const query = new URLSearchParams(location.search);
  /** @param {Frame} frame */
  const isNamed = (frame) => `${frame.left}` === query.get("x") && `${frame.y}` === query.get("y");
  zoomed = frames.find((frame) => isNamed(frame) && frame.right > frame.left) ?? root;
  field.value = query.get("s") ?? "";
  // A zoomed frame is the root of its view, so it starts in the nearer third of the window.
  fromRoot = Math.max(Math.abs(zoomed.y - root.y) - innerHeight / 3, 0);
  page.removeAttribute("viewBox");
  set(page, { width: "100%", class: "live" });
  fit();
  search();
  tellMatched();
})();
