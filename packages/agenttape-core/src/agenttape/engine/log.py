"""The calls that a run has made, as events."""

from __future__ import annotations

import dataclasses
import time
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from agenttape.cassette.event import Event, Fields
from agenttape.cassette.run import Cassette
from agenttape.cassette.usage import Usage
from agenttape.engine.answers import Answer


@dataclass
class Totals:
    """What a run replayed, recorded and saved, for pytest's summary."""

    replayed: int = 0
    recorded: int = 0
    seconds_saved: float = 0
    saved: list[Event] = field(default_factory=list)
    """The calls that were served in place of real ones, and those that their bodies had made."""

    @property
    def tokens_saved(self) -> int:
        return Usage.of(self.saved).tokens_with_cache


class Log:
    """Keeps a run's events in order, and knows which were real, served or injected."""

    def __init__(self, recorded: Cassette | None, in_recorded_order: bool) -> None:
        self._events: list[Event] = []
        self.added: list[Event] = []
        """Every event in the order of its beginning, with those that were taken back."""
        self._began = time.perf_counter()
        self._last: dict[Hashable, Event] = {}
        self._numbered = 0
        self._in_recorded_order = in_recorded_order
        self._ranks = {event.seq: rank for rank, event in enumerate(recorded.events if recorded else ())}
        self.children: dict[int, list[Event]] = defaultdict(list)
        for event in recorded.events if recorded else ():
            if event.parent is not None:
                self.children[event.parent].append(event)
        self.origins: dict[Event, Event] = {}
        """The recorded event that each served call played."""
        self.live: set[Event] = set()
        self.injected: set[Event] = set()
        """Calls that a fault answered. They are never saved."""
        self.totals = Totals()

    def next_seq(self) -> int:
        self._numbered += 1
        return self._numbered

    def events(self) -> list[Event]:
        """Parallel calls begin in any order, so a plain replay lists them as its cassette does."""
        if not self._in_recorded_order:
            return list(self._events)
        rank, ranked = -1, []
        for event in self._events:
            rank = self._ranks[self.origins[event].seq] if event in self.origins else rank
            ranked.append((rank, event))
        return [event for _, event in sorted(ranked, key=lambda pair: pair[0])]

    def previous(self, lane: Hashable) -> Event | None:
        """The recorded event that this lane played last."""
        last = self._last.get(lane)
        return last and self.origins.get(last)

    def add(self, event: Event, lane: Hashable, answer: Answer | None, injected: bool) -> None:
        event.started_ms = (time.perf_counter() - self._began) * 1000
        self._events.append(event)
        self.added.append(event)
        if injected:
            self.injected.add(event)
            return
        if event.kind != "embedding":
            event.after = (self._last[lane].seq,) if lane in self._last else ()
            self._last[lane] = event
        if answer is None:
            self.live.add(event)
        elif answer.origin:
            self._adopt(event, answer.origin)
            event.borrowed = answer.borrowed or answer.origin.borrowed

    def add_rerun(self, event: Event, lane: Hashable, origin: Event | None) -> None:
        """Adds a call whose body runs again in a replay. It is not live, and makes its inner calls itself."""
        self.add(event, lane, Answer(), injected=False)
        if origin:
            self.origins[event], event.locate = origin, origin.locate

    def _adopt(self, event: Event, origin: Event) -> None:
        """A served call brings along the calls that its body made, as it did when it was recorded."""
        self.origins[event] = origin
        event.locate, event.hash, event.optional = (
            origin.locate,
            origin.hash,
            event.optional or origin.optional,
        )
        event.format, event.rerun, event.plumbing = origin.format, origin.rerun, origin.plumbing
        event.wrote, event.lacks = origin.wrote, origin.lacks
        if origin.schedule:
            event.schedule |= {
                key: origin.schedule[key] for key in origin.schedule.keys() - {"order", "task"}
            }
        renumbered: dict[int, int] = {}
        for child in self.children.get(origin.seq, ()):
            after = tuple(renumbered[seq] for seq in child.after if seq in renumbered)
            copy = dataclasses.replace(
                child, seq=self.next_seq(), parent=event.seq, after=after, started_ms=None, schedule={}
            )
            renumbered[child.seq] = copy.seq
            self._events.append(copy)
            self.added.append(copy)
            self.totals.saved.append(child)
            self._adopt(copy, child)

    def descendants(self, origin: Event) -> list[Event]:
        """The recorded events in a recorded body, at any depth."""
        found = []
        for child in self.children.get(origin.seq, ()):
            found += [child, *self.descendants(child)]
        return found

    def served(self, event: Event, answer: Answer) -> None:
        event.response = None if answer.response is None else Fields(answer.response)
        event.error = None if answer.error is None else Fields(answer.error)
        event.abandoned, event.context, event.duration_ms = (
            answer.abandoned,
            answer.context,
            answer.duration_ms,
        )
        event.started_ms = answer.origin.started_ms if answer.origin else None
        if self._ranks and event not in self.injected:
            self.totals.replayed += 1
            self.totals.saved.append(event)
            self.totals.seconds_saved += (answer.duration_ms or 0) / 1000

    def remove(self, event: Event) -> None:
        if event in self.live:
            self.live.remove(event)
            self._events.remove(event)
            previous = next((each for each in reversed(self._events) if each.seq in event.after), None)
            for lane in [lane for lane, last in self._last.items() if last is event]:
                if previous:
                    self._last[lane] = previous
                else:
                    del self._last[lane]
