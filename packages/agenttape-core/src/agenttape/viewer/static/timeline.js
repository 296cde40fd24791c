// The timeline: a row and a bar for each call, beside the selected call in full.

const ROW_HEIGHT = 32;
const INDENT = 16;
const DEEPEST_INDENT = 8;

/** Returns where a call's bar starts and ends. Unless the scale is true, short calls are widened. */
function barOf(call, isTrueScale) {
  return isTrueScale ? [call.start, endOf(call)] : call.bar;
}

function endOf(call) {
  return call.start + (call.duration ?? 0);
}

function barNode(call) {
  const bar = el("span", `bar ${call.kind}`);
  const [from, to] = barOf(call, place.isTrueScale);
  bar.style.setProperty("--from", from);
  bar.style.setProperty("--to", to);
  return bar;
}

/** Makes this row's piece of the bracket that joins calls which ran side by side. */
function bracketNode(call) {
  if (!call.group) return el("span", "gutter");
  const [first, last] = call.group;
  const bracket = el("span", "gutter bracket");
  bracket.classList.toggle("first", call.seq === first);
  bracket.classList.toggle("last", call.seq === last);
  bracket.title = "These calls ran side by side.";
  return bracket;
}

function timelineItems(run) {
  return run.entries.map((call, index) => {
    const node = el("div", "row");
    node.id = `call-${index}`;
    node.setAttribute("role", "option");
    return callItem(call, node, (pattern) => {
      const name = el("span", "indented", bracketNode(call), callName(call, pattern));
      name.style.paddingLeft = `${Math.min(call.depth, DEEPEST_INDENT) * INDENT}px`;
      if (call.group) name.append(el("span", "parallel", "parallel"));
      node.replaceChildren(
        seqNode(call),
        name,
        el("span", "track", call.bar ? barNode(call) : null),
        el("span", "figure", time(call.duration)),
        el("span", "figure tokens", call.tokens ? numbers.format(call.tokens) : ""),
      );
    });
  });
}

/** Fits the axis to the rows on the screen, so that bars can be told apart however long the run is. */
function fitAxis(items) {
  const rows = byId("rows");
  const first = Math.floor(rows.scrollTop / ROW_HEIGHT);
  const onScreen = items.slice(first, first + Math.ceil(rows.clientHeight / ROW_HEIGHT) + 1);
  const calls = onScreen.map((item) => item.calls[0]).filter((call) => call.bar);
  const bars = calls.map((call) => barOf(call, place.isTrueScale));
  const left = Math.min(...bars.map(([from]) => from));
  const right = Math.max(...bars.map(([, to]) => to));
  rows.style.setProperty("--left", left);
  rows.style.setProperty("--width", right - left || 1);
  const [start, end] = [Math.min(...calls.map((call) => call.start)), Math.max(...calls.map(endOf))];
  byId("axis-start").textContent = end > 0 ? time(start) : "";
  byId("axis-end").textContent = end > 0 ? time(end) : "";
}

function drawDetails(call, pattern) {
  const content = el("div", "");
  if (call) {
    content.append(callHeading(call, pattern), ...callBody(call, pattern));
    if (call.settings != null && !call.folded) {
      const settings = () => partNodes(partsAt(data.settings[call.settings]), pattern);
      content.append(foldedSection("Parameters and tools", settings));
    }
    content.append(wholePrompt(call, pattern) ?? "");
  }
  byId("details").replaceChildren(content);
  byId("details").scrollTop = 0;
}
