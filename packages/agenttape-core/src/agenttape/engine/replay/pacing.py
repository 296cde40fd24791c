"""Letting async calls that overlapped end in the order in which they did, without waiting for real.

That order decides what `as_completed` yields first, and how far a task gets before a sibling's error cancels it.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from agenttape.cassette.event import Event

_PATIENCE = (
    100  # Turns of the event loop in which no call ends. The program may be waiting for something else.
)


class Pacing:
    """Holds a served call back until those that ended before it have ended."""

    def __init__(self, events: list[Event]) -> None:
        self._ends = {
            event.seq: event.started_ms + (event.duration_ms or 0)
            for event in events
            if event.started_ms is not None and event.parent is None and event.kind != "embedding"
        }
        self._due = deque(sorted(self._ends, key=self._ends.__getitem__))
        self._ended: set[int] = set()

    def ended(self, event: Event) -> None:
        self._ended.add(event.seq)

    def turns(self, event: Event) -> Iterator[None]:
        end, idle, count = self._ends.get(event.seq), 0, len(self._ended)
        while end is not None and (first := self._first()) is not None and self._ends[first] < end - 1:
            idle, count = (idle + 1 if count == len(self._ended) else 0), len(self._ended)
            if idle > _PATIENCE:
                self._ended.update(seq for seq in list(self._due) if self._ends[seq] < end)
                return
            yield

    def _first(self) -> int | None:
        try:
            while self._due[0] in self._ended:
                self._due.popleft()
            return self._due[0]
        except IndexError:
            return None
