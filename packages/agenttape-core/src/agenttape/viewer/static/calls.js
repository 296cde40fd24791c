// How a call is drawn, in any view: its heading and its parts.

const MOST_CHARACTERS = 4000;
const MOST_LINES = 40;
const KIND_NAMES = { llm: "model", embedding: "embed", retrieval: "retrieve" };

function markBadge(mark) {
  const badge = el("span", "badge", mark);
  badge.dataset.mark = mark;
  badge.title = data.meanings[mark] ?? "";
  return badge;
}

function seqNode(call) {
  return el("span", "seq", call.seq === INPUTS ? null : call.seq);
}

function callName(call, pattern) {
  const name = el("span", "name", highlighted(call.name, pattern));
  name.title = call.name;
  const kind = el("span", `kind ${call.kind}`, KIND_NAMES[call.kind] ?? call.kind);
  return el("span", "call", kind, name, call.marks.map(markBadge));
}

function callHeading(call, pattern) {
  const figures = [call.group && "parallel", time(call.duration), call.usage].filter(Boolean).join(" \u00b7 ");
  return el("h2", "", seqNode(call), callName(call, pattern), el("span", "figure", figures));
}

/** Returns the start of a long text, or all of it if the search finds something further down. */
function visibleStart(text, pattern) {
  const start = text.slice(0, MOST_CHARACTERS).split("\n", MOST_LINES).join("\n");
  const hidesLittle = text.length - start.length < 200;
  const hidesMatch = matchesIn(text, pattern).some(([, end]) => end > start.length);
  return hidesLittle || hidesMatch ? text : start;
}

function partNode({ label, text, isData, caption }, pattern) {
  const body = el("div", isData ? "text data" : "text");
  body.dir = isData ? "ltr" : directionOf(text);
  const highlight = isData ? highlightedOutline : highlighted;
  const drawText = (shown) => body.replaceChildren(el("span", "", highlight(shown, pattern)));
  const start = visibleStart(text, pattern);
  drawText(start);
  const content = el("div", "content", caption ? el("div", "caption", highlightedData(caption, pattern)) : null, body);
  if (start !== text) {
    const more = el("button", "more", `Show all ${count(text.length, "character")}`);
    more.onclick = () => {
      drawText(text);
      more.closest("[tabindex]").focus({ preventScroll: true });
      more.remove();
    };
    content.append(more);
  }
  const node = el("div", "part", el("div", "label", label), content);
  node.dataset.label = label;
  return node;
}

function partNodes(parts, pattern) {
  return parts.map((part) => partNode(part, pattern));
}

/** Makes a section whose content is built when it is first opened. */
function foldedSection(title, build, isOpen = false) {
  const node = el("details", "", el("summary", "", title));
  const fill = () => node.append(el("div", "", build()));
  if (isOpen) fill();
  else node.addEventListener("toggle", fill, { once: true });
  node.open = isOpen;
  return node;
}

/** Makes a section of parts, which is open if the search finds something in it. */
function foldedParts(title, partNumbers, pattern) {
  const isOpen = pattern != null && contains(textOfParts(partNumbers), pattern);
  return foldedSection(title, () => partNodes(partsAt(partNumbers), pattern), isOpen);
}

/** Draws what is new in a call, below a sentence for each of its marks. */
function callBody(call, pattern) {
  const explained = call.marks.filter((mark) => mark !== "failed"); // An error speaks for itself.
  const meanings = explained.map((mark) => el("p", "meaning", data.meanings[mark]));
  const folded = call.folded ? [foldedParts(call.folded.title, call.folded.parts, pattern)] : [];
  return [...meanings, ...partNodes(partsAt(call.parts), pattern), ...folded];
}

/** Makes the section with all that a model was sent. */
function wholePrompt(call, pattern) {
  if (call.turn == null) return null;
  const title = `Whole prompt: ${count(data.turns[call.turn].length, "message")}`;
  return foldedSection(title, () => partNodes(promptOf(call), pattern));
}

/** Makes the item of a list that stands for one call. See list.js. */
function callItem(call, node, fill) {
  node.classList.toggle("failed", call.marks.includes("failed"));
  node.classList.toggle("stopped", call.marks.includes("cancelled") || call.marks.includes("closed"));
  node.classList.toggle("forks", call.marks.includes("fork"));
  return { node, fill, calls: [call], marks: call.marks, matches: (pattern) => callMatches(call, pattern) };
}
