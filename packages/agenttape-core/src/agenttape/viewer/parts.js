"use strict";
// The pieces that every view is made of. Recorded text enters the page only as text nodes.

const LONG_TEXT = 4000;
const KINDS = { llm: "model", embedding: "embed", retrieval: "retrieve" };
const $ = (id) => document.getElementById(id);
const numbers = new Intl.NumberFormat("en");

function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat()) if (child != null) node.append(child);
  return node;
}

function time(ms) {
  if (ms == null) return "";
  return ms < 999.5 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

function count(number, noun) {
  return `${numbers.format(number)} ${noun}${number === 1 ? "" : "s"}`;
}

function tokens([sent, received]) {
  return `${numbers.format(sent)} in, ${numbers.format(received)} out`;
}

/** Text with the first matches of the search marked. */
function highlighted(text, pattern) {
  const nodes = [];
  let at = 0;
  for (const match of pattern ? text.matchAll(pattern) : []) {
    nodes.push(text.slice(at, match.index), el("mark", "", match[0]));
    at = match.index + match[0].length;
    if (nodes.length > 200) break;
  }
  return [...nodes, text.slice(at)];
}

function partNode([label, text, isData], pattern) {
  const cut = text.length > LONG_TEXT && !(pattern && text.search(pattern) >= LONG_TEXT);
  const body = el("div", isData ? "text data" : "text", highlighted(cut ? text.slice(0, LONG_TEXT) : text, pattern));
  if (cut) {
    const more = el("button", "more", `Show all ${count(text.length, "character")}`);
    more.onclick = () => body.replaceChildren(...highlighted(text, pattern));
    body.append(more);
  }
  const node = el("div", "part", el("div", "label", label), body);
  node.dataset.label = label;
  return node;
}

function callName(call, pattern) {
  const name = el("span", "name", highlighted(call.name, pattern));
  name.title = call.name;
  const failed = call.failed ? el("span", "badge breaking", "failed") : null;
  return el("span", "call", el("span", `kind ${call.kind}`, KINDS[call.kind] ?? call.kind), name, failed);
}

function callHeading(call, pattern) {
  const figures = [time(call.duration), call.tokens && tokens(call.tokens)].filter(Boolean).join(" \u00b7 ");
  return el("h2", "", el("span", "seq", call.seq), callName(call, pattern), el("span", "figure", figures));
}

function partNodes(call, pattern) {
  return [...call.sent, ...call.received].map((part) => partNode(part, pattern));
}

/** A section that is built when it is first opened. */
function folded(title, build) {
  const node = el("details", "", el("summary", "", title));
  node.addEventListener("toggle", () => node.append(el("div", "", build())), { once: true });
  return node;
}

function textOf(call) {
  return (call.text ??= [call.name, ...call.sent.flat(), ...call.received.flat()]
    .filter((item) => typeof item === "string")
    .join("\n"));
}
