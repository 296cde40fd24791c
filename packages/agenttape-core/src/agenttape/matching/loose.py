"""Matches that equal keys miss: a secret that only one of two runs knows to be one, a result in another style."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from agenttape.cassette.render import AnyStyle
from agenttape.cassette.text import PLACEHOLDER
from agenttape.matching.keys import as_data, text_of_bytes

_WORD = re.compile(r"[^\s&\"',;<>(){}\[\]]*+")
_WORD_OF_A_SENTENCE = re.compile(r"[^\s\"<>]*+")
_MOST_TRIES = 20


class Filler(NamedTuple):
    """What stands in this run where the recording has a placeholder."""

    number: int
    text: str


class Fitting:
    """Compares a recorded request with one of this run, and collects the `fillers` of its placeholders.

    A filler is a placeholder, one word, or a text that `is_secret`.
    """

    def __init__(self, is_secret: Callable[[str], bool]) -> None:
        self._is_secret = is_secret
        self.fillers: list[Filler] = []

    def fits(self, recorded: Any, spellings: list[Any]) -> bool:
        """Whether each part of a recorded value matches that part in one of this run's spellings of the value."""
        if (text := text_of_bytes(recorded)) and PLACEHOLDER.search(text):
            return self.fits(text, [text_of_bytes(each) for each in spellings])
        if isinstance(recorded, dict):
            mappings = [each for each in spellings if isinstance(each, dict) and len(each) == len(recorded)]
            return bool(mappings) and all(
                self.fits(item, self._entries(key, recorded, mappings)) for key, item in recorded.items()
            )
        if isinstance(recorded, list):
            lists = [each for each in spellings if isinstance(each, list) and len(each) == len(recorded)]
            return bool(lists) and all(
                self.fits(item, [each[at] for each in lists]) for at, item in enumerate(recorded)
            )
        if isinstance(recorded, str):
            return any(isinstance(now, str) and self._text_fits(recorded, now) for now in spellings)
        return any(type(recorded) is type(now) and recorded == now for now in spellings)

    def _entries(self, key: str, recorded: dict[str, Any], mappings: list[dict[str, Any]]) -> list[Any]:
        """Returns the values that can go with a recorded key, which may hold a placeholder itself."""
        if found := [each[key] for each in mappings if key in each]:
            return found
        if not PLACEHOLDER.search(key):
            return []
        at = list(recorded).index(key)
        entries = [list(each.items())[at] for each in mappings]
        return [item for name, item in entries if name not in recorded and self._text_fits(key, name)]

    def _text_fits(self, recorded: str, now: str) -> bool:
        if recorded == now or (type(recorded) is AnyStyle and as_data(recorded) == as_data(now)):
            return True
        first, *rest = PLACEHOLDER.split(recorded)
        if not rest or not now.startswith(first):
            return False
        at, fillers = len(first), []
        for index in range(0, len(rest), 2):
            number, following = rest[index : index + 2]
            end = self._end_of_filler(now, at, following, is_last=index + 2 == len(rest))
            if end is None:
                return False
            fillers.append(Filler(int(number), now[at:end]))
            at = end + len(following)
        self.fillers += fillers
        return True

    def _end_of_filler(self, now: str, start: int, following: str, *, is_last: bool) -> int | None:
        if is_last:
            end = len(now) - len(following)
            return (
                end if end >= start and now.endswith(following) and self._can_fill(now, start, end) else None
            )
        if (own := PLACEHOLDER.match(now, start)) and now.startswith(following, own.end()):
            return own.end()
        end = now.find(following, start)
        for _ in range(_MOST_TRIES):  # The secret itself may hold what follows it.
            if end < 0:
                break
            if self._can_fill(now, start, end):
                return end
            end = now.find(following, end + 1)
        return None

    def _can_fill(self, now: str, start: int, end: int) -> bool:
        # After `=` in a query, an `&` begins another parameter. In a sentence it is part of the password.
        word = _WORD_OF_A_SENTENCE if now[start - 1 : start].isspace() else _WORD
        text = now[start:end]
        return bool(word.fullmatch(text) or PLACEHOLDER.fullmatch(text)) or self._is_secret(text)
