// The address says what is shown, so that Back, reload and a link all work.
// It has `view`, then `box` or `node`, and perhaps `requirement`, and the `instance` whose template is being looked at.

let view;
let address = {};

function hashOf(target) {
  const keys = ["view", "box", "node", "requirement", "instance"].filter((key) => target[key]);
  return "#" + new URLSearchParams(keys.map((key) => [key, target[key]]));
}

function go(target) {
  location.hash = hashOf(target);
  showAddress();
}

// Returns a listener for a shape. The keyboard moves on to the panel, from which Esc leads back.
function goingTo(target) {
  return (event) => {
    event.stopImmediatePropagation();
    event.preventDefault();
    go(target);
    if (event.type === "keydown") panel.focus();
  };
}

function showAddress() {
  address = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  switchTo(viewNamed(address.view) ?? views[0]);
  const card = view.cardOf.get(address.node);
  const question = card && questionOf(card, address.requirement);
  if (question) showQuestion(card, question);
  else if (card) showCard(card);
  else if (view.boxOf.has(address.box)) showBox(view.boxOf.get(address.box));
  else showOverview();
}

// Shows an address that no click on the picture chose, and so brings its box into sight.
function arrive() {
  showAddress();
  const box = view.cardOf.get(address.node)?.box ?? address.box;
  if (view.boxOf.has(box)) view.reveal(box);
}

function switchTo(next) {
  if (next === view) return;
  view = next;
  for (const other of views) {
    other.frame.hidden = other !== view;
    other.tab?.setAttribute("aria-pressed", other === view);
  }
  const entries = view.legend.map(([symbol, meaning]) => element("span", "", element("i", `key-${symbol}`), meaning));
  byId("legend").replaceChildren(element("div", "", entries, view.folding && paragraph(view.folding)));
  if (view.camera) view.pan(0, 0);
  else view.start();
}

// The address of the same subject in another view: an instance gives way to its template, and comes back.
function addressIn(next) {
  const card = view.cardOf.get(address.node);
  const { requirement } = address;
  if (next === view) return address;
  if (!card) return { view: next.name };
  if (next.name === "potentials") return { view: next.name, node: card.nodes.find((name) => next.cardOf.has(name)), requirement, instance: card.name };
  const remembered = next.cardOf.get(address.instance);
  const instance = remembered?.nodes.includes(card.name) ? remembered : instancesOf(card)[0];
  return { view: next.name, node: instance?.name, requirement };
}
