"""How the differences of two values are classed."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from agenttape.cassette.text import dotted
from agenttape.drift.change import Change, plain_change
from agenttape.matching.differences import MISSING, Difference, differences, type_name

_NUMBERS = {"integer", "number"}
_DEEPEST = 100
_FENCED = re.compile(r"(?s)```(?:json)?\n(.*)```")


def value_changes(old: Any, new: Any, path: tuple[str | int, ...] = ()) -> Iterator[Change]:
    """For what the program sends. Nothing here is breaking."""
    return map(_harmless, differences(old, new, path))


def result_changes(old: Any, new: Any, path: tuple[str | int, ...] = ()) -> Iterator[Change]:
    """For what the program gets. A field that every row of a list lost or gained is one change."""
    seen = set()
    for found in _through_json(old, new, path):
        types = type_name(found.old), type_name(found.new)
        field = dotted(step if isinstance(step, str) else -1 for step in found.path).replace("[-1]", "[*]")
        if found.old is MISSING or found.new is MISSING:
            if isinstance(found.path[-1], int):
                yield _harmless(found)
                continue
            change = plain_change("breaking" if found.new is MISSING else "compatible", field, *found[1:])
        elif types[0] != types[1] and found.old is not None and set(types) != _NUMBERS:
            note = f"retyped from {types[0]} to {types[1]}"
            change = Change("breaking", "retyped", field, found.old, found.new, note)
        else:
            yield _harmless(found)
            continue
        if (change.path, change.kind, change.note) not in seen:
            seen.add((change.path, change.kind, change.note))
            yield change


def _through_json(old: Any, new: Any, path: tuple[str | int, ...]) -> Iterator[Difference]:
    """Text that holds JSON, such as structured output, is compared field by field."""
    for found in differences(old, new, path):
        before = _parsed(found.old) if isinstance(found.new, str) else None
        if before is None:
            yield found
        else:
            after = _parsed(found.new)
            yield from list(differences(before, found.new if after is None else after, found.path)) or [found]


def _parsed(text: Any) -> Any:
    if not isinstance(text, str):
        return None
    if fenced := _FENCED.fullmatch(text.strip()):
        text = fenced[1]
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return None
    level = [value]
    for _ in range(_DEEPEST):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [item for items in inner for item in items if isinstance(item, dict | list)]):
            return value
    return None


def _harmless(found: Difference) -> Change:
    texts = isinstance(found.old, str) and isinstance(found.new, str)
    # A lone word in a field, such as a status or a URL, is a value and not prose.
    prose = texts and (
        found.path[-1:] in (("content",), ("result",), ("text",), ("reasoning",), ("message",))
        or len(f"{found.old}{found.new}".split(None, 1)) > 1
    )
    return plain_change("wording" if prose else "compatible", dotted(found.path), found.old, found.new)
