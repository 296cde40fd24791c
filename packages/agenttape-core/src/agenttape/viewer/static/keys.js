// The keyboard. What a key does depends on where the focus is.

const FAILURES = ["failed", "cancelled", "breaking"];

function focusList() {
  list.node.focus({ preventScroll: true });
}

function focusDetails() {
  if (place.view === "timeline") byId("details").focus();
}

function clearSearch() {
  searchFor("");
  focusList();
}

function stepToTab(direction) {
  goToView(VIEWS.at((VIEWS.indexOf(place.view) + direction) % VIEWS.length));
  tabs.find((tab) => tab.dataset.view === place.view).focus();
}

/** These work wherever nothing is being typed. */
const LETTER_KEYS = {
  j: () => goToItem(itemAtDistance(1)),
  k: () => goToItem(itemAtDistance(-1)),
  f: () => goToMarked(FAILURES, 1),
  F: () => goToMarked(FAILURES, -1),
  n: () => goToMatch(1),
  N: () => goToMatch(-1),
  o: unfoldSelected,
  w: () => goTo({ isTrueScale: !place.isTrueScale }),
  t: switchTheme,
  "/": () => byId("search").select(),
  "?": () => byId("help").showModal(),
  Escape: clearSearch,
};
for (const [index, view] of VIEWS.entries()) {
  LETTER_KEYS[index + 1] = () => {
    goToView(view);
    focusList();
  };
}

const LIST_KEYS = {
  ...LETTER_KEYS,
  ArrowDown: () => scrollOrStep(1),
  ArrowUp: () => scrollOrStep(-1),
  ArrowRight: focusDetails,
  Home: () => goToItem(itemAtDistance(-Infinity), { isJump: true }),
  End: () => goToItem(itemAtDistance(Infinity), { isJump: true }),
};
const TAB_KEYS = { ...LIST_KEYS, ArrowRight: () => stepToTab(1), ArrowLeft: () => stepToTab(-1) };
// Here the browser's own keys scroll a long text.
const DETAILS_KEYS = { ...LETTER_KEYS, ArrowLeft: focusList };
const SEARCH_KEYS = {
  ArrowDown: () => goToMatch(1),
  ArrowUp: () => goToMatch(-1),
  Enter: focusList,
  Escape: clearSearch,
};

function keysFor(target) {
  if (byId("help").open) return {};
  if (target === byId("search")) return SEARCH_KEYS;
  if (target === byId("run") || byId("details").contains(target)) return DETAILS_KEYS;
  return tabs.includes(target) ? TAB_KEYS : LIST_KEYS;
}

function onKeyDown(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const action = keysFor(event.target)[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}
