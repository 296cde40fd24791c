"""The order in which a cassette's calls began and ended, and how far a replay has got through it."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import dataclass

from agenttape.cassette.event import Event


@dataclass(slots=True, eq=False)
class Slot:
    """Where one recorded call stands in that order."""

    event: Event
    begin: float
    first_chunk: float
    """For a call that is no stream, its end."""
    end: float
    races: bool = False
    """Whether the program left it open which of this call and some other would end first."""
    begun: bool = False
    ended: bool = False


class Timeline:
    """Knows which recorded beginnings and ends a replay still owes."""

    def __init__(self, events: list[Event]) -> None:
        slots = _slots([event for event in events if event.kind != "embedding"])
        self.slots = {slot.event.seq: slot for slot in slots}
        self._to_begin = deque(sorted(slots, key=lambda slot: slot.begin))
        self._to_end = deque(sorted(slots, key=lambda slot: slot.end))
        self._children: dict[int | None, list[Slot]] = defaultdict(list)
        for slot in slots:
            self._children[slot.event.parent].append(slot)
            slot.begun = slot.ended = slot.event.optional
            # When these end is up to the program, which cancels or closes them.
            slot.ended |= bool(slot.event.abandoned) or slot.event.schedule.get("cancelled") == "during"
        for siblings in self._children.values():
            _mark_races(siblings)

    def drop_children(self, slot: Slot) -> None:
        """The call is served whole, so the calls in its body will not come."""
        for child in self._children.get(slot.event.seq, ()):
            child.begun = child.ended = True
            self.drop_children(child)

    def blocker(self, slot: Slot) -> Slot | None:
        """A call that began or ended before this one ended, and has yet to do so in the replay."""
        while self._to_begin and self._to_begin[0].begun:
            self._to_begin.popleft()
        while self._to_end and self._to_end[0].ended:
            self._to_end.popleft()
        if self._to_begin and self._to_begin[0].begin < slot.end:
            return self._to_begin[0]
        return self._to_end[0] if self._to_end and self._to_end[0].end < slot.end else None


def _slots(events: list[Event]) -> list[Slot]:
    slots, latest = [], 0.0
    for event in events:
        if order := event.schedule.get("order"):
            slot = Slot(event, order[0], order[1], order[-1])
        elif event.format == 1 and event.started_ms is not None:
            # Rounded times, which do not say when a stream's first chunk came.
            slot = Slot(
                event, event.started_ms, event.started_ms, event.started_ms + (event.duration_ms or 0)
            )
        else:
            # It overlapped nothing, so it followed the event above.
            slot = Slot(event, latest + 1e-6, latest + 2e-6, latest + 2e-6)
            # Were the next to begin at this very time, rounding could make the two overlap.
            latest = slot.end
        latest = max(latest, slot.begin)
        slots.append(slot)
    return slots


def _mark_races(siblings: list[Slot]) -> None:
    longest: Slot | None = None
    for above, slot in zip([None, *siblings], siblings, strict=False):
        if longest and slot.begin < longest.end:
            slot.races = longest.races = True
        elif above and above.event.seq not in slot.event.after:
            slot.races = True
        if longest is None or slot.end > longest.end:
            longest = slot
