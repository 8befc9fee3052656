// Activity over time, on which the reader drags a range.

import { IDLE_FLAG } from "./data.js";
import { byId, clamp, inputById } from "./dom.js";
import { boundsOf, weightBefore } from "./selection.js";
import { currentView, go } from "./view.js";
/** @import {Data} from "./data.js" */
/** @import {Filter} from "./selection.js" */
/** @import {View} from "./view.js" */

const MOST_BINS = 200;
/** With fewer, the bars would show where the samples fell rather than how busy the program was. */
const ROWS_PER_BIN = 4;
/** In pixels; anything shorter is a click. */
const SHORTEST_DRAG = 3;

/** @param {Data} data @param {Filter} filter */
export function drawActivity({ duration }, { weight, countsIdle, hasRow }) {
  const { starts, lengths, flags, hasTimes } = weight.rows;
  byId("activity").hidden = !hasTimes || !duration;
  if (!hasTimes || !duration) return;
  const bins = new Float64Array(clamp(Math.floor(starts.length / ROWS_PER_BIN), 20, MOST_BINS));
  const binOf = (/** @type {number} */ time) =>
    clamp(Math.floor((time / duration) * bins.length), 0, bins.length - 1);
  for (let row = 0; row < starts.length; row++) {
    if (!hasRow(row) || (flags[row] & IDLE_FLAG && !countsIdle)) continue;
    const last = binOf(starts[row] + Math.abs(lengths[row]));
    for (let bin = binOf(starts[row]), before = 0; bin <= last; bin++) {
      const until = weightBefore(weight, row, bin === last ? Infinity : ((bin + 1) * duration) / bins.length);
      bins[bin] += Math.abs(until - before);
      before = until;
    }
  }
  const peak = Math.max(...bins) || 1;
  const steps = [...bins].map((sum, bin) => `V${1 - sum / peak}H${(bin + 1) / bins.length}`);
  byId("bins").setAttribute("d", `M0 1${steps.join("")}V1Z`);
}

/** @param {number} start A fraction of the strip. @param {number} end */
function markRange(start, end) {
  const [left, right] = [start, end].map((fraction) => 100 * clamp(fraction, 0, 1));
  byId("range").hidden = start === -Infinity && end === Infinity;
  Object.assign(byId("range").style, { left: `${left}%`, width: `${Math.max(0, right - left)}%` });
}

/** @param {Data} data @param {View} view */
export function drawRange({ duration }, { from, to }) {
  const [start, end] = boundsOf(from, to).map((time) => time / (duration || 1));
  markRange(start, end);
  for (const [id, text] of Object.entries({ from, to })) {
    const seconds = parseFloat(text);
    // `1.` and `1.50` stay as they are being typed.
    if (Object.is(parseFloat(inputById(id).value), seconds)) continue;
    inputById(id).value = Number.isFinite(seconds) ? `${seconds}` : "";
  }
  inputById("all-time").disabled = from === "" && to === "";
}

/** @param {Data} data */
export function listenToStrip({ duration }) {
  if (!duration) return;
  const strip = byId("strip");
  const decimals = clamp(12 - Math.ceil(Math.log10(duration)), 0, 9);
  const seconds = (/** @type {number} */ fraction) => `${+((fraction * duration) / 1e9).toFixed(decimals)}`;
  inputById("to").placeholder = seconds(1);
  for (const id of /** @type {const} */ (["from", "to"])) {
    // Not when the field is left: drawing again would take the target from under the click that left it.
    byId(id).oninput = () => go({ [id]: inputById(id).value }, currentView()[id] !== "");
  }
  byId("all-time").onclick = () => go({ from: "", to: "" });

  strip.onpointerdown = (down) => {
    const { left, width } = strip.getBoundingClientRect();
    const rangeTo = (/** @type {PointerEvent} */ event) =>
      [down, event].map(({ clientX }) => clamp((clientX - left) / width, 0, 1)).sort((a, b) => a - b);
    const isDrag = (/** @type {PointerEvent} */ event) =>
      Math.abs(event.clientX - down.clientX) >= SHORTEST_DRAG;
    strip.setPointerCapture(down.pointerId);
    strip.onpointermove = (event) => {
      const [start, end] = rangeTo(event);
      if (isDrag(event)) markRange(start, end);
    };
    strip.onpointerup = strip.onpointercancel = (event) => {
      strip.onpointermove = strip.onpointerup = strip.onpointercancel = null;
      const [start, end] = rangeTo(event);
      // At an end of the strip the range stays open, so that rounding loses no sample there.
      const range = { from: start > 0 ? seconds(start) : "", to: end < 1 ? seconds(end) : "" };
      if (event.type === "pointerup") go(isDrag(event) ? range : { from: "", to: "" });
      dispatchEvent(new Event("hashchange"));
    };
  };
}
