"use strict";
// Builds the panel's elements from the records of content.py. What users wrote becomes text nodes, never markup.

const FIRST_ITEMS = 10;
const MORE_ITEMS = 500;
const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const canvas = byId("canvas");
const panel = byId("panel");
const search = byId("search");

// Children may be nested in arrays, and those that are false, empty or missing are left out.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat(Infinity).filter(Boolean)) {
    made.append(typeof child === "string" ? child.replace(UNPRINTABLE, escapeCode) : child);
  }
  return made;
}

const escapeCode = (character) => "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0");
const number = (count) => count.toLocaleString("en");
const paragraph = (...children) => element("p", "", children);
const faint = (...children) => element("span", "faint", children);
const heading = (text) => element("h3", "", text);

function button(text, action, className = "") {
  const made = element("button", className, text);
  made.addEventListener("click", action);
  return made;
}

function link(text, address) {
  return Object.assign(element("a", "", text), { href: hashOf(address) });
}

// A name is a link if the view has a card for it.
function nameLink(name, viewName = view.name) {
  return viewNamed(viewName)?.cardOf.has(name) ? link(name, { view: viewName, node: name }) : name;
}

// Shows the first items, and a button that adds more. The list itself may be cut short: `rest` then stands at its end.
function list(items, render, rest = null) {
  const made = element("ul", "");
  function add(start, count) {
    const end = items.length <= start + count + 1 ? items.length : start + count;
    made.append(...items.slice(start, end).map((item) => element("li", "", render(item))));
    if (end < items.length) made.append(element("li", "", button(`and ${number(items.length - end)} more`, () => open(end), "more")));
    else if (rest) made.append(element("li", "", rest));
  }
  function open(start) {
    made.lastChild.remove();
    add(start, MORE_ITEMS);
    Object.assign(made.children[start], { tabIndex: -1 }).focus();
  }
  add(0, FIRST_ITEMS);
  return made;
}

// A part of a phrase is text, or [kind, text]: the kind is the view that a name links to, or else a style.
function phrase(parts) {
  return parts.map((part) => {
    if (typeof part === "string") return part;
    const [kind, text] = part;
    return kind in VIEW_LABELS ? nameLink(text, kind) : element("span", kind, text);
  });
}

// Names that stand side by side.
function links(parts) {
  return element("div", "links", list(parts, (part) => phrase([part])));
}

function item({ text, share, names, items }) {
  const bar = share !== undefined && element("div", "bar");
  if (bar) bar.style.setProperty("--share", `${share * 100}%`);
  return [phrase(text), bar, names && links(names), items && list(items, item)];
}

function table(rows) {
  return element("table", "", rows.map(([name, value]) => element("tr", "", element("th", "", name), element("td", "", value))));
}

function sections(records = []) {
  return records.map(({ title, rows, items }) => [heading(title), rows ? table(rows) : list(items, item)]);
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const member of items) {
    const key = keyOf(member);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(member);
  }
  return groups;
}
