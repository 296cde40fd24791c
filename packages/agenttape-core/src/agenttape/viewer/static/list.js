// The list that a view shows: which of its items pass the search, which are drawn, and which is selected.
//
// An item is {node, fill, calls, marks, matches, isChanged}. Its node stays empty until it comes near the
// screen, and then `fill` draws it, so a run of thousands of calls opens at once.

const DRAWN_NEIGHBOURS = 40;
const ARROW_STEP = 60;

const list = { node: null, items: [], shown: [], selected: null, pattern: null, match: null };
const itemOfNode = new WeakMap();
let nearScreen = null;

function draw(item) {
  if (item.drawnFor === list.pattern) return;
  item.drawnFor = list.pattern;
  item.fill(list.pattern);
  item.node.classList.add("filled");
}

function setItems(node, items) {
  list.node?.replaceChildren();
  Object.assign(list, { node, items, selected: null });
  for (const item of items) itemOfNode.set(item.node, item);
}

function filterItems(search, onlyChanges) {
  const pattern = patternFor(search);
  list.pattern = pattern;
  list.shown = list.items.filter((item) => (item.isChanged || !onlyChanges) && (!pattern || item.matches(pattern)));
  const nodes = list.shown.map((item) => item.node);
  if (!nodes.length) nodes.push(el("p", "empty", whyEmpty(pattern, onlyChanges)));
  list.node.replaceChildren(el("div", "items", nodes));
  nearScreen?.disconnect();
  nearScreen = new IntersectionObserver(drawThoseNear, { root: list.node, rootMargin: "1000px" });
  for (const item of list.shown) nearScreen.observe(item.node);
}

function whyEmpty(pattern, onlyChanges) {
  if (pattern) return "Nothing matches.";
  return onlyChanges ? "No changes." : "This cassette has no calls.";
}

function drawThoseNear(observations) {
  for (const { isIntersecting, target } of observations) {
    if (isIntersecting && itemOfNode.has(target)) draw(itemOfNode.get(target));
  }
}

function selectItem(item) {
  list.selected?.node.classList.remove("selected");
  list.selected?.node.removeAttribute("aria-selected");
  list.selected = item;
  list.match = null;
  if (list.node === byId("rows")) {
    drawDetails(item?.calls[0], list.pattern);
    list.node.setAttribute("aria-activedescendant", item?.node.id ?? "");
    item?.node.setAttribute("aria-selected", true);
  }
  if (!item) return;
  item.node.classList.add("selected");
  // Its neighbours are drawn too, or they would push it off the screen as they grow.
  const at = list.shown.indexOf(item);
  list.shown.slice(Math.max(at - DRAWN_NEIGHBOURS, 0), at + DRAWN_NEIGHBOURS).forEach(draw);
}

/** Brings the selected item on the screen. After a long way it stands in the middle, among the calls around it. */
function revealSelected() {
  if (!list.selected) return;
  const [box, frame] = [list.selected.node, list.node].map((node) => node.getBoundingClientRect());
  const isFar = box.top > frame.bottom + ROW_HEIGHT || box.bottom < frame.top - ROW_HEIGHT;
  const block = isFar ? "center" : "nearest";
  list.selected.node.scrollIntoView({ block: box.height > frame.height ? "start" : block });
}

/** Returns the element that holds the selected call's text. */
function readingPane() {
  return list.node === byId("rows") ? byId("details") : list.selected?.node;
}

function matchNodes() {
  return [...(readingPane()?.querySelectorAll("mark") ?? [])].filter((mark) => mark.checkVisibility());
}

function revealMatch(mark) {
  list.match?.classList.remove("current");
  list.match = mark;
  if (!mark) return;
  mark.classList.add("current");
  const frame = (list.node === byId("rows") ? byId("details") : list.node).getBoundingClientRect();
  const box = mark.getBoundingClientRect();
  if (box.top < frame.top || box.bottom > frame.bottom) mark.scrollIntoView({ block: "center" });
}

/** Returns the item that is so many steps from the selected one. In a diff, a step goes from change to change. */
function itemAtDistance(steps) {
  const hasChanges = list.shown.some((item) => item.isChanged) && !list.pattern;
  const stops = list.shown.filter((item) => !hasChanges || item.isChanged || item === list.selected);
  return stops[Math.max(0, Math.min(stops.length - 1, stops.indexOf(list.selected) + steps))];
}

/** Returns the next of `items` that passes the test, going round at the end. `direction` is 1 or -1. */
function nextItem(items, direction, test) {
  const ordered = direction > 0 ? items : [...items].reverse();
  const after = ordered.indexOf(list.selected) + 1;
  return [...ordered.slice(after), ...ordered.slice(0, after)].find(test);
}

/** Scrolls a little if more of the selected card is hidden in that direction, and returns whether it did. */
function scrollWithinSelected(direction) {
  if (!list.selected || list.node === byId("rows")) return false;
  const [box, frame] = [list.selected.node, list.node].map((node) => node.getBoundingClientRect());
  const hidden = direction > 0 ? box.bottom - frame.bottom : frame.top - box.top;
  if (hidden > 1) list.node.scrollBy(0, direction * ARROW_STEP);
  return hidden > 1;
}

/** Returns the first card on the screen, if the reader has scrolled the selected one off it. */
function cardScrolledTo() {
  const frame = list.node.getBoundingClientRect();
  const isOnScreen = (item) => {
    const box = item.node.getBoundingClientRect();
    return box.bottom > frame.top && box.top < frame.bottom;
  };
  return list.selected && !isOnScreen(list.selected) ? list.shown.find(isOnScreen) : null;
}
