"""A cassette's events, indexed so that finding one costs the same however many there are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from agenttape.cassette.event import Event
from agenttape.matching.keys import Reduced, Reducer


class Playlist:
    """Which events are played, and which may be played next. Embeddings are not in it."""

    def __init__(self, events: list[Event], reducer: Reducer) -> None:
        self.events = {event.seq: event for event in events if event.kind != "embedding"}
        self.reduced: dict[int, Reduced] = {seq: reducer.reduce(event) for seq, event in self.events.items()}
        self.played: set[int] = set()
        self._equal: dict[Any, list[Event]] = defaultdict(list)
        self._waiting: dict[Any, dict[int, Event]] = defaultdict(dict)
        self._related: dict[tuple[Any, Any], list[Event]] = defaultdict(list)
        self._unplayed = dict(self.events)
        self._reducer = reducer
        self.loose: dict[int, Event] = {}
        """The events that can match a request without having its key."""
        for event in self.events.values():
            self._index(event)

    def _index(self, event: Event) -> None:
        key = self.reduced[event.seq].key
        self._equal[key].append(event)
        if event.seq not in self.played:
            self._waiting[key][event.seq] = self._unplayed[event.seq] = event
        for relation in _relations(event):
            self._related[key, relation].append(event)
        if self.reduced[event.seq].loose:
            self.loose[event.seq] = event

    def replace(self, event: Event) -> None:
        """Gives an event another request."""
        old, key = self.events[event.seq], self.reduced[event.seq].key
        for listed in (self._equal[key], *(self._related[key, relation] for relation in _relations(old))):
            if old in listed:
                listed.remove(old)
        self._waiting[key].pop(event.seq, None)
        self.loose.pop(event.seq, None)
        self.events[event.seq], self.reduced[event.seq] = event, self._reducer.reduce(event)
        self._index(event)

    def play(self, event: Event) -> None:
        self.played.add(event.seq)
        self._unplayed.pop(event.seq, None)
        self._waiting[self.reduced[event.seq].key].pop(event.seq, None)

    def equal(self, key: Any) -> list[Event]:
        return self._equal.get(key, [])

    def waiting(self, key: Any, now: Event | None = None, previous: Event | None = None) -> Iterator[Event]:
        """The unplayed events with this key, first in, first out.

        Two agents may make equal requests. One that answers this very tool call, that follows the caller's own
        last event, or that the caller's own task made, is theirs and comes first.
        """
        for relation in (now and now.head.get("answers"), previous and previous.seq, now and _task(now)):
            if relation is not None:
                related = self._related.get((key, relation), [])
                while related and related[0].seq in self.played:
                    del related[0]
                yield from (event for event in related if event.seq not in self.played)
        yield from self._waiting.get(key, {}).values()

    def unplayed(self, keep: Callable[[Event], bool] = lambda event: True) -> list[Event]:
        return list(filter(keep, self._unplayed.values()))

    def first_unplayed(self, keep: Callable[[Event], bool]) -> Event | None:
        return next(filter(keep, self._unplayed.values()), None)

    def awaited(self, event: Event, previous: Event | None = None) -> list[Event]:
        """The unplayed events that must come before this one."""
        if self.played.issuperset(event.after):
            return []
        return list(self._awaited(event, previous))[::-1]

    def is_due(self, event: Event, previous: Event | None = None) -> bool:
        """Whether an event awaits no other. This does not walk the chain of those that it does await."""
        return self.played.issuperset(event.after) or next(self._awaited(event, previous), None) is None

    def _awaited(self, event: Event, previous: Event | None) -> Iterator[Event]:
        seen, queue = set(), list(event.after)
        for seq in queue:
            earlier = self.events.get(seq)
            if (
                earlier is None
                or seq in self.played
                or seq in seen
                or self._twin_played(earlier, event, previous)
            ):
                continue
            seen.add(seq)
            queue.extend(earlier.after)
            if not earlier.optional and earlier.parent == event.parent:
                yield earlier

    def before(self, event: Event) -> set[int]:
        """Every event that this one comes after, however indirectly."""
        found, queue = set(), list(event.after)
        for seq in queue:
            if seq not in found and seq in self.events:
                found.add(seq)
                queue.extend(self.events[seq].after)
        return found

    def _twin_played(self, awaited: Event, event: Event, previous: Event | None) -> bool:
        """Equal requests from unrelated callers are interchangeable, so either stands for the other.

        The caller must have played the twin itself, unless its request shows what it follows on from.
        """
        key = self.reduced[awaited.seq].key
        if len(self._waiting[key]) == len(self._equal[key]):
            return False
        twins = {twin.seq for twin in self.equal(key)} & self.played
        last = self.reduced[event.seq].last
        if not (event.head.get("answers") or (last and last.before)):
            twins &= {previous.seq} if previous else set()
        return bool(twins and twins - self.before(awaited))


def _relations(event: Event) -> tuple[Any, ...]:
    return (*event.after, event.head.get("answers"), _task(event))


def _task(event: Event) -> tuple[str] | None:
    """The name of an event's task, in a form that no tool call's id can have."""
    return (event.schedule["task"],) if "task" in event.schedule else None
