"""The values of one site: those that this run draws, and those that the cassette still holds."""

from __future__ import annotations

import operator
import random
import re
from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from agenttape.tape.draws.notation import Segment, Times
from agenttape.tape.draws.zone import Zone

EXHAUSTED = object()

_BUSY_AFTER = 100  # Readings of the clock in a row ...
_BUSY_GAP = 50_000  # ... each within this many microseconds of the one before.
_MOST_LAG = 100_000
_STEP, _NUMBER = re.compile(r"[^/]+"), re.compile(r"-\d+")


class Track:
    """What one strand has drawn at one site."""

    def __init__(self) -> None:
        self.count = 0
        self.segment: Segment | None = None
        self.generator: random.Random | None = None
        """Stands for the values of a site that draws too many to list."""
        self._times: Times | None = None
        self._burst = self._burst_began = self._seen = 0

    def paced(self, now: int) -> int:
        """The time to give. In a busy loop it creeps and then catches up, which takes few lines to store."""
        if 0 < now - self._seen < _BUSY_GAP:
            self._burst += 1
        elif now != self._seen:
            self._burst, self._burst_began = 0, now
        self._seen = now
        if self._burst < _BUSY_AFTER or self._times is None:
            return now
        creeping = self._times.last + 1
        return creeping if 0 <= now - creeping < min((now - self._burst_began) // 4, _MOST_LAG) else now

    def add_time(self, moment: int) -> None:
        assert self.segment
        times = self._times
        if times and self.segment.values and self.segment.values[-1] is times:
            step = moment - times.last
            if step in (0, 1) and (not times.more or step == times.step):
                times.more, times.step = times.more + 1, step
                return
        self._times = Times(moment, Zone.local(moment))
        self.segment.values.append(self._times)


class Supply:
    """The recorded values of one site. A strand gets its own, or else those of the strand most like it."""

    def __init__(self, segments: list[Segment]) -> None:
        self._left = {index: (each, _each(each.values)) for index, each in enumerate(segments)}
        self._own: dict[tuple[str, str | None], deque[int]] = {}
        for index, each in enumerate(segments):
            self._own.setdefault((each.task, each.given), deque()).append(index)

    def take(self, task: str, given: str | None) -> Any:
        own = self._own.get((task, given))
        while self._left:
            while own and own[0] not in self._left:
                own.popleft()
            index = own[0] if own else self._likest(task, given)
            value = next(self._left[index][1], EXHAUSTED)
            if value is not EXHAUSTED:
                return value
            del self._left[index]
        return EXHAUSTED

    def _likest(self, task: str, given: str | None) -> int:
        def likeness(index: int) -> tuple[bool, int, int]:
            other = self._left[index][0]
            # The numbers alone still tell, where a function has been renamed.
            named, numbered = (
                _shared(each.findall(task), each.findall(other.task)) for each in (_STEP, _NUMBER)
            )
            return given is not None and given == other.given, named, numbered

        return max(self._left, key=likeness) if len(self._left) > 1 else next(iter(self._left))


def _shared(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(operator.eq, one, other)))


def _each(values: list[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, Times):
            yield from ((value.first + n * value.step, value.zone) for n in range(value.more + 1))
        else:
            yield value
