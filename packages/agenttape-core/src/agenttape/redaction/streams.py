"""Secrets that a stream cuts in two. Texts at the same place in successive items are read as one."""

from __future__ import annotations

import bisect
import itertools
import json
from collections.abc import Callable
from typing import Any

from agenttape.cassette.scalars import from_base64, to_base64
from agenttape.cassette.values import TAG
from agenttape.redaction import shapes
from agenttape.redaction.spans import Span, apart

_Place = tuple[str | int, ...]
_Visit = Callable[[_Place, str], str]


def mend(
    items: list[Any], find: Callable[[str], list[Span]], hide: Callable[[Span], str], known: dict[str, str]
) -> list[Any]:
    """The items, where each secret that spans several has its placeholder in the first, and is gone from the rest."""
    channels: dict[_Place, list[str]] = {}

    def note(place: _Place, text: str) -> str:
        channels.setdefault(place, []).append(text)
        return text

    for item in items:
        _texts(item, (), note)
    changed = {}
    for place, pieces in channels.items():
        clean = [piece for run in _runs(pieces) for piece in _mended(run, find, hide, known)]
        if clean != pieces:
            changed[place] = iter(clean)
    if not changed:
        return items
    return [_texts(item, (), lambda at, text: next(changed[at]) if at in changed else text) for item in items]


def _runs(pieces: list[str]) -> list[list[str]]:
    """A piece that starts with a whole key continues nothing: the items are records, each with its own."""
    runs: list[list[str]] = [[]]
    for piece in pieces:
        if len(piece) >= 16 and any(span.start == 0 for span in shapes.keys(piece)):
            runs.append([])
        runs[-1].append(piece)
    return runs


def _mended(
    pieces: list[str], find: Callable[[str], list[Span]], hide: Callable[[Span], str], known: dict[str, str]
) -> list[str]:
    if len(pieces) < 2:
        return pieces
    text, ends = "".join(pieces), list(itertools.accumulate(map(len, pieces)))
    clean = list(pieces)
    edits: list[tuple[Span, int, int, str]] = []
    for span in apart(find(text)):
        first, last = bisect.bisect_right(ends, span.start), bisect.bisect_left(ends, span.end)
        start, whole = ends[first] - len(pieces[first]), text[span.start : span.end]
        if first == last:
            # Inside one piece, but perhaps a secret only by the name in the piece before.
            if any(each.start <= span.start - start < each.end for each in find(pieces[first][:2000])):
                continue
        elif whole not in known:
            head = text[span.start : ends[first]]
            # A record that ends in `?token=abc` is not continued by the next record.
            open_ended = text[span.start - 1 : span.start] == "=" and not any(shapes.keys(whole))
            if head in known or (open_ended and pieces[first][:8] == pieces[first + 1][:8]):
                continue
        edits.append((span, first, last, hide(span)))
    for span, first, last, placeholder in reversed(edits):
        for index in range(first, last + 1):
            start = ends[index] - len(pieces[index])
            before, after = clean[index][: max(span.start - start, 0)], clean[index][span.end - start :]
            clean[index] = before + (placeholder if index == first else "") + after
    return clean


def _texts(value: Any, place: _Place, visit: _Visit) -> Any:
    """A copy of an item with each text visited, those inside bytes and inside an event's JSON too."""
    if isinstance(value, str):
        return _within_json(value, place, visit) if place == ("data",) else visit(place, value)
    if isinstance(value, list):
        return [_texts(item, (*place, index), visit) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    if value.get(TAG) in ("bytes", "bytearray") and isinstance(value.get("value"), str):
        text = visit((*place, TAG), from_base64(value["value"]).decode("utf-8", "surrogateescape"))
        return {**value, "value": to_base64(text.encode("utf-8", "surrogateescape"))}
    if TAG in value and not isinstance(value.get("value"), dict | list):
        return value
    return {
        key: item if key in (TAG, "class") else _texts(item, (*place, key), visit)
        for key, item in value.items()
    }


def _within_json(text: str, place: _Place, visit: _Visit) -> str:
    try:
        parsed = json.loads(text) if text[:1] in '{["' else None
        clean = _texts(parsed, (*place, "json"), visit) if parsed else None
    except (ValueError, RecursionError):
        parsed = clean = None
    if not parsed:
        return visit(place, text)
    separators = (", ", ": ") if '": ' in text else (",", ":")
    return text if clean == parsed else json.dumps(clean, ensure_ascii=text.isascii(), separators=separators)
