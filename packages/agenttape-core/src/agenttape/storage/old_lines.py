"""Writing the events that have not changed with the very lines that they had, comments and edits included."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from agenttape.cassette.event import Json
from agenttape.cassette.run import Cassette
from agenttape.cassette.text import canonical

_NOT_CONTENT = ("hash", "started_ms", "duration_ms", "format")
_EVENTS = re.compile(r"(?m)^events:.*\n((?:(?:[ #].*)?\n)*)")
_EVENT_START = re.compile(r"(?m)^(?: {0,2}#.*\n)*  - ")


class Original(NamedTuple):
    """The cassette that a run was served from."""

    cassette: Cassette
    content: bytes
    labels: Mapping[int, int]
    """For the `seq` of each of the run's events, the one that it gets in the file."""


def reuse(events: list[Json], old: Cassette) -> dict[int, int]:
    """Puts the old stored event in the place of each that says the same. Returns the old index for each new one."""
    places = {event.seq: at for at, event in enumerate(old.events)}
    reused = {}
    for index, event in enumerate(events):
        at = places.get(event["seq"])
        if at is not None and _content(old.stored[at], old.events[at].format) == _content(event):
            # Its old hash stays too, so `check` still finds an edit.
            events[index] = old.stored[at] | {key: event[key] for key in ("seq", "format") if key in event}
            reused[index] = at
    return reused


def _content(stored: Json, format: int | None = None) -> str:
    content = {key: item for key, item in stored.items() if key not in _NOT_CONTENT}
    result = json.dumps((stored.get("response") or {}).get("result"))  # The program sees its order of keys.
    return canonical([content, result, (format or stored.get("format")) == 1])


def spliced(content: bytes, original: Original, reused: Mapping[int, int]) -> bytes | None:
    """A YAML file with the old lines of the `reused` events. None if the old file is laid out in another way."""
    text = content.decode()
    old_text = original.content.decode(errors="replace").replace("\r\n", "\n")
    cuts, old_cuts = _cuts(text), _cuts(old_text)
    if len(old_cuts) != len(original.cassette.events) + 1 or not cuts:
        return None
    events = [text[start:end] for start, end in itertools.pairwise(cuts)]
    for index, at in reused.items():
        events[index] = old_text[old_cuts[at] : old_cuts[at + 1]]
        if original.cassette.format == 1:
            events[index] += "    format: 1\n"
    return "".join([text[: cuts[0]], *events, text[cuts[-1] :]]).encode()


def _cuts(text: str) -> list[int]:
    """Where each event starts, with the comments above it; and where the last one ends."""
    found = _EVENTS.search(text)
    if found is None:
        return []
    return [*(each.start() for each in _EVENT_START.finditer(text, *found.span(1))), found.end(1)]
