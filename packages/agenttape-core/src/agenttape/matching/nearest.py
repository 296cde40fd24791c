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
    alike = (event for event in recorded if _tool(event) == _tool(now) and not event.abandoned)
    return max(alike, key=lambda each: (closeness(_text(each), wanted), each.seq not in played), default=None)


def closeness(recorded: str, now: str) -> float:
    """Shared words find a text that is reworded, and shared letters one that is respelt."""
    old, new = (set(re.findall(r"\w+", text)) for text in (recorded, now))
    letters = difflib.SequenceMatcher(None, recorded[:_MOST_CHARACTERS], now[:_MOST_CHARACTERS]).ratio()
    return len(old & new) / (len(old | new) or 1) + letters / 2


def _tool(event: Event) -> tuple[str, str]:
    return event.kind, event.name


def _text(event: Event) -> str:
    request = [event.head.get(key) for key in ("class", "arguments", "query", "params")]
    return canonical([part for part in request if part is not None]).lower()
