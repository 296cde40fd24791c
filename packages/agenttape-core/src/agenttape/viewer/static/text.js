"use strict";
// Elements, figures and text. Recorded text enters the page only as text nodes, never as markup.

const MOST_MATCHES = 1000;
const RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc";
const RIGHT_TO_LEFT_LETTER = new RegExp(`[${RIGHT_TO_LEFT}]`, "g");
const RIGHT_TO_LEFT_PHRASE = new RegExp(`[${RIGHT_TO_LEFT}](?:[${RIGHT_TO_LEFT} \\d.!?-]*[${RIGHT_TO_LEFT}])?`, "g");
const LONG_INDENTED_LINE = /^(?<indent>[ -]{2,24}).{30,}$/gm;
const numbers = new Intl.NumberFormat("en");

function byId(id) {
  return document.getElementById(id);
}

/** Makes an element. Its children may be nodes, texts or lists of those; null is left out. */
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

/** Makes the pattern that finds a text as it was typed, in any case. A space also matches a line end. */
function patternFor(search) {
  if (!search.trim()) return null;
  const literal = search.trim().replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(literal.replace(/\s+/g, "\\s+"), "gi");
}

function contains(text, pattern) {
  return pattern != null && text.search(pattern) >= 0;
}

/** Returns where the first matches start and end. */
function matchesIn(text, pattern) {
  const matches = [];
  for (const match of pattern ? text.matchAll(pattern) : []) {
    if (matches.push([match.index, match.index + match[0].length]) === MOST_MATCHES) break;
  }
  return matches;
}

/** Returns the text from `start` to `end` as nodes, with the matches in it marked. */
function markedSlice(text, start, end, matches) {
  const nodes = [];
  let at = start;
  for (const [from, to] of matches) {
    if (to <= start || from >= end) continue;
    nodes.push(text.slice(at, Math.max(from, at)));
    at = Math.min(to, end);
    nodes.push(el("mark", "", text.slice(Math.max(from, start), at)));
  }
  return [...nodes, text.slice(at, end)];
}

function highlighted(text, pattern) {
  return markedSlice(text, 0, text.length, matchesIn(text, pattern));
}

/** As `markedSlice`, for data. Each phrase of Arabic or Hebrew is set apart, or it would swap places with the next. */
function markedData(text, start, end, matches) {
  const nodes = [];
  let at = start;
  for (const phrase of text.slice(start, end).matchAll(RIGHT_TO_LEFT_PHRASE)) {
    const from = start + phrase.index;
    nodes.push(...markedSlice(text, at, from, matches));
    at = from + phrase[0].length;
    nodes.push(el("bdi", "", markedSlice(text, from, at, matches)));
  }
  return [...nodes, ...markedSlice(text, at, end, matches)];
}

function highlightedData(text, pattern) {
  return markedData(text, 0, text.length, matchesIn(text, pattern));
}

/** As `highlightedData`, but a long line keeps its indent where it wraps. */
function highlightedOutline(text, pattern) {
  const matches = matchesIn(text, pattern);
  const pieces = [];
  let at = 0;
  for (const line of text.matchAll(LONG_INDENTED_LINE)) {
    pieces.push(markedData(text, at, line.index, matches));
    at = line.index + line[0].length;
    const node = el("span", "hanging", markedData(text, line.index, at, matches));
    node.style.setProperty("--indent", `${line.groups.indent.length}ch`);
    pieces.push(node);
  }
  return [...pieces, markedData(text, at, text.length, matches)].flat();
}

/** Prose has one direction, that of most of its letters, so an Arabic item does not turn its line of a list around. */
function directionOf(text) {
  const sample = text.slice(0, 2000);
  const letters = sample.match(/\p{L}/gu)?.length ?? 0;
  const rightToLeft = sample.match(RIGHT_TO_LEFT_LETTER)?.length ?? 0;
  return rightToLeft > letters * 0.8 ? "rtl" : "ltr";
}
