"""Giving the program its own fuzzy values back where the recorded answers repeat the recorded ones."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable
from typing import Any

from agenttape.cassette.event import Event, Turn

_SHORTEST = 4  # A shorter value, such as 7, turns up in an answer by chance.
_COUNTS = ("usage", "chunks")


class Echoes:
    def __init__(self) -> None:
        self._current: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._current)

    def learn(self, recorded: Iterable[Any], now: Iterable[Any]) -> None:
        for old, new in zip(recorded, now, strict=False):
            if isinstance(old, dict) and isinstance(new, dict):
                shared = [key for key in old if key in new]
                self.learn([old[key] for key in shared], [new[key] for key in shared])
            elif isinstance(old, list) and isinstance(new, list):
                self.learn(old, new)
            elif {type(old), type(new)} <= {str, int, float} and len(str(old)) >= _SHORTEST:
                if old != new:
                    self._current[str(old)] = str(new)
                else:
                    self._current.pop(str(old), None)

    def to_now(self, value: Any) -> Any:
        return _Swap(self._current).value(value) if self._current else value

    def to_recorded(self, event: Event) -> Event:
        """The request as it would be had the program been given the recorded answers."""
        swap = _Swap({new: old for old, new in self._current.items() if len(new) >= _SHORTEST})
        messages = swap.value(event.turn.messages()) if event.turn else ()
        return dataclasses.replace(event, head=swap.value(event.head), turn=Turn.extend(None, messages))


class _Swap:
    def __init__(self, table: dict[str, str]) -> None:
        self.table = table
        choices = "|".join(map(re.escape, sorted(table, key=len, reverse=True))) or "(?!)"
        self.pattern = re.compile(f"(?<![0-9A-Za-z])(?:{choices})(?![0-9A-Za-z])")

    def value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.pattern.sub(lambda found: self.table[found[0]], value)
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, dict):
            return {
                self.value(key): item if key in _COUNTS else self.value(item) for key, item in value.items()
            }
        if type(value) in (int, float) and re.fullmatch(
            r"-?\d+(\.\d+)?", new := self.table.get(str(value), "")
        ):
            return float(new) if "." in new else int(new)
        return value
