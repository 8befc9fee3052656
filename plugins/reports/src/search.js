// Which functions a search means, on the page and in the SVG.

const SPECIAL = /[\\+*?()|[\]{}^$]/;

/** @param {string} text @param {string} flags */
function expressionOf(text, flags) {
  try {
    return new RegExp(text, flags);
  } catch {
    return undefined;
  }
}

/**
 * As in the reports, a name is literal: `get?` as an expression would match all that holds `ge`.
 * Since a search is typed letter by letter, so is a part of a name.
 * @param {string[]} names
 * @param {string} text
 * @returns {{matches: boolean[], reading: string}} How the text was taken, unless that is plain.
 */
export function searchNames(names, text) {
  const isSpecial = SPECIAL.test(text);
  const [exactly, inAnyCase] = ["", "i"].map((flags) => expressionOf(text, flags));
  const lower = text.toLowerCase();
  /** @type {[reading: string, isMatch: (name: string) => boolean][]} */
  const readings = [
    ["", (name) => isSpecial && name === text],
    ["", (name) => !isSpecial && name.includes(text)],
    ["as text", (name) => name.includes(text)],
    ["as an expression", (name) => exactly?.test(name) ?? false],
    ["in any case", (name) => name.toLowerCase().includes(lower)],
    ["as an expression, in any case", (name) => inAnyCase?.test(name) ?? false],
  ];
  for (const [reading, isMatch] of readings) {
    const matches = names.map(isMatch);
    if (matches.includes(true)) return { matches, reading };
  }
  return { matches: names.map(() => false), reading: exactly ? "" : "as text; it is no valid expression" };
}
