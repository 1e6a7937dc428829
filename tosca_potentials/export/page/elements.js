"use strict";
// All that users wrote reaches the page as text nodes, never as markup.

const MOST_RESULTS = 100;
const VIEW_LABELS = { plan: "Chosen", potentials: "Potentials" };
const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const byId = (id) => document.getElementById(id);
const canvas = byId("canvas");
const panel = byId("panel");
const search = byId("search");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat(Infinity).filter(Boolean)) {
    made.append(typeof child === "string" ? child.replace(UNPRINTABLE, spelled) : child);
  }
  return made;
}

function spelled(character) {
  return "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0");
}

function button(text, action, className = "link") {
  const made = element("button", className, text);
  made.addEventListener("click", action);
  return made;
}

function only(action) {
  return (event) => {
    event.stopImmediatePropagation();
    event.preventDefault();
    action();
  };
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
