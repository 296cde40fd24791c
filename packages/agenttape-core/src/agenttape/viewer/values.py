"""Stored values as text that people read: nothing is escaped, and a text keeps its lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from agenttape.cassette.stored import MAX_DEPTH, TAG
from agenttape.text import counted

_DATA_URL = re.compile(r"(data:[\w/.+-]+;base64,)[A-Za-z0-9+/=]{200,}")
_BINARY = ("bytes", "bytearray", "float32", "float64", "numpy")
_LOOKS_LIKE_NO_TEXT = re.compile(r"|true|false|null|\[.*\]|\{.*\}|\||[-+.\d][-+.\deE]*|\s.*|.*\s")
_ONE_LINE = 80
_INDENT = "  "


class _Typed(NamedTuple):
    """A value that JSON has no type for."""

    name: str
    content: Any


def shorten_images(text: str) -> str:
    """Puts its size in the place of each long `data:` URL's content."""
    return _DATA_URL.sub(lambda found: f"{found[1]}<{len(found[0]) * 3 // 4000:,} kB>", text)


def outline(stored: Any) -> str:
    """Returns a short, plain value as JSON, and any other as an indented list of its fields."""
    value = _simplified(stored)
    return _on_one_line(value) or "\n".join(_lines(value))


def binary_size(stored: Any) -> str | None:
    """Returns what stands for binary content, such as `<bytes: 300 bytes>`. None for any other value."""
    if (
        isinstance(stored, dict)
        and stored.get(TAG) in _BINARY
        and isinstance(text := stored.get("value"), str)
    ):
        return f"<{stored[TAG]}: {counted(len(text.rstrip('=')) * 3 // 4, 'byte')}>"
    return None


def hard_to_read_json(text: str) -> Any:
    """Returns the value in a text that is one long or escaped line of JSON, as many tools give. Otherwise None."""
    line = text.strip()
    is_short_and_plain = len(line) <= _ONE_LINE and "\\" not in line
    if not line.startswith(("{", "[")) or is_short_and_plain or ("\n" in line and "\\" not in line):
        return None
    try:
        value = json.loads(line, object_pairs_hook=_without_loss)
    except (ValueError, RecursionError):
        return None
    return value if _depth_is_within(value, MAX_DEPTH) else None


def _without_loss(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs) or TAG in fields:
        raise ValueError("an outline would leave out a repeated key, or take the mapping for a typed value")
    return fields


def _depth_is_within(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_depth_is_within(item, levels - 1) for item in items)


def _simplified(stored: Any) -> Any:
    if isinstance(stored, str):
        return shorten_images(stored)
    if isinstance(stored, list):
        return [_simplified(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if TAG not in stored:
        return {key: _simplified(item) for key, item in stored.items()}
    if size := binary_size(stored):
        return size
    name = str(stored.get("class", stored[TAG])).rpartition(":")[2].rpartition("<locals>.")[2]
    return _Typed(name, _simplified(stored.get("value")))


def _on_one_line(value: Any) -> str | None:
    """Returns a value as JSON, if that is short or only numbers, and hides neither a type nor a character."""
    if _has_typed(value):
        return None
    text = json.dumps(value, ensure_ascii=False)
    is_numbers = isinstance(value, list) and all(isinstance(item, int | float) for item in value)
    return text if is_numbers or (len(text) <= _ONE_LINE and "\\" not in text) else None


def _has_typed(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_has_typed, value.values()))
    if isinstance(value, list):
        return any(map(_has_typed, value))
    return isinstance(value, _Typed)


def _lines(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list) and (line := _on_one_line(value)):
        yield line
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _below(f"{key}:", item)
    elif isinstance(value, list):
        for item in value:
            first, *rest = _lines(item)
            yield f"- {first}"
            yield from (_INDENT + line for line in rest)
    elif isinstance(value, _Typed):
        yield from _below(f"({value.name})", value.content)
    elif not isinstance(value, str):
        yield json.dumps(value)
    elif "\n" in value:
        yield "|"
        yield from value.split("\n")
    else:
        yield f'"{value}"' if _LOOKS_LIKE_NO_TEXT.fullmatch(value) else value


def _below(heading: str, value: Any) -> Iterator[str]:
    """Yields a heading and its value: a single line beside it, and fields or further lines below it."""
    lines = list(_lines(value))
    has_fields = isinstance(value, dict | list) and not _on_one_line(value)
    yield heading if has_fields else f"{heading} {lines.pop(0)}"
    # What follows a type's name is indented already.
    indent = "" if isinstance(value, _Typed) else _INDENT
    yield from (indent + line for line in lines)
