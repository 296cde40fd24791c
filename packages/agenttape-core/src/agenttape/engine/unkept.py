"""What a Recorder does with a value that it cannot keep: it marks the event, and saves the rest."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from agenttape.cassette.event import Event
from agenttape.cassette.text import dotted
from agenttape.cassette.values import encode_outcome
from agenttape.runtime.scope import ScopedTape

TOO_LARGE = "the run is larger than max_bytes"
EVENT_BYTES = 200
"""About what an event takes in a file, apart from its request and its outcome."""

_DEEPEST = 12


class Allowance:
    """How many more bytes a run may keep. None is no bound."""

    def __init__(self, size: int | None) -> None:
        self._left = size

    def has(self, size: int) -> bool:
        return self._left is None or size <= self._left

    def take(self, stored: Any, extra: int = 0) -> bool:
        """Counts a stored value, if there is room for it."""
        if self._left is None:
            return True
        size = len(json.dumps(stored)) + extra
        if size > self._left:
            return False
        self._left -= size
        return True


def mark(tape: ScopedTape, event: Event, part: str, cause: object) -> None:
    """Says in an event that this `part` of it is not whole. A replay does not serve it in silence."""
    text = tape.redactor.text(repr(cause) if isinstance(cause, Exception) else str(cause))[:300]
    event.unkept = event.unkept or f"{part}: {text}"
    tape.note_fault(f"the {part} of {event.kind} {event.name} cannot be kept whole", text)


def without_unkeepable(value: Any, encode: Callable[[Any], Any]) -> tuple[Any, list[str]]:
    """A value with a text in place of each part that cannot be encoded, and the cause for each."""
    causes: list[str] = []
    opened: set[int] = set()

    def cleaned(item: Any, path: list[Any]) -> Any:
        try:
            encode(item)
            return item
        except Exception as error:
            cause = str(error)
        if id(item) not in opened and len(path) < _DEEPEST:
            opened.add(id(item))
            if type(item) is dict and all(type(key) is str for key in item):
                return {key: cleaned(each, [*path, key]) for key, each in item.items()}
            if type(item) in (list, tuple):
                return type(item)(cleaned(each, [*path, at]) for at, each in enumerate(item))
        causes.append(f"at {dotted(path)}, {cause}" if path else cause)
        return f"<unkept {type(item).__name__}>"

    return cleaned(value, []), causes


def stored_as_far_as_possible(value: Any) -> tuple[Any, list[str]]:
    """The stored form of all of a value that can be kept, and the causes for the rest."""
    try:
        return encode_outcome(value), []
    except Exception:
        value, causes = without_unkeepable(value, encode_outcome)
        return encode_outcome(value), causes
