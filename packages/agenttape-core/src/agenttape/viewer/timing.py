"""When each call ran, which calls ran side by side, and where their bars are drawn."""

from __future__ import annotations

import bisect
import heapq
import itertools
import statistics
from dataclasses import dataclass, field

from agenttape.cassette.event import Event

_ROUNDING_MS = 1.5
"""A cassette rounds each start and each duration, so calls in a row can seem to overlap by this much."""
_SHORTEST_BAR = 1 / 5
"""The share of a usual model call's bar to which a shorter call's is widened."""


@dataclass(eq=False)
class Span:
    """A call's place in time."""

    event: Event
    start_ms: float
    group: list[Span] = field(default_factory=list)
    """It and the calls beside it, with the same parent, that overlap one another. They share this list."""
    bar: tuple[float, float] = (0, 0)
    """Where its bar starts and ends on an axis that widens short calls."""

    @property
    def end_ms(self) -> float:
        return self.start_ms + (self.event.duration_ms or 0)

    @property
    def is_parallel(self) -> bool:
        return len(self.group) > 1


@dataclass
class _Siblings:
    """The calls with one parent that have been placed so far."""

    earliest_ms: float
    """The next one cannot have started before this."""
    end_ms: float
    last: Span | None = None
    running: list[tuple[int, float]] = field(default_factory=list)
    """A heap of the calls that have not ended by the recorded order: the place of each end, and its time."""


def spans(events: list[Event], first_of_fork: int | None) -> dict[int, Span]:
    """Returns the span of each event, by `seq`."""
    found: dict[int, Span] = {}
    families: dict[int | None, _Siblings] = {}
    shift_ms = 0.0
    for event in events:
        begin_ms = found[event.parent].start_ms if event.parent in found else 0
        siblings = families.setdefault(event.parent, _Siblings(begin_ms, begin_ms))
        order = event.schedule.get("order")
        while order and siblings.running and siblings.running[0][0] < order[0]:
            siblings.earliest_ms = max(siblings.earliest_ms, heapq.heappop(siblings.running)[1])
        if event.seq == first_of_fork and not (order and siblings.running):
            siblings.earliest_ms = siblings.end_ms
        start_ms, shift_ms = _start(event, siblings, shift_ms)
        span = found[event.seq] = Span(event, start_ms)
        if siblings.last and _overlaps(span, siblings):
            span.group = siblings.last.group
        span.group.append(span)
        siblings.last, siblings.earliest_ms = span, max(siblings.earliest_ms, start_ms)
        siblings.end_ms = max(siblings.end_ms, span.end_ms)
        if order:
            heapq.heappush(siblings.running, (order[-1], span.end_ms))
    _place_bars(list(found.values()))
    return found


def _start(event: Event, siblings: _Siblings, shift_ms: float) -> tuple[float, float]:
    """Returns when a call started, and by how much the start times of live calls lag from here on.

    A cassette has start times only where calls overlapped; otherwise each call follows the last. In a fork or
    a partial replay, served calls keep their old times, while the live ones were timed by a clock on which
    the served ones took no time at all. Such a start, which is too early to be true, is moved.
    """
    if event.started_ms is None:
        return siblings.end_ms, shift_ms
    for start_ms in (event.started_ms, event.started_ms + shift_ms):
        if start_ms >= siblings.earliest_ms - _ROUNDING_MS:
            return start_ms, shift_ms
    return siblings.end_ms, siblings.end_ms - event.started_ms


def _overlaps(span: Span, siblings: _Siblings) -> bool:
    # The recorded order is exact, so it also tells of calls that took less than a millisecond.
    if span.event.schedule.get("order"):
        return bool(siblings.running)
    return span.start_ms < siblings.end_ms - _ROUNDING_MS


def _place_bars(calls: list[Span]) -> None:
    """Stretches the time in which short calls ran. Whatever overlapped in time still overlaps, and nothing else."""
    shortest = _usual_duration(calls) * _SHORTEST_BAR
    ranks = {span: rank for rank, span in enumerate(calls)}
    ends = {span: _ends(span, ranks[span.group[0]]) for span in calls}
    points = sorted({point for pair in ends.values() for point in pair})
    lengths = [later[0] - earlier[0] for earlier, later in itertools.pairwise(points)]
    widths = list(lengths)
    for span, (start, end) in ends.items():
        duration = span.event.duration_ms or 0
        if duration < shortest:
            for at in range(bisect.bisect_left(points, start), bisect.bisect_left(points, end)):
                widths[at] = max(widths[at], shortest * lengths[at] / duration if duration else shortest)
    places = dict(zip(points, itertools.accumulate(widths, initial=0.0), strict=False))
    for span, (start, end) in ends.items():
        span.bar = places[start], places[end]


def _ends(span: Span, rank: int) -> tuple[tuple[float, float], tuple[float, float]]:
    """Returns a call's start and end. The second number of each orders what happened in one millisecond."""
    if span.end_ms > span.start_ms:
        return (span.start_ms, rank), (span.end_ms, -1)
    return (span.start_ms, rank), (span.start_ms, rank + 0.5)


def _usual_duration(calls: list[Span]) -> float:
    timed = [span.event for span in calls if span.event.duration_ms]
    if models := [event.duration_ms or 0 for event in timed if event.kind == "llm"]:
        return statistics.median_high(models)
    return max((event.duration_ms or 0 for event in timed), default=1)
