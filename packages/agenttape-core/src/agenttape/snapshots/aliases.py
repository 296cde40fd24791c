"""Telling a model's name that the provider may point elsewhere from one that is pinned."""

from __future__ import annotations

import re
from collections.abc import Iterable

from agenttape.cassette.event import Event

_DATED = re.compile(r"20\d\d-?\d\d-?\d\d|-\d{3,4}(?:-preview)?$")
_MOVING = re.compile(r"[-:]latest$|(?:^|[/:])(?:gpt-(?!oss)|o\d\b|claude-|gemini-)")


def answered_by(model: str | None, events: Iterable[Event]) -> str | None:
    """The other name under which this model last answered."""
    names = [
        event.response.model
        for event in events
        if event.kind == "llm" and event.name == model and event.response
    ]
    return next((name for name in reversed(names) if name and name != model), None)


def warning(model: str | None, answered: str | None) -> str | None:
    if not model or _DATED.search(model):
        return None
    if answered and _DATED.search(answered):
        return f"the model {model} is an unpinned alias: {answered} answered. Use that name to pin it"
    if _MOVING.search(model):
        return f"the model {model} has no date, so it may be an unpinned alias that the provider can move"
    return None
