"""Ending served calls in their recorded order, without taking their recorded time.

That order decides which future is done first, and how far a task gets before a sibling's error cancels it. A call
that raced with others ends once all that came before its end has happened, and the program has come to rest.
"""

from __future__ import annotations

import heapq
import threading
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field

from agenttape.cassette.event import Event
from agenttape.engine.replay.pauses import Nap, Parking, Pause
from agenttape.engine.replay.timeline import Slot, Timeline
from agenttape.runtime import lanes, rest
from agenttape.runtime.scope import ScopedTape
from agenttape.runtime.waiting import now

# Bounds for a program that departs from its recording, or that never comes to rest.
_MOST_SECONDS = 5.0
_MOST_TURNS = 1000
_BLIND_TURNS = 30  # Of an event loop that does not show whether it is idle.
_PARKED_SECONDS = 0.25


@dataclass(order=True)
class _Waiter:
    """A served call that waits for its turn. Only the one that is to end first keeps watch."""

    end: float
    thread: threading.Thread | None = field(compare=False)
    """The thread that it blocks. None if it is awaited."""
    seen_at: float = field(compare=False, default_factory=now)
    parking: Parking | None = field(compare=False, default=None)
    gone: bool = field(compare=False, default=False)


class Schedule:
    """Holds each served call back until its recorded turn to end."""

    def __init__(self, tape: ScopedTape, events: list[Event], *, expects_all: bool) -> None:
        """With `expects_all`, the run is to make every recorded call, so one that is absent is worth waiting for."""
        self._tape, self._timeline = tape, Timeline(events)
        self._waiters: list[_Waiter] = []
        self._waits_for_absent_calls, self._watches_threads = expects_all, True

    def begun(self, origin: Event, *, rerun: bool) -> None:
        """The replay has made this call. The caller holds the tape's lock."""
        if slot := self._timeline.slots.get(origin.seq):
            slot.begun = True
            self._tape.threads.add(threading.current_thread())
            if rerun:
                slot.ended = True  # Its body decides when.
            else:
                self._timeline.drop_children(slot)

    def end_if_due(self, origin: Event) -> bool:
        """Ends a call that has nothing to wait for. Returns whether it has ended."""
        slot = self._timeline.slots.get(origin.seq)
        with self._tape.lock:
            if slot and not (slot.races or origin.schedule.get("timeouts") or self._timeline.blocker(slot)):
                slot.ended = True
            return slot is None or slot.ended

    def turns(self, origin: Event, give_ups: int, *, awaited: bool) -> Iterator[Pause]:
        """The pauses before a call may end. `give_ups` is the tape's count of those when the call began."""
        with self._tape.lock:
            if self.end_if_due(origin):
                return
            slot = self._timeline.slots[origin.seq]
            waiter = _Waiter(slot.end, None if awaited else threading.current_thread())
            heapq.heappush(self._waiters, waiter)
        try:
            yield from self._wait(slot, waiter, give_ups)
        finally:
            with self._tape.lock:
                slot.ended = waiter.gone = True
                if (first := self._first()) and first.parking:
                    first.seen_at = now()
                    first.parking.wake()

    def _wait(self, slot: Slot, waiter: _Waiter, give_ups: int) -> Iterator[Pause]:
        # What overlapped the call, or timed out during it, did so within the call's own duration.
        seconds = (slot.event.duration_ms or 0) / 1000
        outlasted, rested = slot.event.schedule.get("timeouts", 0), 0.0
        while not (self._tape.error or self._tape.closed):
            if parking := self._park(waiter):
                yield parking
                continue
            if not (yield from self._come_to_rest(waiter)):
                continue
            # Having stood in for an earlier call, it gives way again if that one has moved meanwhile.
            if self._first_locked() is not waiter and self._park(waiter):
                continue
            with self._tape.lock:
                blocker = self._timeline.blocker(slot)
                outlasting = self._tape.give_ups.since(give_ups) < outlasted and rested < 2 * seconds
                if not outlasting and not (blocker and self._is_due(blocker, slot, rested, seconds)):
                    self._stop_waiting_for_others(slot)
                    return
            began = now()
            yield Nap(0.001)
            rested += now() - began

    def _is_due(self, blocker: Slot, slot: Slot, rested: float, seconds: float) -> bool:
        """Whether the program, although at rest, may yet make that call after a sleep of its own."""
        overlapped = blocker.end > slot.begin and blocker.begin < slot.first_chunk
        if overlapped and rested >= min(seconds + 0.02, _MOST_SECONDS):
            self._waits_for_absent_calls = False  # The run is arranged otherwise, as with fewer workers.
        return overlapped and self._waits_for_absent_calls

    def _stop_waiting_for_others(self, slot: Slot) -> None:
        # What began while a stream was being read may be waiting for its chunks, and will come.
        while (blocker := self._timeline.blocker(slot)) and blocker.begin < slot.first_chunk:
            blocker.begun = blocker.ended = True

    def _first(self) -> _Waiter | None:
        while self._waiters and self._waiters[0].gone:
            heapq.heappop(self._waiters)
        return self._waiters[0] if self._waiters else None

    def _park(self, waiter: _Waiter) -> Parking | None:
        """Parks a waiter behind an earlier one, unless that one cannot run, as when its event loop is blocked."""
        with self._tape.lock:
            waiter.seen_at, waiter.parking = now(), None
            first = self._first()
            if first is None or first is waiter:
                return None
            is_stuck = first.thread is None and waiter.seen_at - first.seen_at > _PARKED_SECONDS
            if not (is_stuck or (waiter.thread and lanes.running_loop())):
                waiter.parking = Parking(_PARKED_SECONDS)
            return waiter.parking

    def _come_to_rest(self, waiter: _Waiter) -> Generator[Pause, None, bool]:
        """Waits until the run's other threads and tasks stand still. False if an earlier call has come meanwhile."""
        began, turns, first = now(), 0, self._first_locked()
        while not (self._tape.error or self._tape.closed) and self._first_locked() is first:
            waiter.seen_at = now()
            if waiter.seen_at - began > _MOST_SECONDS:
                self._watches_threads = False
                return True
            if waiter.thread is None and turns < _MOST_TURNS:
                turns += 1
                yield Nap(0)
                idle = rest.loop_is_idle()
                if idle is False or (idle is None and turns < _BLIND_TURNS):
                    continue
            watch = rest.ThreadWatch(self._other_threads())
            if watch and not rest.SEES_RUNNABLE_THREADS:
                yield Nap(0.003)
            if watch and not watch.at_rest():
                yield Nap(0.0002)
            elif waiter.thread or turns >= _MOST_TURNS or rest.loop_is_idle() is not False:
                return self._first_locked() is first
        return False

    def _first_locked(self) -> _Waiter | None:
        with self._tape.lock:
            return self._first()

    def _other_threads(self) -> set[threading.Thread]:
        """The run's threads, but for those that wait for their own turn, and so cannot move the program on."""
        with self._tape.lock:
            waiting = {threading.current_thread(), *(each.thread for each in self._waiters if not each.gone)}
            return set(self._tape.threads) - waiting if self._watches_threads else set()
