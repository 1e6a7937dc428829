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
