"""Giving the program its own fuzzy values back where the recorded answers repeat the recorded ones."""

from __future__ import annotations

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from agenttape.cassette.event import Event, Turn

# Anything shorter, such as 7 or 2024, turns up in an answer by chance.
_SHORTEST_TEXT = 4
_SHORTEST_NUMBER = 5
_COUNTS = ("usage", "chunks")
_WORD = re.compile("[0-9A-Za-z]+")


class Echoes:
    """Maps the values that a fuzzy rule let through between the recording and this run."""

    def __init__(self) -> None:
        self._forward, self._back = _Swap(), _Swap()

    def __bool__(self) -> bool:
        return bool(self._forward.table)

    def learn(self, recorded: Iterable[Any], now: Iterable[Any]) -> None:
        for old, new in zip(recorded, now, strict=False):
            if isinstance(old, dict) and isinstance(new, dict):
                shared = [key for key in old if key in new]
                self.learn([old[key] for key in shared], [new[key] for key in shared])
            elif isinstance(old, list) and isinstance(new, list):
                self.learn(old, new)
            elif {type(old), type(new)} <= {str, int, float} and (old != new or self):
                self._forward.add(old, new)
                self._back.add(new, old)

    def to_now(self, value: Any) -> Any:
        return self._forward.value(value) if self else value

    def to_recorded(self, event: Event) -> Event:
        """The request as it would be had the program been given the recorded answers."""
        messages = self._back.value(event.turn.messages()) if event.turn else ()
        return dataclasses.replace(event, head=self._back.value(event.head), turn=Turn.extend(None, messages))


class _Swap:
    def __init__(self) -> None:
        self.table: dict[str, str] = {}
        self._by_word: dict[str, set[str]] = defaultdict(
            set
        )  # So that a text is searched only for what it may hold.

    def add(self, old: Any, new: Any) -> None:
        words = _WORD.findall(text := str(old))
        if words and len(text) >= (_SHORTEST_TEXT if isinstance(old, str) else _SHORTEST_NUMBER):
            self.table[text] = str(new)
            self._by_word[max(words, key=len)].add(text)

    def text(self, text: str) -> str:
        found = [
            old
            for word in self._by_word.keys() & _WORD.findall(text)
            for old in self._by_word[word]
            if old in text
        ]
        if not found:
            return text
        choices = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
        return re.sub(
            f"(?<![0-9A-Za-z])(?:{choices})(?![0-9A-Za-z])", lambda match: self.table[match[0]], text
        )

    def value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, dict):
            return {
                self.text(key): item if key in _COUNTS else self.value(item) for key, item in value.items()
            }
        if type(value) in (int, float) and re.fullmatch(
            r"-?\d+(\.\d+)?", new := self.table.get(str(value), "")
        ):
            return float(new) if "." in new else int(new)
        return value
