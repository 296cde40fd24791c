"""Reading a cassette's events by their shapes, which is several times quicker than parsing each.

Most events differ only in their scalars. A pattern cuts those out, the YAML parser reads what is left once for each
shape, and `json` reads each `native`. An event in any unusual spelling goes to the YAML parser whole.
"""

from __future__ import annotations

import functools
import itertools
import json
import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from agenttape.cassette.values import MAX_DEPTH, TAG
from agenttape.storage import json_reader
from agenttape.storage.syntax import SPECIAL, WORDS, Malformed, Parsed, number_or_text

Parser = Callable[[str], Parsed]
"""Reads YAML that has no alias."""

_PLAIN_START = r"(?:[\w$/]|-\d)"
_QUOTED = r""""[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"|'[^'\n]*+'"""
_MARGIN = r"\2(?(3)    |  )"
_ON_ITS_LINE = (
    rf"{_PLAIN_START}[^\n\t:#]*+(?:(?::(?=[^ \n])|(?<! )#)[^\n\t:#]*+)*+(?<! )"
    rf'|{_QUOTED}|\{{".*+'
    rf"|[|>][-+]?\n{_MARGIN}[^ \t\n].*+(?:\n(?:{_MARGIN}.*+|(?=\n)))*+"
)
_IN_BRACKETS = rf"{_PLAIN_START}[^,\[\]{{}}:?#\t\n]*+(?<! )|{_QUOTED}"
# The groups are what leads up to a scalar, its line's indent, the dash before its key, and the scalar.
_SCALAR = re.compile(
    rf"(\n( ++)(?:(- )?[\w$]++: |- )|: |, |\[)((?(2)(?:{_ON_ITS_LINE})(?=\n)|(?:{_IN_BRACKETS})(?=[,\]}}])))"
)
_HOLE = "\ue000"  # It is for private use, so no spelling that `_USUAL_SHAPE` accepts has one.
_USUAL_SHAPE = re.compile(r"[\w$/.,:\[\]{} \n-]*", re.ASCII)
_EVENTS = re.compile(r"(?m)^events:(?=\n  - )")
_USUAL_HEADER = re.compile(rf'agenttape: ([1-9])\nrecorded_at: "([0-9T:+-]+)"\nevents: {_HOLE}\n')
_END_OF_EVENTS = re.compile(r"\n[^ #\n]")
_FOLD = re.compile(r"(?m)^([^ \t\n].*)\n(?=(\n*)[^ \t\n])")
_SPECIAL = re.compile(f"[{SPECIAL}{_HOLE}]")
_ASCII_TEXT = bytes([9, 10, *range(32, 127)])
_LARGEST_SHAPE = 2000  # Scalars. A larger event is seldom like another.
_DEEPEST = MAX_DEPTH // 3


class _Unusual(Exception):
    """An event has to be read by the YAML parser."""


class _Step(NamedTuple):
    """Makes one mapping, or with no `keys` one list, of values that were read or made before."""

    keys: tuple[str, ...] | None
    pick: Callable[[list[Any]], Any]
    is_typed: bool


def parse(text: str, parser: Parser) -> Parsed | None:
    """None if the text is not laid out as a cassette is written, or has a fault, whose line only a parser knows."""
    start = _EVENTS.search(text)
    if start is None or not text.endswith("\n") or _has_special_characters(text):
        return None
    found = _END_OF_EVENTS.search(text, start.end())
    end = found.start() if found else len(text) - 1
    try:
        data, typed = _around_events(f"{text[: start.end()]} {_HOLE}{text[end:]}", parser)
        if not isinstance(data, dict) or data.get("events") != _HOLE:
            return None
        data["events"] = []
        for event in text[start.end() : end].split("\n  - ")[1:]:
            data["events"] += _events(f"\n  - {event}\n", typed, parser)
    except (Malformed, _Unusual):
        return None
    return Parsed(data, typed)


def _around_events(text: str, parser: Parser) -> Parsed:
    if usual := _USUAL_HEADER.fullmatch(text):
        return Parsed({"agenttape": int(usual[1]), "recorded_at": usual[2], "events": _HOLE}, [])
    return parser(text)


def _has_special_characters(text: str) -> bool:
    return bool(text.encode().translate(None, _ASCII_TEXT) if text.isascii() else _SPECIAL.search(text))


def _events(text: str, typed: list[Any], parser: Parser) -> Any:
    parts = _SCALAR.split(text)
    scalars, known = parts[4::5], len(typed)
    if len(scalars) <= _LARGEST_SHAPE and (steps := _steps(tuple(parts[::5]), tuple(parts[1::5]), parser)):
        try:
            # Most scalars are words or plain texts, which stand for themselves.
            values = [
                each if "A" <= each < "{" and len(each) > 5 else _scalar(each, typed) for each in scalars
            ]
        except (_Unusual, Malformed, ValueError):
            del typed[known:]
        else:
            for keys, pick, is_typed in steps:
                values.append(list(pick(values)) if keys is None else dict(zip(keys, pick(values))))  # noqa: B905
                if is_typed:
                    typed.append(values[-1])
            return values[-1]
    parsed = parser(f"events:{text}")
    if list(parsed.data) != ["events"]:
        raise _Unusual
    typed += parsed.typed
    return parsed.data["events"]


@functools.lru_cache(maxsize=512)
def _steps(between: tuple[str, ...], leads: tuple[str, ...], parser: Parser) -> list[_Step] | None:
    """How to build the events of one shape from their scalars. None if the shape is unusual."""
    pieces = [text + lead for text, lead in zip(between, (*leads, ""), strict=True)]
    shape = "".join(f"{piece}{_HOLE}{index}" for index, piece in enumerate(pieces[:-1])) + pieces[-1]
    if not _USUAL_SHAPE.fullmatch("".join(pieces)) or " \n" in shape or not _closes_its_brackets(shape):
        return None
    steps: list[_Step] = []
    holes = itertools.count()

    def place_of(value: Any, depth: int) -> int:
        """The index that a value gets among the scalars and the collections after them."""
        if depth > _DEEPEST:
            raise _Unusual
        if not isinstance(value, dict | list):
            if value != f"{_HOLE}{(index := next(holes))}":
                raise _Unusual
            return index
        keys = tuple(value) if isinstance(value, dict) else None
        places = [
            place_of(item, depth + 1) for item in (value.values() if isinstance(value, dict) else value)
        ]
        steps.append(_Step(keys, _picker(places), TAG in (keys or ())))
        return len(leads) + len(steps) - 1

    try:
        data = parser(f"events:{shape}").data
        place_of(data["events"], 0)
    except (_Unusual, Malformed):
        return None
    return steps if next(holes) == len(leads) and len(data) == 1 else None


def _closes_its_brackets(shape: str) -> bool:
    """Whether each line does. Only then is a scalar at the start of a line known to stand outside any."""
    lines = shape.split("\n")
    return all(line.count("[") + line.count("{") == line.count("]") + line.count("}") for line in lines)


def _picker(places: list[int]) -> Callable[[list[Any]], Any]:
    if len(places) > 1:
        return operator.itemgetter(*places)
    return operator.itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _scalar(text: str, typed: list[Any]) -> Any:
    first = text[0]
    if first > "9" and first not in "|>{":
        return text if len(text) > 5 else WORDS.get(text, text)
    if first == '"':
        if "\\" not in text:
            return text[1:-1]
        if "\\ud" in text.lower():
            raise _Unusual  # YAML has no surrogate pairs.
        return json.loads(text)
    if first == "'":
        return text[1:-1]
    if first == "{":
        return _json(text, typed)
    if first in "|>":
        return _block(text)
    is_small_integer = len(text) < 20 and first != "0" and text.isdigit() and text.isascii()
    return int(text) if is_small_integer else number_or_text(text)


def _json(text: str, typed: list[Any]) -> Any:
    if "\\ud" in text or "\\uD" in text:
        raise _Unusual
    parsed = json_reader.parse(text, deepest=_DEEPEST)
    typed += parsed.typed
    return parsed.data


def _block(scalar: str) -> str:
    """Text in the literal style, `|`, or the folded one, `>`."""
    header, _, lines = scalar.partition("\n")
    margin = lines[: len(lines) - len(lines.lstrip(" "))]
    text = f"\n{lines}\n".replace(f"\n{margin}", "\n")[1:]
    if header[0] == ">":
        text = _FOLD.sub(lambda fold: fold[1] if fold[2] else fold[1] + " ", text)
    if header.endswith("+"):
        return text
    return text.rstrip("\n") if header.endswith("-") else text.rstrip("\n") + "\n"
