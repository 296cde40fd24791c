"""A quick reader for the YAML that `yaml_writer` writes, in which each line can be read by itself.

It knows only that form. For any other text, and for any fault, it returns None: `yaml_reader` then reads the
file with a whole YAML parser, and names the fault's line.
"""

from __future__ import annotations

import json
import math
import re
from typing import Any

from agenttape.cassette.values import MAX_DEPTH, TAG
from agenttape.storage.syntax import SPECIAL, WORDS, Parsed, number_or_text

_NAME = r"[A-Za-z_$/][\w$/.-]{0,120}+"
_QUOTED = r""""[^"\\]*+(?:\\.[^"\\]*+)*+"|'[^']*+'"""
_LINE = re.compile(
    rf"( *+)(- |-$)?(?:((?=[^:]{{0,900}}:)(?:{_QUOTED})|\w[^:#\t]{{0,120}}(?<! )|{_NAME}):(?: |$))?"
)
_IN_FLOW = r"(?:[\w$/]|-\d)[^,\[\]{}:?#\t]*+(?<! )"
_FLOW_ENTRY = re.compile(
    rf"(?:({_NAME}|{_QUOTED}): )?(?:([\[{{])(?![\]}}])|({_IN_FLOW}|{_QUOTED}|\[\]|{{}})([\]}}]*+)(?:, (?=.)|$))|(.)"
)
_WHOLE_QUOTED = re.compile(_QUOTED)
_PLAIN_START = re.compile(r"[\w$/]|-\d")
_BLOCK_START = re.compile(r"([|>])(2?)([-+]?)")
_FOLD = re.compile(r"(?m)^([^ \t\n].*)\n(?=(\n*)[^ \t\n])")
_SPECIAL = re.compile(f"[{SPECIAL}]")
_ASCII_TEXT = bytes([9, 10, *range(32, 127)])
_LONGEST_KEY = 900  # YAML refuses a key of over 1,024 characters.
_SHORT_LINE = 60
_OPEN = object()  # The value stands on the lines below.
_UNREAD = object()  # The value is a collection, or goes on over further lines.


class _Unusual(Exception):
    """The text is not in the writer's form."""


def parse(text: str) -> Parsed | None:
    has_special = text.encode().translate(None, _ASCII_TEXT) if text.isascii() else _SPECIAL.search(text)
    if has_special or not text.endswith("\n") or "\\ud" in text or "\\uD" in text:
        return None
    try:
        return _Reader(text).read()
    except (_Unusual, ValueError, RecursionError):
        return None


class _Reader:
    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")[:-1]
        self._at = 0
        self._typed: list[Any] = []
        self._json = json.JSONDecoder(
            object_pairs_hook=self._json_mapping, parse_constant=_finite, parse_float=_finite
        ).decode

    def read(self) -> Parsed:
        lines, count = self._lines, len(self._lines)
        root: dict[str, Any] = {}
        # The collection that is being filled and its column; and those around it.
        current: Any = root
        column = 0
        outer: list[tuple[Any, int]] = []
        waiting: Any = None  # The key or index in `current` whose value is to begin on this line.
        known: dict[str, tuple[int, bool, str | None, Any, str]] = {}
        at = 0
        while at < count:
            line = lines[at]
            at += 1
            if (parts := known.get(line)) is None:
                if line.lstrip(" ")[:1] in ("", "#"):
                    continue
                parts = _split(line)
                if len(line) < _SHORT_LINE:
                    known[line] = parts
            indent, is_item, key, value, rest = parts
            if waiting is not None:
                if indent <= column or len(outer) > MAX_DEPTH // 2:
                    raise _Unusual
                outer.append((current, column))
                inner: Any = [] if is_item else {}
                current[waiting] = inner
                current, column, waiting = inner, indent, None
            elif indent != column:
                while indent < column:
                    if TAG in current and type(current) is dict:
                        self._typed.append(current)
                    current, column = outer.pop()
                if indent != column:
                    raise _Unusual
            if is_item is not (type(current) is list):
                raise _Unusual
            if is_item and key is not None:
                outer.append((current, column))
                current.append({})
                current, column = current[-1], column + 2
            if value is _UNREAD:
                self._at = at
                value = self._value(rest, column)
                at = self._at
            if key is None:
                current.append(value)
            elif key in current:
                raise _Unusual
            else:
                current[key] = value
            if value is _OPEN:
                waiting = len(current) - 1 if key is None else key
        if waiting is not None or not root:
            raise _Unusual
        still_open = [current, *(each for each, _ in reversed(outer))]
        return Parsed(root, self._typed + [each for each in still_open if type(each) is dict and TAG in each])

    def _value(self, text: str, column: int) -> Any:
        first = text[0]
        if first == '"':
            return self._continued(text, column)
        if first in "|>":
            return self._block(text, column)
        if text.startswith(('{"', '[{"')):
            try:
                return self._from_json(text)
            except json.JSONDecodeError:
                pass  # Only its first key is quoted.
        return self._flow(text)

    def _from_json(self, text: str) -> Any:
        typed_before = len(self._typed)
        try:
            value = self._json(text)
        except json.JSONDecodeError:
            del self._typed[typed_before:]
            raise
        if text.count("{") + text.count("[") > MAX_DEPTH // 3 and _height(value) > MAX_DEPTH // 3:
            raise _Unusual
        return value

    def _json_mapping(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        built = dict(pairs)
        if len(built) < len(pairs):
            raise _Unusual
        if TAG in built:
            self._typed.append(built)
        return built

    def _flow(self, text: str) -> Any:
        """A collection on one line, such as `{id: c1, arguments: {ids: [1, 2]}}`."""
        whole: list[Any] = []
        current: Any = whole
        outer: list[Any] = []
        value: Any
        for key, opening, scalar, closings, stray in _FLOW_ENTRY.findall(text):
            if stray or len(outer) > MAX_DEPTH // 3:
                raise _Unusual
            first = opening or scalar[0]
            value = {} if first == "{" else [] if first == "[" else _scalar(scalar)
            if type(current) is list and not key:
                current.append(value)
            else:
                name = _key(key) if key[:1] in "\"'" else key
                if type(current) is list or name in current:
                    raise _Unusual
                current[name] = value
            if opening:
                outer.append(current)
                current = value
            for closing in closings:
                if not outer or (closing == "}") is not (type(current) is dict):
                    raise _Unusual
                if closing == "}" and TAG in current:
                    self._typed.append(current)
                current = outer.pop()
        if outer or len(whole) != 1:
            raise _Unusual
        return whole[0]

    def _continued(self, text: str, column: int) -> Any:
        """Quoted text whose lines end in a backslash."""
        pieces = []
        while (len(text) - len(text.rstrip("\\"))) % 2 and self._at < len(self._lines):
            pieces.append(text[:-1])
            line = self._lines[self._at]
            self._at += 1
            text = line.lstrip(" ")
            if len(line) - len(text) <= column or not text:
                raise _Unusual
            text = text[1:] if text.startswith("\\ ") else text
        return json.loads("".join([*pieces, text]))

    def _block(self, header: str, column: int) -> str:
        """Text in the literal style, `|`, or the folded one, `>`."""
        if not (found := _BLOCK_START.fullmatch(header)):
            raise _Unusual
        style, has_depth, chomping = found.groups()
        lines, margin = self._lines, " " * (column + 2)
        start = end = self._at
        while end < len(lines) and (not lines[end] or lines[end].startswith(margin)):
            end += 1
        self._at = end
        text = "".join([line[column + 2 :] + "\n" for line in lines[start:end]])
        # What follows must plainly be no part of the text: a comment or a shorter run of spaces might be.
        is_followed_oddly = end < len(lines) and lines[end].lstrip(" ")[:1] in ("", "#", "\t")
        if is_followed_oddly or not text.strip() or (text[0] in " \t\n" and not has_depth):
            raise _Unusual
        if style == ">":
            text = _FOLD.sub(lambda fold: fold[1] if fold[2] else fold[1] + " ", text)
        if chomping == "+":
            return text
        return text.rstrip("\n") if chomping else text.rstrip("\n") + "\n"


def _split(line: str) -> tuple[int, bool, str | None, Any, str]:
    """A line's indent, whether it is a list item, its key, its value, and the text of that value."""
    found = _LINE.match(line)
    assert found
    spaces, dash, key = found.groups()
    rest = line[found.end() :]
    if dash is None and key is None:
        raise _Unusual
    if key is not None and key[0] in "\"'":
        key = _key(key)
    if not rest:
        value = _OPEN
    elif rest[0] in "[{|>" or (rest[0] == '"' and rest[-1] == "\\"):
        value = _UNREAD
    elif _is_scalar(rest):
        value = _scalar(rest)
    else:
        raise _Unusual
    return len(spaces), dash is not None, key, value, rest


def _is_scalar(text: str) -> bool:
    if _PLAIN_START.match(text):
        return not (": " in text or " #" in text or "\t" in text or text[-1] in ": ")
    return bool(_WHOLE_QUOTED.fullmatch(text))


def _key(quoted: str) -> Any:
    if not quoted or len(quoted) > _LONGEST_KEY:
        raise _Unusual
    return _scalar(quoted)


def _scalar(text: str) -> Any:
    first = text[0]
    if first == '"':
        return json.loads(text) if "\\" in text else text[1:-1]
    if first == "'":
        return text[1:-1]
    if first in "-0123456789":
        return number_or_text(text)
    return WORDS.get(text, text)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise _Unusual
    return number


def _height(value: Any) -> int:
    level, height = [value], 0
    while level := [each for each in level if isinstance(each, dict | list)]:
        level = [item for each in level for item in (each.values() if type(each) is dict else each)]
        height += 1
    return height
