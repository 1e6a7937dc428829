// One picture: what is where in it, what is lit, and which part of it is in sight.

const VIEW_LABELS = { plan: "Chosen", potentials: "Potentials" };
const MARKS = ["lit", "current", "chosen", "missed"];
const READABLE_SCALE = 0.8;

class View {
  constructor(record) {
    Object.assign(this, record);
    this.frame = canvas.querySelector(`[data-view="${this.name}"]`);
    this.svg = this.frame.querySelector("svg");
    const { width, height } = this.svg.viewBox.baseVal;
    this.size = { width, height };
    this.shapes = new Map([...this.svg.querySelectorAll("[data-id]")].map((shape) => [shape.dataset.id, shape]));
    this.cardOf = new Map(this.cards.map((card) => [card.name, card]));
    this.cardsIn = grouped(this.cards, (card) => card.box);
    this.boxOf = new Map(this.boxes.map((box) => [box.id, box]));
    this.parentOf = new Map(this.boxes.flatMap((box) => box.children.map((child) => [child, box.id])));
    const lines = this.lines.map(([tail, source, head, target], position) => ({ id: `l${position}`, tail, source, head, target }));
    this.leaving = grouped(lines, (line) => line.tail);
    this.arriving = grouped(lines, (line) => line.target);
    for (const box of this.boxes) this.activate(box);
    for (const id of this.boxesOf(this.inConflict ?? [])) this.shapes.get(id).classList.add("conflict");
  }

  activate(box) {
    const cards = this.cardsIn.get(box.id);
    const address = cards.length === 1 ? { view: this.name, node: cards[0].name } : { view: this.name, box: box.id };
    for (const id of [box.id, `${box.id}ports`]) this.shapes.get(id)?.addEventListener("click", goingTo(address));
    this.makeButton(this.handleOf(box), `${box.title} ${box.type}`, address);
    for (const [port, requirement] of box.ports) {
      const askers = cards.filter((card) => questionOf(card, requirement));
      const { name } = askers.find((card) => questionOf(card, requirement).state === "unsatisfied") ?? askers[0];
      this.makeButton(port, `requirement ${requirement} of ${box.title}`, { view: this.name, node: name, requirement });
    }
  }

  // A box with children is chosen by its frame, and any other by its heading.
  handleOf(box) {
    return box.children.length > 0 ? box.id : `${box.id}head`;
  }

  makeButton(id, label, address) {
    const shape = this.shapes.get(id);
    shape.setAttribute("role", "button");
    shape.setAttribute("tabindex", "0");
    shape.setAttribute("aria-label", label);
    shape.addEventListener("click", goingTo(address));
    shape.addEventListener("keydown", (event) => ["Enter", " "].includes(event.key) && goingTo(address)(event));
    shape.addEventListener("keyup", (event) => event.key === "Tab" && event.target === shape && this.reveal(id));
  }

  boxesOf(names) {
    return names.map((name) => this.cardOf.get(name)?.box).filter(Boolean);
  }

  boxesAround(id) {
    return this.parentOf.has(id) ? [this.parentOf.get(id), ...this.boxesAround(this.parentOf.get(id))] : [];
  }

  boxesInside(id) {
    return this.boxOf.get(id).children.flatMap((child) => [child, ...this.boxesInside(child)]);
  }

  // The lines that leave a port, through any junction, and the boxes that they reach.
  reachedFrom(port) {
    const lines = this.leaving.get(port) ?? [];
    return lines.flatMap((line) => [line.id, line.target, ...(this.junctions.includes(line.head) ? this.reachedFrom(line.head) : [])]);
  }

  leadingTo(owner) {
    const lines = this.arriving.get(owner) ?? [];
    return lines.flatMap((line) => [line.id, line.source, ...(this.junctions.includes(line.tail) ? this.leadingTo(line.tail) : [])]);
  }

  // Gives each of MARKS to the shapes with the listed ids. If anything is lit, all else fades.
  mark(idsByMark = {}) {
    this.svg.classList.toggle("narrowed", "lit" in idsByMark);
    for (const mark of MARKS) {
      for (const shape of this.svg.querySelectorAll(`.${mark}`)) shape.classList.remove(mark);
      for (const id of idsByMark[mark] ?? []) {
        for (const part of mark === "lit" ? ["", "ports", "line", "end"] : [""]) this.shapes.get(id + part)?.classList.add(mark);
      }
    }
  }

  fittingScale() {
    return Math.min(canvas.clientWidth / this.size.width, canvas.clientHeight / this.size.height, 1.6) * 0.97;
  }

  fit() {
    this.look(this.size.width / 2, this.size.height / 2, this.fittingScale());
  }

  // Shows the whole picture or, on a narrow screen, as much as can be read around a box that leads to others.
  start() {
    this.fit();
    const first = this.boxes.find((box) => box.ports.length + box.children.length > 0) ?? this.boxes[0];
    if (first && canvas.clientWidth < 600) this.reveal(first.id);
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
    const [shape, frame] = [this.shapes.get(id).getBoundingClientRect(), canvas.getBoundingClientRect()];
    const isInSight = shape.left >= frame.left && shape.right <= frame.right && shape.top >= frame.top && shape.bottom <= frame.bottom;
    const isReadable = this.camera.scale >= READABLE_SCALE;
    if (!(isInSight && isReadable)) this.pan(...fromMiddle(shape.left + shape.width / 2, shape.top + shape.height / 2));
    if (!isReadable) this.zoom(1 / this.camera.scale);
  }
}

function fromMiddle(x, y) {
  const frame = canvas.getBoundingClientRect();
  return [x - frame.left - frame.width / 2, y - frame.top - frame.height / 2];
}

function questionOf(card, name) {
  return card.questions?.find((question) => question.name === name);
}
