"""The values of one site: those that this run draws, and those that the cassette still holds."""

from __future__ import annotations

import operator
import re
from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from agenttape.runtime.freeze.notation import Segment, Times
from agenttape.runtime.freeze.zone import Zone

EXHAUSTED = object()

_STEP, _NUMBER = re.compile(r"[^/]+"), re.compile(r"-\d+")


class Track:
    """What one task has drawn at one site."""

    def __init__(self) -> None:
        self.count = 0
        self.segment: Segment | None = None
        self._last = 0

    def add(self, value: Any) -> None:
        assert self.segment
        self.segment.values.append(value)

    def add_time(self, moment: int) -> None:
        """The readings of one second stand together."""
        assert self.segment
        values, step = self.segment.values, moment - self._last
        if values and step >= 0 and moment // 1_000_000 == self._last // 1_000_000:
            values[-1].steps.append(step)
        else:
            values.append(Times(moment, Zone.local(moment)))
        self._last = moment


class Supply:
    """The recorded values of one site. A path gets its own, or else those of the path most like it."""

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
            yield from ((moment, value.zone) for moment in value.moments())
        else:
            yield value
