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

// One picture: what is where in it, what is lit, and which part of it is in sight.
class View {
  constructor(data) {
    Object.assign(this, data);
    this.frame = canvas.querySelector(`[data-view="${data.name}"]`);
    this.svg = this.frame.querySelector("svg");
    const { width, height } = this.svg.viewBox.baseVal;
    this.size = { width, height };
    this.shapes = new Map([...this.svg.querySelectorAll("[data-id]")].map((shape) => [shape.dataset.id, shape]));
    this.cardOf = new Map(data.cards.map((card) => [card.name, card]));
    this.cardsIn = grouped(data.cards, (card) => card.box);
    const lines = data.lines.map(([tail, source, head, target], n) => ({ id: `l${n}`, tail, source, head, target }));
    this.leaving = grouped(lines, (line) => line.tail);
    this.arriving = grouped(lines, (line) => line.target);
    this.boxOf = new Map(data.boxes.map((box) => [box.id, box]));
    for (const box of data.boxes) this.activate(box);
  }

  activate(box) {
    for (const id of [box.id, `${box.id}ports`]) this.shapes.get(id)?.addEventListener("click", only(() => showBox(box)));
    this.makeButton(this.handleOf(box), `${box.title} ${box.type}`, () => showBox(box));
    for (const [port, name] of box.ports) {
      this.makeButton(port, `requirement ${name} of ${box.title}`, () => showPort(box, name));
    }
  }

  // A host is chosen by its frame, and any other box by its heading.
  handleOf(box) {
    return box.guests.length > 0 ? box.id : `${box.id}head`;
  }

  makeButton(id, label, action) {
    const shape = this.shapes.get(id);
    shape.setAttribute("role", "button");
    shape.setAttribute("tabindex", "0");
    shape.setAttribute("aria-label", label);
    const act = only(action);
    shape.addEventListener("click", act);
    shape.addEventListener("keydown", (event) => ["Enter", " "].includes(event.key) && act(event));
    shape.addEventListener("keyup", (event) => event.key === "Tab" && event.target === shape && this.reveal(id));
  }

  // The lines that leave a port, through any junction, and the boxes that they reach.
  reachedFrom(port) {
    const lines = this.leaving.get(port) ?? [];
    return lines.flatMap((line) => [line.id, line.target, ...(this.isJunction(line.head) ? this.reachedFrom(line.head) : [])]);
  }

  leadingTo(owner) {
    const lines = this.arriving.get(owner) ?? [];
    return lines.flatMap((line) => [line.id, line.source, ...(this.isJunction(line.tail) ? this.leadingTo(line.tail) : [])]);
  }

  isJunction(id) {
    return this.junctions.includes(id);
  }

  light({ lit = null, chosen = null, missed = [] } = {}) {
    for (const shape of this.svg.querySelectorAll(".lit, .chosen, .missed")) shape.classList.remove("lit", "chosen", "missed");
    this.svg.classList.toggle("narrowed", lit !== null);
    for (const id of lit ?? []) {
      for (const part of ["", "ports", "line", "end"]) this.shapes.get(id + part)?.classList.add("lit");
    }
    for (const id of missed) this.shapes.get(id)?.classList.add("missed");
    this.shapes.get(chosen)?.classList.add("chosen");
  }

  fittingScale() {
    return Math.min(canvas.clientWidth / this.size.width, canvas.clientHeight / this.size.height, 1.6) * 0.97;
  }

  fit() {
    this.look(this.size.width / 2, this.size.height / 2, this.fittingScale());
  }

  look(x, y, scale) {
    this.camera = { x, y, scale };
    const [width, height] = [canvas.clientWidth / scale, canvas.clientHeight / scale];
    if (width > 0 && height > 0) this.svg.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
  }

  pan(right, down) {
    const { x, y, scale } = this.camera;
    this.look(x + right / scale, y + down / scale, scale);
  }

  // The point that lies `right` and `down` of the middle stays where it is.
  zoom(factor, right = 0, down = 0) {
    const { x, y, scale } = this.camera;
    const next = Math.min(6, Math.max(this.fittingScale() / 2, scale * factor));
    const shift = 1 / scale - 1 / next;
    this.look(x + right * shift, y + down * shift, next);
  }

  // Brings a shape into sight, large enough to read.
  reveal(id) {
    const [shape, room] = [this.shapes.get(id).getBoundingClientRect(), canvas.getBoundingClientRect()];
    const isInSight = shape.left >= room.left && shape.right <= room.right && shape.top >= room.top && shape.bottom <= room.bottom;
    const { scale } = this.camera;
    if (isInSight && scale >= 0.7) return;
    this.pan(...fromMiddle(shape.left + shape.width / 2, shape.top + shape.height / 2));
    if (scale < 0.7) this.zoom(Math.min(1 / scale, room.height / shape.height, room.width / shape.width));
  }
}

function fromMiddle(x, y) {
  const room = canvas.getBoundingClientRect();
  return [x - room.left - room.width / 2, y - room.top - room.height / 2];
}

const views = JSON.parse(byId("data").textContent).map((data) => new View(data));
const viewNamed = (name) => views.find((each) => each.name === name);
let view;
let shownCard = null;

// The panel.

const heading = (text) => element("h3", "", text);
const faint = (...content) => element("p", "faint", content);
const more = (count) => count > 0 && element("li", "faint", `and ${count.toLocaleString("en")} more`);

function show(card, ...content) {
  const hadFocus = panel.contains(document.activeElement);
  shownCard = card;
  panel.replaceChildren(element("div", "", content));
  panel.scrollTop = 0;
  if (hadFocus) panel.focus();
}

function link(name, where = view) {
  const card = where?.cardOf.get(name);
  return card ? button(name, () => goTo(card, where)) : name;
}

function goTo(card, where) {
  if (where !== view) switchTo(where);
  showCard(card);
  view.reveal(card.box);
}

function cardList(cards, where = view) {
  const items = cards.slice(0, MOST_RESULTS).map((card) => element("li", "", link(card.name, where), element("span", "faint", ` ${card.type ?? ""}`)));
  return element("ul", "", items, more(cards.length - MOST_RESULTS));
}

function memberList({ size, members }, note = "", without = null) {
  const items = members
    .filter(([name]) => name !== without)
    .map(([name, suffix]) => element("li", "", link(name), suffix, note && element("span", "conditional", ` conditional: ${note}`)));
  return element("ul", size > 6 && !note ? "flowing" : "", items, more(size - (without === null ? 0 : 1) - items.length));
}

function gauges(card) {
  return (card.gauges ?? []).map(([name, text, share]) => {
    const bar = element("div", "bar");
    bar.style.setProperty("--share", `${share * 100}%`);
    return [element("p", "", `${name}: ${text}`), bar];
  });
}

function targets(card, question) {
  if (question.chosen) return memberList(question.chosen);
  return question.sets.map(([list, waits, excludesSelf]) => memberList(view.lists[list], waits, excludesSelf ? card.name : null));
}

function about(question) {
  const remarks = (question.remarks ?? []).join(", ");
  return [element("span", "faint", remarks && ` ${remarks}`), question.state && element("span", question.state, ` ${question.state}`)];
}

function showOverview() {
  view.light();
  const loaded = view.cards.filter((card) => card.gauges);
  const faults = view.cards.filter((card) => card.questions?.some((each) => each.state === "unsatisfied"));
  const isPlan = view.name === "plan";
  show(
    null,
    element("h2", "", isPlan ? "What was chosen" : "Potentials"),
    !isPlan && element("p", "", "Each line is a place where a relationship may be made: from a requirement to a capability that satisfies it."),
    view.notes.map((note) => element("p", "", note)),
    faint("Click a box for its type and properties, or a requirement for its targets and why others missed."),
    faint("Drag or use the arrow keys to pan; scroll, + and − to zoom, 0 to fit. / searches, Tab and Enter choose, Esc clears."),
    faults.length > 0 && [heading("With unsatisfied requirements"), cardList(faults)],
    loaded.length > 0 && [
      heading("Load"),
      element("ul", "", loaded.slice(0, MOST_RESULTS).map((card) => element("li", "", link(card.name), gauges(card))), more(loaded.length - MOST_RESULTS)),
    ],
  );
}

function lightBox(box) {
  const ports = box.ports.map(([port]) => port);
  view.light({ lit: [box.id, ...ports, ...ports.flatMap((port) => view.reachedFrom(port)), ...view.leadingTo(box.id), ...guestBoxes(box)], chosen: view.handleOf(box) });
}

function guestBoxes(box) {
  return box.guests.flatMap((id) => [id, ...guestBoxes(view.boxOf.get(id))]);
}

function showBox(box) {
  const cards = view.cardsIn.get(box.id);
  if (cards.length === 1) return showCard(cards[0]);
  lightBox(box);
  show(null, element("h2", "", box.title), faint(box.type), heading("Drawn as one"), cardList(cards));
}

function showCard(card) {
  lightBox(view.boxOf.get(card.box));
  const instances = view.name === "potentials" && viewNamed("plan")?.cards.filter((each) => each.template === card.name);
  const table = (rows) => element("table", "", rows.map(([name, value]) => element("tr", "", element("th", "", name), element("td", "", value))));
  const questions = (card.questions ?? []).map((question) => [
    element("p", "", button(question.name, () => showQuestion(card, question)), about(question)),
    element("div", "targets", targets(card, question)),
  ]);
  const design = card.template ? viewNamed("potentials")?.cardOf.get(card.template) : card;
  show(
    card,
    element("h2", "", card.name),
    faint([card.type, ...(card.remarks ?? [])].filter(Boolean).join(", ")),
    design && element("p", "", element("code", "", design.position)),
    card.template && element("p", "", "An instance of ", link(card.template, viewNamed("potentials"))),
    card.description && element("p", "", card.description),
    card.gauges && [heading("Load"), gauges(card)],
    card.guests && [heading("Holds"), memberList(card.guests)],
    Object.entries(card.tables ?? {}).map(([name, rows]) => [heading(name), table(rows)]),
    design !== card && Object.entries(design?.tables ?? {}).map(([name, rows]) => [heading(`${name} of the template`), table(rows)]),
    questions.length > 0 && [heading("Requirements"), questions],
    instances && [heading("Instances in the plan"), instances.length > 0 ? cardList(instances, viewNamed("plan")) : faint("None.")],
  );
}

function showPort(box, name) {
  const asks = (card) => card.questions?.find((each) => each.name === name);
  const card = view.cardsIn.get(box.id).find(asks);
  showQuestion(card, asks(card));
}

function showQuestion(card, question) {
  const box = view.boxOf.get(card.box);
  const [port] = box.ports.find(([, name]) => name === question.name) ?? [];
  const boxOf = (name) => view.cardOf.get(name)?.box;
  const chosen = (question.chosen?.members ?? []).map(([name]) => boxOf(name));
  const lit = [box.id, port, ...view.reachedFrom(port), ...chosen];
  const missed = (question.misses ?? []).filter((miss) => miss.near).flatMap((miss) => miss.nodes.map(boxOf)).filter((id) => !lit.includes(id));
  view.light({ lit, chosen: port ?? view.handleOf(box), missed });
  const fellows = view.cardsIn.get(box.id).length - 1;
  show(
    card,
    element("h2", "", link(card.name), ` ${question.name}`),
    element("p", "", about(question)),
    question.position && element("p", "", element("code", "", question.position)),
    fellows > 0 && faint(`Its box also stands for ${fellows.toLocaleString("en")} more.`),
    heading(question.chosen ? "Chosen" : "Potentials"),
    question.chosen?.size || question.sets?.length ? targets(card, question) : faint("None."),
    question.chosen ? otherChoices(card, question) : misses(card, question),
  );
}

function otherChoices(instance, { name }) {
  const design = viewNamed("potentials");
  const card = design?.cardOf.get(instance.template);
  const question = card?.questions?.find((each) => each.name === name);
  const open = () => {
    switchTo(design);
    showQuestion(card, question);
    view.reveal(card.box);
  };
  return question && element("p", "", button("Show its potentials", open));
}

function misses(card, question) {
  const items = (question.misses ?? []).map(({ nodes, size, reasons }) =>
    element(
      "li",
      "miss",
      nodes.map((name, position) => [position > 0 && ", ", link(name)]),
      size > nodes.length && ` and ${size - nodes.length} more`,
      reasons.map((reason) => element("p", "", reason)),
    ),
  );
  const isPartial = !question.misses || question.sampled;
  const subject = question.name.startsWith("(") ? card.name : `${card.name}.${question.name}`;
  return [
    (items.length > 0 || isPartial) && heading("Why not the others"),
    element("ul", "", items),
    isPartial && faint("Not every candidate is judged on this page. For all, run ", element("code", "", `tosca-potentials explain FILE ${subject}`)),
  ];
}

function found() {
  const wanted = search.value.trim().toLowerCase();
  const rank = ({ name, type = "" }) => [name.toLowerCase() === wanted, name.toLowerCase().includes(wanted), type.toLowerCase().includes(wanted)].indexOf(true);
  const ranks = grouped(view.cards, rank);
  return [0, 1, 2].flatMap((each) => ranks.get(each) ?? []);
}

function showSearch() {
  if (!search.value.trim()) return showOverview();
  const cards = found();
  view.light({ lit: new Set(cards.map((card) => card.box)) });
  show(null, element("h2", "", `${cards.length.toLocaleString("en")} found`), cardList(cards));
}

function switchTo(next) {
  view = next;
  for (const each of views) {
    each.frame.hidden = each !== next;
    each.tab?.setAttribute("aria-pressed", each === next);
  }
  const folded = view.legend.some(([symbol]) => symbol === "folded");
  byId("legend").replaceChildren(
    ...view.legend.map(([symbol, meaning]) => element("span", "", element("i", `key-${symbol}`), meaning)),
    ...(folded ? [element("p", "", view.notes.at(-1))] : []),
  );
  if (view.camera) view.pan(0, 0);
  else view.fit();
}

// Switching keeps to the subject: an instance gives way to its template, and a template to its first instance.
function switchKeepingSubject(next) {
  const subject = shownCard && next !== view && next.cards.find((card) => card.name === shownCard.template || card.template === shownCard.name);
  if (subject) return goTo(subject, next);
  switchTo(next);
  showSearch();
}

// Pointer and keyboard.

const pointers = new Map();
let dragged = 0;

canvas.addEventListener("pointerdown", (event) => {
  pointers.set(event.pointerId, event);
  dragged = 0;
});
addEventListener("pointermove", (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  const other = [...pointers.values()].find((each) => each !== last);
  const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  pointers.set(event.pointerId, event);
  dragged += apart(event, last);
  if (other) view.zoom(apart(event, other) / (apart(last, other) || 1), ...fromMiddle(other.clientX, other.clientY));
  else view.pan(last.clientX - event.clientX, last.clientY - event.clientY);
});
for (const ending of ["pointerup", "pointercancel"]) addEventListener(ending, (event) => pointers.delete(event.pointerId));
canvas.addEventListener("click", (event) => dragged > 5 && event.stopPropagation(), true);
canvas.addEventListener("click", showSearch);
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  view.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), ...fromMiddle(event.clientX, event.clientY));
});

const KEYS = new Map([
  ["/", () => search.focus()],
  ["+", () => view.zoom(1.3)],
  ["=", () => view.zoom(1.3)],
  ["-", () => view.zoom(1 / 1.3)],
  ["0", () => view.fit()],
  ["ArrowLeft", () => view.pan(-80, 0)],
  ["ArrowRight", () => view.pan(80, 0)],
  ["ArrowUp", () => view.pan(0, -80)],
  ["ArrowDown", () => view.pan(0, 80)],
]);

addEventListener("keydown", (event) => {
  const scrollsPanel = event.key.startsWith("Arrow") && panel.contains(event.target);
  if (event.key === "Escape") {
    search.value = "";
    showOverview();
  } else if (event.target === search) {
    const [first] = event.key === "Enter" && search.value.trim() ? found() : [];
    if (first) goTo(first, view);
  } else if (KEYS.has(event.key) && !(scrollsPanel || event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    KEYS.get(event.key)();
  }
});
search.addEventListener("input", showSearch);
byId("zoom-in").addEventListener("click", KEYS.get("+"));
byId("zoom-out").addEventListener("click", KEYS.get("-"));
byId("zoom-fit").addEventListener("click", KEYS.get("0"));
byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
new ResizeObserver(() => view.pan(0, 0)).observe(canvas);

for (const each of views.length > 1 ? views : []) {
  each.tab = button(VIEW_LABELS[each.name], () => switchKeepingSubject(each), "");
  byId("views").append(each.tab);
}
switchTo(views[0]);
showOverview();
