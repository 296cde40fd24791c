// Connects the controls, and shows the place that the URL names.

function onClick(event) {
  const link = event.target.closest("a[data-mark]");
  const item = itemOfNode.get(event.target.closest(".items > *"));
  const opensAnotherTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (link && !opensAnotherTab) {
    event.preventDefault();
    goToMarked([link.dataset.mark], 1);
  } else {
    goToItem(item, { isJump: true, scrolls: false });
  }
}

function connectHeader() {
  for (const tab of tabs) tab.onclick = () => goToView(tab.dataset.view);
  byId("run").onchange = () => goTo({ isOld: !place.isOld, call: partnerInOtherRun() }, { isJump: true });
  byId("only").onchange = () => goTo({ onlyChanges: !place.onlyChanges }, { isJump: true });
  byId("scale").onchange = LETTER_KEYS.w;
  byId("search").oninput = () => searchFor(byId("search").value);
  byId("theme").onclick = switchTheme;
  byId("keys").onclick = LETTER_KEYS["?"];
}

function connectScrolling() {
  const refit = () => place.view === "timeline" && fitAxis(list.shown);
  byId("rows").addEventListener("scroll", refit);
  window.addEventListener("resize", refit);
  for (const id of ["conversation", "pairs"]) {
    byId(id).addEventListener("scrollend", () => {
      if (list.node === byId(id)) goToItem(cardScrolledTo(), { scrolls: false });
    });
  }
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
setTheme(systemIsDark.matches);
systemIsDark.onchange = () => setTheme(systemIsDark.matches);
if (data.diff) drawRunNames();
byId("third").hidden = !data.diff;
connectHeader();
connectScrolling();
document.addEventListener("click", onClick);
document.addEventListener("keydown", onKeyDown);
document.addEventListener("keydown", holdUrlWhileRepeating, { capture: true });
document.addEventListener("keyup", holdUrlWhileRepeating);
window.addEventListener("blur", holdUrlWhileRepeating);
// The page scrolls to the place by itself, and the browser's own idea of it would only get in the way.
history.scrollRestoration = "manual";
window.addEventListener("popstate", () => goTo(placeInUrl()));
goTo(placeInUrl());
focusList();
