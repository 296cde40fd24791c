"""Prompts that each extend an earlier one, as a ReAct agent's scratchpad does.

Such a prompt holds only what it adds. Written out, a run's prompts would grow with the square of its length.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Container
from typing import Any, NamedTuple

from agenttape.cassette.event import Json
from agenttape.cassette.lazy import LazyDict

LONG = 4096
"""The length from which a prompt is extended instead of copied."""


class Growth(NamedTuple):
    """How a message's content came about."""

    earlier: Json
    """The message whose content it starts with."""
    added: str


class _GrownMessage(LazyDict):
    __slots__ = ("growth", "length")
    KEY = "content"

    def __init__(self, fields: Json, growth: Growth) -> None:
        super().__init__(fields)
        self.growth = growth
        self.length: int = length_of(growth.earlier) + len(growth.added)

    def make(self) -> str:
        return end_of(self, self.length)


def grown(fields: Json, earlier: Json, added: str) -> Json:
    """A message with these fields, whose content is that of an earlier message and then `added`."""
    return _GrownMessage({**fields, "content": ""}, Growth(earlier, added))


def growth_of(message: Json) -> Growth | None:
    return message.growth if isinstance(message, _GrownMessage) else None


def added_part(message: Json) -> Json:
    """A message with only the content that it adds. For a message that extends none, that is the message."""
    growth = growth_of(message)
    return {key: growth.added if key == "content" else message[key] for key in message} if growth else message


def length_of(message: Json) -> int:
    """The length of a message's content, or 0 if that is not plain text."""
    if isinstance(message, _GrownMessage):
        return message.length
    content = message.get("content")
    return len(content) if type(content) is str else 0


def can_grow(message: Json) -> bool:
    """Whether a message is a long prompt. A model's reply and a tool's result are referred to in other ways."""
    return length_of(message) >= LONG and message.get("role") not in ("assistant", "tool")


def end_of(message: Json, length: int) -> str:
    """The last characters of a message's content."""
    pieces, found = [], 0
    while found < length and isinstance(message, _GrownMessage):
        message, added = message.growth
        pieces.append(added)
        found += len(added)
    if found < length:
        pieces.append(message["content"][found - length :])
    return "".join(reversed(pieces))[-length:]


def unseen(message: Json, seen: Container[int]) -> list[Json]:
    """A message and those that it extends, back to one whose `id` is in `seen`; oldest first."""
    found = []
    while id(message) not in seen:
        found.append(message)
        if not isinstance(message, _GrownMessage):
            break
        message = message.growth.earlier
    return found[::-1]


class Digests:
    """Hashes the content of long prompts, at the cost of what each adds. Equal texts get equal digests."""

    def __init__(self, prepare: Callable[[str], str] = str) -> None:
        self._prepare = prepare
        self._states: dict[int, tuple[Json, Any]] = {}

    def of(self, message: Json) -> str:
        for each in unseen(message, self._states):
            growth = growth_of(each)
            state = self._states[id(growth.earlier)][1].copy() if growth else hashlib.blake2b()
            text = self._prepare(growth.added if growth else each["content"])
            state.update(text.encode("utf-8", "surrogatepass"))
            self._states[id(each)] = each, state
        return str(self._states[id(message)][1].hexdigest())
