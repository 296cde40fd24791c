
// The page's state: which view, which run, what is searched for and what is selected.

const { runs, diff } = JSON.parse($("data").textContent);
const VIEWS = diff ? ["timeline", "conversation", "diff"] : ["timeline", "conversation"];
const FILLED_AT_ONCE = 60;
const state = { view: "", run: runs.at(-1), pattern: null, items: [], shown: [], selected: null };
const itemOf = new WeakMap();
const tabs = [...$("tabs").children];
let watcher;

const list = () => $(state.view === "timeline" ? "rows" : state.view);

function fill(item) {
  if (item.filledFor === state.pattern) return;
  item.filledFor = state.pattern;
  item.fill(state.pattern);
  item.node.classList.add("filled");
}

function show(view) {
  const call = state.selected?.call;
  if (state.view) list().replaceChildren();
  state.view = view;
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab.dataset.view === view);
    tab.hidden = !VIEWS.includes(tab.dataset.view);
    $(tab.dataset.view).hidden = tab.dataset.view !== view;
  }
  $("run").hidden = !diff || view === "diff";
  $("only").hidden = view !== "diff";
  heading();
  if (view === "diff") state.items = diffItems(runs, diff);
  else state.items = (view === "timeline" ? timelineItems : conversationItems)(state.run);
  for (const item of state.items) itemOf.set(item.node, item);
  state.selected = state.items.find((item) => call && item.call === call);
  filter();
}

function heading() {
  const { name, calls, recordedAt, note } = state.run;
  const sum = (side) => calls.reduce((total, call) => total + (call.tokens?.[side] ?? 0), 0);
  const end = calls.reduce((most, call) => Math.max(most, call.start + (call.duration ?? 0)), 0);
  const failed = calls.filter((call) => call.failed).length;
  const figures = [
    count(calls.length, "call"),
    failed && `${failed} failed`,
    sum(0) + sum(1) && `tokens ${tokens([sum(0), sum(1)])}`,
    end && time(end),
    recordedAt && `recorded ${recordedAt.slice(0, 10)}`,
    note,
  ];
  const comparing = state.view === "diff";
  $("name").textContent = comparing ? `${runs[0].name} \u2192 ${runs[1].name}` : name;
  $("totals").textContent = comparing ? diff.summary : figures.filter(Boolean).join(" \u00b7 ");
}

function filter() {
  const { items, pattern } = state;
  const only = state.view === "diff" && $("only").firstChild.checked;
  const shown = items.filter((item) => (item.changed || !only) && (!pattern || item.text().search(pattern) >= 0));
  state.shown = shown;
  $("found").textContent = pattern ? `${numbers.format(shown.length)} of ${count(items.length, "call")}` : "";
  const empty = el("p", "empty", pattern ? "Nothing matches." : only ? "No changes." : "This cassette has no calls.");
  list().replaceChildren(el("div", "items", shown.length ? shown.map((item) => item.node) : empty));
  watcher?.disconnect();
  watcher = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => fill(itemOf.get(entry.target))),
    { root: list(), rootMargin: "1000px" },
  );
  shown.forEach((item, index) => (index < FILLED_AT_ONCE ? fill(item) : watcher.observe(item.node)));
  select(shown.includes(state.selected) ? state.selected : (shown.find((item) => item.changed) ?? shown[0]));
}

function select(item, scroll = true) {
  state.selected?.node.classList.remove("selected");
  state.selected?.node.removeAttribute("aria-selected");
  state.selected = item;
  if (state.view === "timeline") {
    $("details").replaceChildren(el("div", "", item ? detailNodes(state.run, item.call, state.pattern) : null));
    $("details").scrollTop = 0;
    $("rows").setAttribute("aria-activedescendant", item?.node.id ?? "");
    item?.node.setAttribute("aria-selected", true);
  }
  if (!item) return;
  item.node.classList.add("selected");
  // Its neighbours too, or they would push it off the screen as they are drawn.
  const at = state.shown.indexOf(item);
  state.shown.slice(Math.max(at - 40, 0), at + 40).forEach(fill);
  if (scroll) item.node.scrollIntoView({ block: "nearest" });
}

/** In a diff, this goes from change to change. */
function move(steps) {
  const changed = state.shown.some((item) => item.changed);
  const stops = state.shown.filter((item) => !changed || item.changed || item === state.selected);
  select(stops[Math.max(0, Math.min(stops.length - 1, stops.indexOf(state.selected) + steps))]);
}

function search(text) {
  $("search").value = text;
  state.pattern = text ? new RegExp(text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"), "gi") : null;
  filter();
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  $("theme").textContent = dark ? "Light" : "Dark";
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const keys = { ArrowDown: () => move(1), ArrowUp: () => move(-1), Escape: () => (search(""), list().focus()) };
  if (event.target === $("search")) keys.Enter = () => list().focus();
  else if (event.target === $("run")) return;
  else {
    Object.assign(keys, {
      j: keys.ArrowDown,
      k: keys.ArrowUp,
      Home: () => move(-Infinity),
      End: () => move(Infinity),
      "/": () => $("search").select(),
      t: () => $("theme").click(),
    });
    VIEWS.forEach((view, index) => (keys[index + 1] = () => (show(view), list().focus())));
    // There the arrows scroll a long text.
    if ($("details").contains(event.target) && event.key.length > 1) return;
  }
  if (!keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
}

const dark = matchMedia("(prefers-color-scheme: dark)");
setTheme(dark.matches);
dark.onchange = () => setTheme(dark.matches);
$("theme").onclick = () => setTheme(document.documentElement.dataset.theme !== "dark");
$("third").hidden = !diff;
$("run").append(...runs.map((run, index) => el("option", "", `${index ? "New" : "Old"}: ${run.name}`)));
$("run").selectedIndex = runs.length - 1;
$("run").onchange = () => ((state.run = runs[$("run").selectedIndex]), show(state.view));
$("only").onchange = filter;
$("search").oninput = () => search($("search").value);
for (const tab of tabs) tab.onclick = () => show(tab.dataset.view);
document.addEventListener("keydown", onKey);
document.addEventListener("click", (event) => {
  const item = itemOf.get(event.target.closest(".items > *"));
  if (item) select(item, false);
});
show(diff ? "diff" : "timeline");
