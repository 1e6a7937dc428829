// Pointer and keyboard, and the start.

const views = data.views.map((record) => new View(record));
const viewNamed = (name) => views.find((candidate) => candidate.name === name);
const pointers = new Map();
let dragged = 0;

canvas.addEventListener("pointerdown", (event) => {
  pointers.set(event.pointerId, event);
  dragged = 0;
});
addEventListener("pointermove", (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  const other = [...pointers.values()].find((pointer) => pointer !== last);
  const apart = (first, second) => Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY);
  pointers.set(event.pointerId, event);
  dragged += apart(event, last);
  if (other) view.zoom(apart(event, other) / (apart(last, other) || 1), ...fromMiddle(other.clientX, other.clientY));
  else view.pan(last.clientX - event.clientX, last.clientY - event.clientY);
});
for (const ending of ["pointerup", "pointercancel"]) addEventListener(ending, (event) => pointers.delete(event.pointerId));
canvas.addEventListener("click", (event) => dragged > 5 && event.stopPropagation(), true);
canvas.addEventListener("click", () => go({ view: view.name }));
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  view.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), ...fromMiddle(event.clientX, event.clientY));
});

function follow(hash) {
  location.hash = hash;
  arrive();
}

document.querySelector("aside").addEventListener("click", (event) => {
  const anchor = event.target.closest("a");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  follow(anchor.hash);
  panel.focus();
});
addEventListener("hashchange", () => location.hash !== hashOf(address) && arrive());

// Clears the search and the choice, and gives the keyboard back to the picture.
function leave() {
  const current = view.svg.querySelector(".current") ?? canvas;
  search.value = "";
  go({ view: view.name });
  current.focus({ preventScroll: true });
}

function startSearch() {
  search.focus();
  search.select();
}

const KEYS = new Map([
  ["/", startSearch],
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
  const scrollsPanel = event.key.startsWith("Arrow") && event.target.closest("aside");
  if (event.key === "Escape") {
    leave();
  } else if (event.target === search) {
    const [first] = event.key === "Enter" && search.value.trim() ? cardsFound() : [];
    if (first) {
      follow(hashOf({ view: view.name, node: first.name }));
      panel.focus();
    }
  } else if (KEYS.has(event.key) && !(scrollsPanel || event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    KEYS.get(event.key)();
  }
});
search.addEventListener("input", () => (search.value.trim() ? showSearch() : showAddress()));
byId("zoom-in").addEventListener("click", KEYS.get("+"));
byId("zoom-out").addEventListener("click", KEYS.get("-"));
byId("zoom-fit").addEventListener("click", KEYS.get("0"));
byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
new ResizeObserver(() => view.pan(0, 0)).observe(canvas);

if (views.length > 1) {
  for (const other of views) {
    other.tab = button(VIEW_LABELS[other.name], () => follow(hashOf(addressIn(other))));
    byId("views").append(other.tab);
  }
}
if (data.conflict) {
  const entries = data.conflict.items.map((entry) => element("li", "", item(entry)));
  const count = entries.length > 1 && faint(` ${number(entries.length)} entries`);
  byId("conflict").append(element("h2", "", data.conflict.title, count), element("ol", "", entries));
  byId("conflict").hidden = false;
}
arrive();
