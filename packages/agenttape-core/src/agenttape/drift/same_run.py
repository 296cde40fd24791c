"""Whether two recordings are one run, apart from provider ids, timings and drawn values.

This is stricter than `diff`, since the old recording is to stand in for the new one: it compares every field of
every event, `native` too, with its types and its order of keys.
"""

from __future__ import annotations

import dataclasses
import itertools
import re
from collections import defaultdict
from typing import Any

from agenttape.cassette import growth
from agenttape.cassette.event import Event, Json, Turn
from agenttape.cassette.run import Cassette
from agenttape.drift import incidental
from agenttape.drift.same_draws import DrawnPairs, Ranges

_NOT_CONTENT = ("started_ms", "duration_ms", "hash", "locate")
_COMPARED_APART = ("seq", "parent", "after", "schedule", "unset", "turn", "head", "response", "error")
_OTHER_FIELDS = [f.name for f in dataclasses.fields(Event) if f.name not in (*_NOT_CONTENT, *_COMPARED_APART)]
_MODELS = ("llm", "embedding")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def is_same_run(old: Cassette, new: Cassette, ranges: Ranges | None = None) -> bool:
    """Both must have been loaded from a file's content. `ranges` are those of the new run's random numbers."""
    drawn = DrawnPairs.of(old.draws, new.draws, ranges or {})
    if drawn is None or len(old.events) != len(new.events) or _unset(old) != _unset(new):
        return False
    before, after = _Outline(old.events), _Outline(new.events)
    if before.shape() != after.shape():
        return False
    comparison, pairs = _Comparison(drawn), list(zip(before.events, after.events, strict=True))
    # Outcomes come first, because they bring the ids that requests repeat.
    return (
        all(itertools.starmap(comparison.outcomes, pairs))
        and all(itertools.starmap(comparison.requests, pairs))
        and comparison.values(old.start, new.start)
    )


def _unset(cassette: Cassette) -> set[tuple[str, str, str]]:
    """A file names each unset field only once for a model."""
    return {(event.kind, event.name, name) for event in cassette.events for name in event.unset}


class _Outline:
    """A run's events in an order that does not depend on how the tool calls of one reply raced each other.

    The framework gathers those, and their results are compared in the next request. Any other order of beginning
    or ending counts, because replay repeats it and the program can see it.
    """

    def __init__(self, events: list[Event]) -> None:
        self._batch: dict[Event, Event] = {}  # The reply that asked for a tool call; else the event itself.
        self._place: dict[Event, int] = {}
        self._siblings: dict[int | None, list[Event]] = defaultdict(list)
        asked: dict[Any, tuple[Event, int]] = {}
        for event in events:
            self._siblings[event.parent].append(event)
            self._batch[event], self._place[event] = asked.get(event.head.get("answers"), (event, -1))
            if event.kind == "llm":
                calls = event.outcome.get("tool_calls") or ()
                asked |= {call["id"]: (event, place) for place, call in enumerate(calls)}
        self.events: list[Event] = []
        waiting = self._sorted(None)[::-1]
        while waiting:
            self.events.append(waiting.pop())
            waiting += self._sorted(self.events[-1].seq)[::-1]

    def _sorted(self, parent: int | None) -> list[Event]:
        batches = itertools.groupby(self._siblings.get(parent, ()), self._batch.get)
        return [event for _, batch in batches for event in sorted(batch, key=self._place.__getitem__)]

    def shape(self) -> tuple[Any, ...]:
        """Which event stands inside which and after which, and in what order they ended."""
        index: dict[int | None, int] = {event.seq: at for at, event in enumerate(self.events)}
        links = [(index.get(event.parent), {index[seq] for seq in event.after}) for event in self.events]
        endings = {}
        for parent, siblings in self._siblings.items():
            ended = sorted(siblings, key=lambda event: event.schedule.get("order", [0])[-1])
            batches = (index[self._batch[event].seq] for event in ended)
            endings[index.get(parent)] = [batch for batch, _ in itertools.groupby(batches)]
        return links, endings


class _Comparison:
    """Compares pairs of events, and holds each old id to one new id."""

    def __init__(self, drawn: DrawnPairs) -> None:
        self._drawn = drawn
        self._new_ids: dict[str, str] = {}
        self._old_ids: dict[str, str] = {}
        self._seen: set[tuple[int, int]] = set()  # Requests share their turns and their heads.

    def outcomes(self, old: Event, new: Event) -> bool:
        return self._outcome(old.response, new.response, new.kind) and self._outcome(
            old.error, new.error, new.kind
        )

    def requests(self, old: Event, new: Event) -> bool:
        schedules = ({k: v for k, v in event.schedule.items() if k != "order"} for event in (old, new))
        return (
            all(self.values(getattr(old, name), getattr(new, name)) for name in _OTHER_FIELDS)
            and self.values(*schedules)
            and (not self._is_new(old.head, new.head) or self.values(old.head, new.head))
            and self._turns(old.turn, new.turn)
        )

    def _is_new(self, old: object, new: object) -> bool:
        known = len(self._seen)
        self._seen.add((id(old), id(new)))
        return len(self._seen) > known

    def _turns(self, old: Turn | None, new: Turn | None) -> bool:
        while old and new and self._is_new(old, new):
            if old.length != new.length or not self._messages(old.message, new.message):
                return False
            old, new = old.before, new.before
        return (old is None) == (new is None)

    def _messages(self, old: Json, new: Json) -> bool:
        before, after = growth.growth_of(old), growth.growth_of(new)
        self._seen.add((id(old), id(new)))
        if before and after and (id(before.earlier), id(after.earlier)) in self._seen:
            old, new = growth.added_part(old), growth.added_part(new)
        return old.keys() == new.keys() and all(self.values(old[key], new[key]) for key in new)

    def values(self, old: Any, new: Any) -> bool:
        """Whether two values are equal, once known ids and drawn values are exchanged."""
        if isinstance(old, str) and isinstance(new, str):
            if old in self._new_ids or new in self._old_ids:
                return self._new_ids.get(old) == new
            return type(old) is type(new) and (old == new or self._drawn.explain(old, new))
        if isinstance(old, dict) and isinstance(new, dict):
            return self.values(list(old.items()), list(new.items()))
        if isinstance(old, list | tuple) and isinstance(new, list | tuple):
            return len(old) == len(new) and all(map(self.values, old, new))
        return type(old) is type(new) and (old == new or self._drawn.explain(repr(old), repr(new)))

    def _ids(self, old: Any, new: Any) -> bool:
        """Pairs two ids, unless either is paired with another."""
        if not (isinstance(old, str) and isinstance(new, str) and old and new):
            return self.values(old, new)
        return self._new_ids.setdefault(old, new) == new and self._old_ids.setdefault(new, old) == old

    def _outcome(self, old: Any, new: Any, kind: str) -> bool:
        """Compares a response or an error, or one of the format's own mappings in it."""
        if isinstance(old, list) and isinstance(new, list):
            return len(old) == len(new) and all(
                self._outcome(a, b, kind) for a, b in zip(old, new, strict=True)
            )
        if not (isinstance(old, dict) and isinstance(new, dict)):
            return self.values(old, new)
        keys = sorted(new, key=lambda key: key == "native")
        return old.keys() == new.keys() and all(self._field(key, old[key], new[key], kind) for key in keys)

    def _field(self, key: str, old: Any, new: Any, kind: str) -> bool:
        if key in ("tool_calls", "documents", "partial", "cause"):
            return self._outcome(old, new, kind)
        if key == "notes":  # LangGraph notes the id of the task that failed.
            return self.values(*([_UUID.sub("", note) for note in notes] for notes in (old, new)))
        if key == "context" and isinstance(old, dict) and isinstance(new, dict):
            # An error that was handled on the way often names a port, an address or a temporary file.
            return old.get("type") == new.get("type")
        if key == "native":
            return self._native(key, old, new, kind)
        if key == "headers":
            return self._headers(old, new)
        if key == "id" and (
            kind == "llm" or (incidental.is_random_uuid(old) and incidental.is_random_uuid(new))
        ):
            return self._ids(old, new)
        return self.values(old, new)

    def _headers(self, old: Any, new: Any) -> bool:
        if not (isinstance(old, dict) and isinstance(new, dict)):
            return self.values(old, new)
        content = (name for name in new if not incidental.is_incidental_header(name))
        return old.keys() == new.keys() and all(self.values(old[name], new[name]) for name in content)

    def _native(self, key: str, old: Any, new: Any, kind: str) -> bool:
        """Compares what stands under `key`, somewhere in `native`."""
        if key in incidental.PAYLOADS:
            return self.values(old, new)
        if key in incidental.HEADER_TABLES:
            return self._headers(old, new)
        if isinstance(old, dict) and isinstance(new, dict):
            return len(old) == len(new) and all(
                self.values(one, other)
                and self._native("id" if key in incidental.ID_TABLES else other, old[one], new[other], kind)
                for one, other in zip(old, new, strict=True)
            )
        if isinstance(old, list) and isinstance(new, list):
            return len(old) == len(new) and all(
                self._native(key, a, b, kind) for a, b in zip(old, new, strict=True)
            )
        if kind in _MODELS and key in incidental.STAMPS:
            return type(old) is type(new)
        if kind in _MODELS and key in incidental.PROVIDER_IDS:
            return self._ids(old, new)
        if key in incidental.NODE_IDS and incidental.is_random_uuid(old) and incidental.is_random_uuid(new):
            return self._ids(old, new)
        return self.values(old, new)
