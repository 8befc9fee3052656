// Weights as the text reports write them (amounts.rs).

/** @import {Scale} from "./data.js" */
/** @import {Selection} from "./selection.js" */

/** @type {[size: number, name: string][]} */
const TIME_UNITS = [
  [1, "ns"],
  [1e3, "µs"],
  [1e6, "ms"],
  [1e9, "s"],
];
/** @type {[size: number, name: string][]} */
const SIZE_UNITS = [
  [1, "bytes"],
  [2 ** 10, "KiB"],
  [2 ** 20, "MiB"],
  [2 ** 30, "GiB"],
  [2 ** 40, "TiB"],
];

/** Drops what the order of adding fractions leaves. @param {number} weight */
export const settled = (weight) => (Number.isInteger(weight) ? weight : +weight.toPrecision(12));

/** From a diff's base to its new side. @param {number[]} weights */
export const changeOf = ([base, now]) => settled(settled(now) - settled(base));

/** @param {number} number */
const threeDigits = (number) => (Math.abs(number) >= 100 ? Math.round(number) : +number.toPrecision(3));

/** A number of samples is bare; anything else has its unit. @param {Scale} scale @param {number} weight */
function withUnit(scale, weight) {
  if (scale.kind === "samples" || scale.kind === "count") {
    const tenths = Number.isInteger(weight) ? weight : Math.round(weight * 10) / 10;
    const number = Math.abs(weight) >= 10 ? tenths : threeDigits(weight);
    return scale.kind === "count" ? `${number} ${scale.of}` : `${number}`;
  }
  const units = scale.kind === "time" ? TIME_UNITS : SIZE_UNITS;
  const amount = scale.kind === "time" ? weight * scale.of : weight;
  const [size, name] = units.findLast(([size]) => threeDigits(Math.abs(amount) / size) >= 1) ?? units[0];
  return amount === 0 ? "0" : `${threeDigits(amount / size)} ${name}`;
}

/** @param {Scale} scale */
const rateOf = ({ isPerSecond }) => (isPerSecond ? "/s" : "");

/** @param {Scale} scale @param {number} weight */
export const showAmount = (scale, weight) => withUnit(scale, weight) + rateOf(scale);

/** @param {Scale} scale @param {number} weight */
export const spellAmount = (scale, weight) =>
  withUnit(scale, weight) + (scale.kind === "samples" ? " samples" : "") + rateOf(scale);

/** @param {Scale} scale @param {number} change */
export const showChange = (scale, change) => (change > 0 ? "+" : "") + showAmount(scale, change);

/** In percent. @param {Selection} selection @param {number} weight */
export const shareOf = ({ gross }, weight) => (gross[0] === 0 ? 0 : (weight / gross[0]) * 100);

/** @param {number} percent */
export function showShare(percent) {
  // A tie goes to the even digit, as in the text reports.
  const isTie = Math.abs(percent) % 1 === 0.25;
  return `${(isTie ? Math.trunc(percent * 10) / 10 : percent).toFixed(1)}%`;
}

/**
 * `120 samples (3.0%)`, or in a diff `100 → 120 (+20)`.
 * @param {Selection} selection
 * @param {number[]} weights By side.
 */
export function describe(selection, weights) {
  const { scale } = selection.weight;
  const [first, second] = weights.map(settled);
  if (weights.length === 1) return `${spellAmount(scale, first)} (${showShare(shareOf(selection, first))})`;
  return `${showAmount(scale, first)} → ${spellAmount(scale, second)} (${showChange(scale, changeOf(weights))})`;
}
