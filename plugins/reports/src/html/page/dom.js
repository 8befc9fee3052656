// Text only ever enters the page as text nodes and attributes, never as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * A button that looks like text.
 * @param {string} id By which it keeps the focus when it is drawn again.
 * @param {() => void} onclick
 * @param {(Node | string)[]} children
 */
export const link = (id, onclick, ...children) =>
  element("button", { id, className: "link", onclick }, ...children);

/** @param {string} text */
export const faint = (text) => element("span", { className: "faint" }, text);

/** @param {number} number @param {number} least @param {number} most */
export const clamp = (number, least, most) => Math.min(Math.max(number, least), most);
