// What the panel shows of a view, a box, a card or one question of a card, and what is lit with it.

function show(...content) {
  panel.replaceChildren(element("div", "", content));
  panel.scrollTop = 0;
}

function cardList(cards, viewName = view.name) {
  return list(cards, (card) => [nameLink(card.name, viewName), faint(` ${card.type ?? ""}`)]);
}

function showOverview() {
  view.mark();
  show(
    element("h2", "", view.heading),
    view.notes.map((note) => paragraph(note)),
    sections(view.sections),
    view.cards.length > 0 && [heading(view.name === "plan" ? "Instances" : "Templates"), cardList(view.cards)],
    heading("How to use this page"),
    paragraph(faint("Click a box for its values, or a requirement for its targets and why others missed.")),
    paragraph(faint("Drag or use the arrow keys to pan; scroll, + and − to zoom, 0 to fit. / searches, Tab and Enter choose, Esc goes back to the picture.")),
  );
}

function cardsFound() {
  const wanted = search.value.trim().toLowerCase();
  const rank = ({ name, type = "" }) => [name.toLowerCase() === wanted, name.toLowerCase().includes(wanted), type.toLowerCase().includes(wanted)].indexOf(true);
  const byRank = grouped(view.cards, rank);
  return [0, 1, 2].flatMap((position) => byRank.get(position) ?? []);
}

function showSearch() {
  const cards = cardsFound();
  view.mark({ lit: new Set(cards.map((card) => card.box)) });
  show(element("h2", "", `${number(cards.length)} found`), cardList(cards));
}

function lightBox(box) {
  const ports = box.ports.map(([port]) => port);
  const related = [...ports.flatMap((port) => view.reachedFrom(port)), ...view.leadingTo(box.id)];
  view.mark({ lit: [box.id, ...ports, ...related, ...view.boxesAround(box.id), ...view.boxesInside(box.id)], current: [view.handleOf(box)] });
}

function showBox(box) {
  lightBox(box);
  show(element("h2", "", box.title), faint(box.type), heading("Drawn as one"), cardList(view.cardsIn.get(box.id)));
}

function showCard(card) {
  lightBox(view.boxOf.get(card.box));
  const template = data.templates[card.template] ?? {};
  const questions = card.questions?.map((question) => [
    paragraph(link(question.name, { ...address, node: card.name, requirement: question.name }), remarks(question)),
    element("div", "targets", targets(card, question)),
  ]);
  const instances = view.name === "potentials" && viewNamed("plan") && instancesOf(card);
  show(
    element("h2", "", card.name),
    paragraph(faint([card.type, ...(card.remarks ?? [])].filter(Boolean).join(", "))),
    template.position && paragraph(element("span", "code", template.position)),
    card.origin && paragraph(phrase(card.origin)),
    template.description && paragraph(template.description),
    sections(template.summary),
    sections(card.sections),
    questions && [heading("Requirements"), questions],
    sections(template.sections),
    instances && [heading("Instances in the plan"), instances.length > 0 ? cardList(instances, "plan") : faint("None.")],
  );
}

function remarks(question) {
  return [question.remarks && faint(` ${question.remarks.join(", ")}`), question.state && element("span", question.state, ` ${question.state}`)];
}

function instancesOf(card) {
  return viewNamed("plan")?.cards.filter((instance) => instance.nodes[0] === card.name) ?? [];
}

// For each template that the plan chose for a question of a template, the instances that it was chosen for.
function choosers(card, question) {
  const plan = viewNamed("plan");
  const choices = instancesOf(card).flatMap((instance) => {
    const templates = (questionOf(instance, question.name)?.chosen ?? []).flatMap(([target]) => plan.cardOf.get(target)?.nodes ?? []);
    return templates.filter((name) => !instance.nodes.slice(1).includes(name)).map((name) => [name, instance.name]);
  });
  const byTemplate = grouped(choices, ([name]) => name);
  return new Map([...byTemplate].map(([name, pairs]) => [name, [...new Set(pairs.map(([, source]) => source))]]));
}

function chosenNote(sources) {
  const isFew = sources.length <= 3;
  const others = `${number(sources.length)} instances${sources.includes(address.instance) ? `, among them ${address.instance}` : ""}`;
  return element("span", "good", " chosen for ", isFew ? sources.join(", ") : others);
}

function exclusionNote(instances) {
  if (!instances) return null;
  return element("p", "alarm", "excluded from the plan: ", instances.length <= 3 ? instances.join(", ") : `${number(instances.length)} instances`);
}

// The potentials of a question, each as [name, suffix, note], and how many more there are than the page holds.
function potentialsOf(card, question) {
  const byText = new Map();
  let unlisted = 0;
  for (const [index, note, excludesSelf] of question.sets ?? []) {
    const { size, members } = view.sets[index];
    unlisted += size - members.length;
    for (const [name, suffix] of members) {
      if (!(excludesSelf && name === card.name) && !byText.has(name + suffix)) byText.set(name + suffix, [name, suffix, note]);
    }
  }
  return { potentials: [...byText.values()], unlisted };
}

function targets(card, question) {
  if (view.name === "plan") return list(question.chosen, ([name, suffix]) => [nameLink(name), suffix]);
  const { potentials, unlisted } = potentialsOf(card, question);
  const [chosen, ruledOut, fallbacks] = [choosers(card, question), new Map(question.ruledOut), new Set(question.fallbacks)];
  const rank = ([name]) => (chosen.has(name) ? 0 : ruledOut.has(name) ? 2 : 1);
  potentials.sort((first, second) => rank(first) - rank(second));
  const render = ([name, suffix, note]) => [
    nameLink(name),
    suffix,
    fallbacks.has(name) && faint(" fallback"),
    chosen.has(name) && chosenNote(chosen.get(name)),
    exclusionNote(view.cardOf.get(name)?.excluded),
    ruledOut.has(name) ? element("p", "alarm", ruledOut.get(name)) : note && element("p", "conditional", note),
  ];
  return list(potentials, render, unlisted > 0 && explainHint(`The other ${number(unlisted)} are too many for this page.`, card, question));
}

function explainHint(reason, card, question) {
  const subject = question.name.startsWith("(") ? card.name : `${card.name}.${question.name}`;
  return faint(`${reason} For all, run `, element("span", "code", `tosca-potentials explain FILE ${subject} --limit all`));
}

function lightQuestion(card, question) {
  const box = view.boxOf.get(card.box);
  const [port] = box.ports.find(([, name]) => name === question.name) ?? [];
  const chosen = view.boxesOf(view.name === "plan" ? question.chosen.map(([name]) => name) : [...choosers(card, question).keys()]);
  const lit = [box.id, port, ...view.reachedFrom(port), ...view.boxesAround(box.id), ...chosen];
  const ruledOut = new Map(question.ruledOut);
  const possible = new Set(view.boxesOf(potentialsOf(card, question).potentials.map(([name]) => name).filter((name) => !ruledOut.has(name))));
  const nearMisses = (question.misses ?? []).filter((miss) => miss.near).flatMap((miss) => miss.nodes);
  const missed = view.boxesOf([...nearMisses, ...ruledOut.keys()]).filter((id) => id !== box.id && !possible.has(id));
  view.mark({ lit, chosen, missed, current: [port ?? view.handleOf(box)] });
}

function showQuestion(card, question) {
  lightQuestion(card, question);
  const design = view.name === "plan" && viewNamed("potentials")?.cardOf.get(card.nodes[0]);
  const inDesign = { view: "potentials", node: design?.name, requirement: question.name, instance: card.name };
  const fellows = view.cardsIn.get(card.box).filter((other) => other !== card && questionOf(other, question.name));
  show(
    element("h2", "", link(card.name, { ...address, requirement: "" }), ` ${question.name}`),
    paragraph(remarks(question)),
    question.position && paragraph(element("span", "code", question.position)),
    heading(VIEW_LABELS[view.name]),
    (question.chosen ?? question.sets).length > 0 ? targets(card, question) : faint("None."),
    design && questionOf(design, question.name) && paragraph(link("Show its potentials", inDesign)),
    view.name === "potentials" && misses(card, question),
    fellows.length > 0 && [heading("Also in this box"), fellowList(fellows, question.name)],
  );
}

function misses(card, question) {
  const isPartial = !question.misses || question.sampled;
  const render = ({ nodes, reasons }) => [links(nodes.map((name) => [view.name, name])), reasons.map((reason) => paragraph(reason))];
  return [
    (isPartial || question.misses.length > 0) && heading("Why not the others"),
    element("div", "misses", list(question.misses ?? [], render)),
    isPartial && paragraph(explainHint("Not every candidate is judged on this page.", card, question)),
  ];
}

// The same question of the other cards in a folded box. Those that are unsatisfied come first, with their nearest miss.
function fellowList(cards, requirement) {
  const fails = (card) => questionOf(card, requirement).state === "unsatisfied";
  return list([...cards.filter(fails), ...cards.filter((card) => !fails(card))], (card) => {
    const question = questionOf(card, requirement);
    const [nearest] = (fails(card) && question.misses) || [];
    return [link(card.name, { view: view.name, node: card.name, requirement }), remarks(question), nearest && paragraph(`${nearest.nodes[0]} ${nearest.reasons[0]}`)];
  });
}
