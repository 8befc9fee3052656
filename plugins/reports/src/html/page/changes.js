// A diff's changes that are beyond noise, beside its verdict.

import { showChange } from "./amounts.js";
import { byId, element, faint, link } from "./dom.js";
import { go } from "./view.js";
/** @import {Data} from "./data.js" */

/** The lists at the end of the page have the others. */
const CHANGES_NAMED = 5;

/** @param {Data} data */
export function drawChanges({ judgement, functions, weights }) {
  if (!judgement) return;
  const filled = judgement.lists.filter(([, rows]) => rows.length > 0);
  const lines = filled.map(([title, rows], list) => {
    const entries = rows.slice(0, CHANGES_NAMED).map(([id, change]) => {
      const amount = showChange(weights[0].scale, change);
      const made = link(`change-${list}-${id}`, () => go({ function: `${id}` }), `${functions[id][0]} ${amount}`);
      made.classList.add(change > 0 ? "grew" : "shrank");
      return made;
    });
    const others = rows.length > entries.length ? [faint(`and ${rows.length - entries.length} more`)] : [];
    return element("p", {}, faint(`${title}:`), ...entries, ...others);
  });
  const none = element("p", {}, faint("No function changed beyond noise."));
  byId("changes").replaceChildren(...(lines.length > 0 ? lines : [none]));
}
