// The page's script shows what Go has worked out. It decides no access, and it sets text only as text.
// This file has the parts that every section uses.
"use strict";

/** @typedef {{name: string, note?: string, accessor?: string, facts: ?string[][], profile: number, tokens: number, way?: number, members?: string[][]}} Row */

/** @param {string} id */
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
let isPrinting = false;

/** Matches what could hide text or turn it round. It leaves the joiners and marks that Persian and Hebrew need. */
const misleading = /(?![\u200c-\u200f])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** @param {Node|string} child */
function visible(child) {
  if (typeof child !== "string") return child;
  return child.replace(misleading, (found) => "\\u" + found.codePointAt(0).toString(16).padStart(4, "0"));
}

/** @param {string} tag @param {string} className @param {...(Node|string)} children */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.map(visible));
  return made;
}

/** Shows a name as it is written, in its own direction. @param {string} text */
const named = (text) => element("bdi", "", text);

/** @param {string} className @param {() => void} onClick @param {...(Node|string)} children */
function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

/** Marks the button with some value among the children of an element. @param {string} id @param {string} value */
function press(id, value) {
  for (const child of byId(id).querySelectorAll("button[value]")) {
    child.setAttribute("aria-pressed", String(child.value === value));
  }
}

/** @param {number} count */
const format = (count) => count.toLocaleString("en");

/**
 * Shows the start of a list, with a button that adds to it. A printed list is whole.
 * @template T
 * @param {string} id @param {T[]} items @param {(item: T) => HTMLElement} render @param {string} ifEmpty
 */
function showList(id, items, render, ifEmpty, first = 50) {
  const step = 200;
  const list = byId(id);
  const count = element("span", "");
  const more = button("", showMore, "Show more");

  /** @param {number} number */
  function add(number) {
    const start = list.childElementCount;
    for (const item of items.slice(start, start + number)) list.append(render(item));
    more.hidden = list.childElementCount === items.length;
    count.textContent = more.hidden ? "" : `${format(list.childElementCount)} of ${format(items.length)} are shown.`;
    return list.children[start];
  }

  function showMore() {
    const firstNew = add(step);
    firstNew.tabIndex = -1;
    firstNew.focus();
  }

  list.replaceChildren();
  byId(id + "-more").replaceChildren(items.length === 0 ? ifEmpty : count, more);
  add(isPrinting ? items.length : first);
}

/** @param {string} id @param {string[][]} facts */
function showFacts(id, facts) {
  const pair = ([name, value]) => element("div", "", element("dt", "", name), element("dd", "", named(value)));
  byId(id).replaceChildren(...facts.map(pair));
}

/** People type a name without the joiners and marks that it is written with. @param {string} text */
const folded = (text) => text.normalize().toLowerCase().replace(/[\u200c-\u200f]/g, "");

const uuid = /[0-9a-f]{8}-(?:[0-9a-f]{4}-){3}[0-9a-f]{8}([0-9a-f]{4})/g;

/** Returns a test for whether a text holds what has been typed into a search box, even if the report masks its UUIDs. @param {string} id */
function searchOf(id) {
  const wanted = folded(byId(id).value.trim());
  const masked = wanted.replace(uuid, "********$1");
  return (/** @type {string=} */ text) => wanted === "" || [wanted, masked].some((form) => folded(text ?? "").includes(form));
}

/** Counts the tokens that some rows stand for, and apart from those the ways of getting in. @param {Row[]} rows */
function countOf(rows) {
  const tokens = rows.reduce((sum, row) => sum + row.tokens, 0);
  const ways = rows.filter((row) => row.tokens === 0).length;
  return format(tokens) + (ways > 0 ? `, and ${format(ways)} further ${ways > 1 ? "ways" : "way"} in` : "");
}

/** Says that a list is not whole, which a printed page could not show otherwise. @param {string} id @param {string[]} filters */
function showFilter(id, ...filters) {
  const used = filters.map((filter) => filter.trim()).filter(Boolean);
  byId(id).textContent = used.length > 0 ? `Filtered: only what matches ${used.map((filter) => `“${filter}”`).join(" and ")} is shown.` : "";
}
