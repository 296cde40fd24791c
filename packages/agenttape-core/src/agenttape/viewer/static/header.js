// The page's header: the run's name and totals, links to its marked calls, and the controls.

const tabs = [...byId("tabs").children];

function totalsOf(run) {
  const end = run.calls.reduce((latest, call) => Math.max(latest, endOf(call)), 0);
  const figures = [
    count(run.calls.length, "call"),
    run.usage && `tokens ${run.usage}`,
    end && time(end),
    run.recordedAt && `recorded ${run.recordedAt.slice(0, 10)}`,
  ];
  return figures.filter(Boolean).join(" \u00b7 ");
}

/** Makes a link for each mark in the view, such as "1 failed". Each click goes to the next call that has it. */
function markLinks() {
  return ["breaking", ...Object.keys(data.meanings)].flatMap((mark) => {
    const marked = list.items.filter((item) => item.marks.includes(mark));
    if (!marked.length) return [];
    const link = el("a", "badge", mark === "fork" ? mark : `${numbers.format(marked.length)} ${mark}`);
    link.dataset.mark = mark;
    link.title = `Go to the next one. ${data.meanings[mark] ?? ""}`;
    link.href = urlOf({ ...place, search: "", onlyChanges: false, ...placeOf(marked[0]) });
    return [link, " "];
  });
}

function drawHeading() {
  const run = currentRun();
  const isDiff = place.view === "diff";
  byId("name").textContent = isDiff ? `${data.runs[0].name} \u2192 ${data.runs[1].name}` : run.name;
  const note = !isDiff && run.note ? el("span", "note", run.note) : "";
  const figures = el("span", "figures", isDiff ? data.diff.summary : totalsOf(run));
  byId("totals").replaceChildren(...markLinks(), figures, " ", note);
}

function drawControls() {
  for (const tab of tabs) {
    const isChosen = tab.dataset.view === place.view;
    tab.setAttribute("aria-selected", isChosen);
    tab.tabIndex = isChosen ? 0 : -1;
    tab.hidden = !VIEWS.includes(tab.dataset.view);
    byId(tab.getAttribute("aria-controls")).hidden = !isChosen;
  }
  byId("run").hidden = !data.diff || place.view === "diff";
  byId("run").selectedIndex = place.isOld ? 0 : 1;
  byId("only").hidden = place.view !== "diff";
  byId("only").control.checked = place.onlyChanges;
  byId("scale").hidden = place.view !== "timeline";
  byId("scale").control.checked = !place.isTrueScale;
  // Setting it while the reader types would break off a character that is being composed.
  if (byId("search").value !== place.search) byId("search").value = place.search;
}

function drawFound() {
  const calls = (items) => items.filter((item) => item.calls[0]?.seq !== INPUTS).length;
  const found = `${numbers.format(calls(list.shown))} of ${count(calls(list.items), "call")}`;
  byId("found").textContent = list.pattern ? found : "";
}

function drawRunNames() {
  for (const [index, side] of ["Old", "New"].entries()) {
    const { name } = data.runs[index];
    byId("run").append(el("option", "", `${side}: ${name}`));
    byId("diff-names").append(el("div", "", el("strong", "", side), " ", name));
  }
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").textContent = isDark ? "Light" : "Dark";
}

function switchTheme() {
  setTheme(document.documentElement.dataset.theme !== "dark");
}
