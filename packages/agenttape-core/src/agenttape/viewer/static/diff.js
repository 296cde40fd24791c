// The diff: the calls of the old and the new run side by side, each pair with its changes.

const SIDES = [
  { mark: "removed", tag: "del" },
  { mark: "added", tag: "ins" },
];

function piecesOn(side, change) {
  return change.pieces.filter(([mark]) => mark === "same" || mark === side.mark);
}

function textOn(side, change) {
  return piecesOn(side, change).map(([, text]) => text).join("");
}

function changeSide(change, side, pattern) {
  const whole = textOn(side, change);
  const matches = matchesIn(whole, pattern);
  const body = el("div", change.isData ? "text value" : "text");
  body.dir = change.isData ? "ltr" : directionOf(whole);
  let at = 0;
  for (const [mark, text] of piecesOn(side, change)) {
    const nodes = (change.isData ? markedData : markedSlice)(whole, at, at + text.length, matches);
    body.append(el(mark === "same" ? "span" : side.tag, "", nodes));
    at += text.length;
  }
  return body;
}

function changeNode(change, pattern) {
  const words = el("span", "", highlighted(change.headline, pattern));
  const headline = el("div", "headline", markBadge(change.severity), words);
  const sides = SIDES.map((side) => changeSide(change, side, pattern));
  return el("div", "change", headline, change.pieces.length ? el("div", "sides", sides) : null);
}

function changeMatches(change, pattern) {
  const texts = [change.severity, change.headline, ...SIDES.map((side) => textOn(side, change))];
  return texts.some((text) => contains(text, pattern));
}

function diffItem(row) {
  const calls = [data.runs[0].bySeq.get(row.old), data.runs[1].bySeq.get(row.new)];
  const isChanged = row.changes.length > 0;
  const node = el("article", isChanged ? "card pair" : "card pair same");
  const inChanges = (pattern) => row.changes.some((change) => changeMatches(change, pattern));
  const inCalls = (pattern) => calls.some((call) => call && callMatches(call, pattern));
  const sides = (build) => el("div", "sides", calls.map((call) => el("div", "", call ? build(call) : null)));
  const fill = (pattern) => {
    const heading = sides((call) => callHeading(call, pattern));
    const inFull = () => sides((call) => [...callBody(call, pattern), wholePrompt(call, pattern)]);
    const isOpen = pattern != null && !inChanges(pattern);
    if (isChanged) {
      const changes = row.changes.map((change) => changeNode(change, pattern));
      node.replaceChildren(heading, ...changes, foldedSection("Calls in full", inFull, isOpen));
    } else {
      node.replaceChildren(foldedSection(heading, inFull, isOpen));
    }
  };
  const marks = [...row.changes.map((change) => change.severity), ...calls.flatMap((call) => call?.marks ?? [])];
  return { node, fill, calls, marks, isChanged, matches: (pattern) => inChanges(pattern) || inCalls(pattern) };
}

function diffItems() {
  return data.diff.rows.map(diffItem);
}
