"""Finding the recorded call of a tool whose request is closest to a new one."""

from __future__ import annotations

import difflib
import re
from collections.abc import Container, Iterable

from agenttape.cassette.event import Event
from agenttape.cassette.text import canonical

_MOST_CHARACTERS = 2000


def nearest(now: Event, recorded: Iterable[Event], played: Container[int]) -> Event | None:
    """The closest ended call of the same tool. Among equals, one that is still unplayed and then the first."""
    wanted = _text(now)
    words = set(re.findall(r"\w+", wanted))

    def closeness(event: Event) -> tuple[float, bool]:
        text = _text(event)
        own = set(re.findall(r"\w+", text))
        # Shared words find a search that is reworded, and shared letters one that is respelt.
        shared_words = len(words & own) / (len(words | own) or 1)
        return shared_words + difflib.SequenceMatcher(None, text, wanted).ratio() / 2, event.seq not in played

    alike = (event for event in recorded if _tool(event) == _tool(now) and not event.abandoned)
    return max(alike, key=closeness, default=None)


def _tool(event: Event) -> tuple[str, str]:
    return event.kind, event.name


def _text(event: Event) -> str:
    request = [event.head.get(key) for key in ("class", "arguments", "query", "params")]
    return canonical([part for part in request if part is not None])[:_MOST_CHARACTERS].lower()
