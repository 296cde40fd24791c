// Going from one place to another. Every click and key ends in `goTo`, which redraws only what has changed.

const LIST_IDS = { timeline: "rows", conversation: "conversation", diff: "pairs" };
const ITEM_BUILDERS = { timeline: timelineItems, conversation: conversationItems, diff: diffItems };

/**
 * Changes some fields of the place, and shows it.
 * `isJump` lets Back undo the move. Without `scrolls`, the page stays as the reader has scrolled it.
 */
function goTo(changes, { isJump = false, scrolls = true } = {}) {
  const before = { ...place };
  Object.assign(place, changes);
  const differs = (field) => place[field] !== before[field];
  const isOtherList = differs("view") || differs("isTrueScale") || (differs("isOld") && place.view !== "diff");
  const isOtherFilter = isOtherList || differs("search") || differs("onlyChanges");
  drawControls();
  if (isOtherList) {
    setItems(byId(LIST_IDS[place.view]), ITEM_BUILDERS[place.view](currentRun()));
    drawHeading();
  }
  if (isOtherFilter) {
    filterItems(place.search, place.onlyChanges && place.view === "diff");
    drawFound();
  }
  const item = list.shown.find(isAtPlace) ?? list.shown.find((each) => each.isChanged) ?? list.shown[0];
  if (isOtherFilter || item !== list.selected) {
    selectItem(item);
    if (scrolls) revealSelected();
    if (scrolls || place.view === "timeline") revealMatch(matchNodes()[0]);
  }
  if (item) Object.assign(place, placeOf(item));
  if (place.view === "timeline") fitAxis(list.shown);
  writeUrl(isJump);
}

function goToItem(item, options) {
  if (item) goTo(placeOf(item), options);
}

function goToView(view) {
  goTo({ view }, { isJump: true });
}

/** Beginning a search and clearing it are jumps; each further letter is only a step. */
function searchFor(search) {
  goTo({ search }, { isJump: !search || !place.search });
}

/** Goes to the next call with one of these marks, even if the search or "Only changes" hides it. */
function goToMarked(marks, direction) {
  const item = nextItem(list.items, direction, (each) => marks.some((mark) => each.marks.includes(mark)));
  if (!item) return;
  const filters = list.shown.includes(item) ? {} : { search: "", onlyChanges: false };
  goTo({ ...placeOf(item), ...filters }, { isJump: true });
  revealSelected();
}

/** Goes to the next match in the selected call, or else to the next call that has one. */
function goToMatch(direction) {
  if (!list.pattern) return;
  const marks = matchNodes();
  const next = marks[marks.indexOf(list.match) + direction];
  if (next) return revealMatch(next);
  goToItem(nextItem(list.shown, direction, () => true));
  revealMatch(matchNodes().at(direction > 0 ? 0 : -1));
}

/** An arrow scrolls through a long card, and at its end goes on to the next. */
function scrollOrStep(direction) {
  if (scrollWithinSelected(direction)) return;
  goToItem(itemAtDistance(direction), { scrolls: place.view === "timeline" });
  if (place.view === "timeline" || !list.selected) return;
  // A card that is taller than the screen is entered at the edge from which the reader comes.
  list.selected.node.scrollIntoView({ block: "nearest" });
}

/** Shows the rest of the selected call's long texts. If there is none, it opens or closes its sections. */
function unfoldSelected() {
  const pane = readingPane();
  if (!pane) return;
  const buttons = [...pane.querySelectorAll(".more")].filter((button) => button.checkVisibility());
  const sections = [...pane.querySelectorAll("details")].filter((each) => !each.parentNode.closest("details"));
  const opens = sections.some((section) => !section.open);
  if (buttons.length) for (const button of buttons) button.click();
  else for (const section of sections) section.open = opens;
}
