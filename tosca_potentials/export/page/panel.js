// What the side panel shows, and what is lit with it.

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
    view.outcome?.length > 0 && [element("h2", "", "No instances"), view.outcome.map((line) => element("p", "", line))],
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
