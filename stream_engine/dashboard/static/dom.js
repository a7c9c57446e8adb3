// Small helpers for the page. Text only ever enters it as text, never as markup.

export const $ = (id) => document.getElementById(id);

/** The elements under `root`, by their data-id. */
export function partsOf(root) {
  return Object.fromEntries([...root.querySelectorAll("[data-id]")].map((e) => [e.dataset.id, e]));
}

/** A copy of a template, and its parts. */
export function stamp(template) {
  const content = $(template).content.cloneNode(true);
  return { content, root: content.firstElementChild, ...partsOf(content) };
}

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Leaves unchanged text alone, so that it is neither laid out nor read aloud again. */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Each text that is there in a span of its own, for the style to put in a row or a column. */
export function writeEach(element, ...texts) {
  const there = texts.filter(Boolean);
  if (element.textContent !== there.join("")) element.replaceChildren(...there.map((text) => make("span", {}, text)));
}

export function mark(element, name, value) {
  if (value == null) delete element.dataset[name];
  else if (element.dataset[name] !== String(value)) element.dataset[name] = value;
}

const rowsOf = new WeakMap();

/** Keeps one row in `parent` for each item, so that a row under a finger stays where it is. */
export function keepRows(parent, items, keyOf, makeRow, update) {
  const before = rowsOf.get(parent) ?? new Map();
  const rows = new Map(items.map((item) => [keyOf(item), before.get(keyOf(item)) ?? makeRow(item)]));
  if ([...rows.keys()].join() !== [...before.keys()].join()) {
    parent.replaceChildren(...[...rows.values()].map((row) => row.root));
  }
  rowsOf.set(parent, rows);
  for (const item of items) update(rows.get(keyOf(item)), item);
}

let noticeTimer;

export function notify(text) {
  clearTimeout(noticeTimer);
  Object.assign($("notice"), { textContent: text, hidden: false });
  noticeTimer = setTimeout(() => ($("notice").hidden = true), 4000 + 50 * text.length);
}
