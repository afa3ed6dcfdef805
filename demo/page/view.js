// Builds the page's elements. Strings only ever become text nodes.

/** @typedef {"good" | "wait" | "bad" | "quiet"} Tone */

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
export const input = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {(Node | string)[]} children
 */
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @type {(text: string, tone: Tone) => HTMLElement} */
export const badge = (text, tone) =>
  Object.assign(element("span", text), { className: `badge ${tone}` });

/** @type {(title: string, detail: string, ...end: (Node | string)[]) => HTMLElement} */
export const row = (title, detail, ...end) =>
  element("li", element("div", element("span", title), element("small", detail)), ...end);

/** @type {Map<string, string>} */
const shown = new Map();

/**
 * Redraws a list only when its items have changed, so that polling disturbs no click or selection.
 * @template Item
 * @param {string} id
 * @param {Item[]} items
 * @param {(item: Item) => Node} draw
 */
export function showList(id, items, draw) {
  const contents = JSON.stringify(items);
  if (shown.get(id) !== contents) byId(id).replaceChildren(...items.map(draw));
  shown.set(id, contents);
}

/** @param {string} text Empty for none. */
export function notify(text) {
  byId("notice").textContent = text;
}

/** @type {(minorUnits: number, currency: string) => string} */
export function money(minorUnits, currency) {
  const format = new Intl.NumberFormat("en", { style: "currency", currency });
  return format.format(minorUnits / 10 ** (format.resolvedOptions().maximumFractionDigits ?? 2));
}

/** Ids start with the time, so their ends tell them apart. @param {string | null} id */
export const short = (id) => id?.slice(-6) ?? "none";

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
