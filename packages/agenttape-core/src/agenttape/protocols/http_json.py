"""JSON bodies as structure, with what it takes to write the same bytes again.

A spelling is a few words that say how a text differs from compact UTF-8 JSON, such as `spaced ascii`.
"""

from __future__ import annotations

import json
import re
from typing import Any

from agenttape.cassette.values import MAX_DEPTH

ABSENT: Any = object()
"""What `parse` returns for a body that is not JSON, since `None` is."""

_DEEPEST = MAX_DEPTH - 20
_INDENT = re.compile(rb"[\[{]\n( {1,8}|\t)")
_SPACED = re.compile(rb'": |, ')
_HTML = {ord(character): f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}


def parse(data: bytes) -> Any:
    """The value in a body, if it is JSON that a cassette can hold."""
    try:
        value = json.loads(data.decode())
    except (ValueError, RecursionError):
        return ABSENT
    return ABSENT if data.count(b"[") + data.count(b"{") > _DEEPEST and _too_deep(value) else value


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_DEEPEST):
        level = [
            item
            for each in level
            if type(each) in (dict, list)
            for item in (each.values() if type(each) is dict else each)
        ]
    return bool(level)


def write(value: Any, spelling: str = "") -> bytes:
    words = spelling.split()
    indent = next((_indent(word) for word in words if re.fullmatch(r"indent-(\d|tab)", word)), None)
    separators = (",", ": ") if indent else (", ", ": ") if "spaced" in words else (",", ":")
    text = json.dumps(value, ensure_ascii="ascii" in words, indent=indent, separators=separators, default=str)
    if "slashes" in words:
        text = text.replace("/", "\\/")
    if "html" in words:
        text = text.translate(_HTML)
    return (text + "\n" if "newline" in words else text).encode("utf-8", "backslashreplace")


def _indent(word: str) -> str:
    return "\t" if word.endswith("tab") else " " * int(word[-1])


def spelling_of(value: Any, data: bytes) -> str | None:
    """The spelling with which `write` gives `data` back; None if there is none."""
    signs = {
        "ascii": data.isascii() and re.search(rb"\\u(?!00[0-6])", data),
        "slashes": b"\\/" in data,
        "html": re.search(rb"\\u00(?:3c|3e|26)", data),
        "newline": data.endswith(b"\n"),
    }
    words = [word for word, sign in signs.items() if sign]
    if found := _INDENT.match(data):
        layouts = [["indent-tab" if found[1] == b"\t" else f"indent-{len(found[1])}"]]
    else:
        layouts = [[], ["spaced"]] if _SPACED.search(data) else [[]]
    spellings = (" ".join(layout + words) for layout in layouts)
    return next((spelling for spelling in spellings if write(value, spelling) == data), None)
