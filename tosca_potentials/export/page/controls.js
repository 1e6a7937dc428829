// Pointer and keyboard, and the start.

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
