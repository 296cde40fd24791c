"""An agent sends its whole conversation with every call. Each message of it is translated once.

A translation is kept beside a copy of what it was made from, so a change made in place is still noticed.
This is not public: it serves the bundled adapters, which need the very same version of the core.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from itertools import takewhile
from typing import Any, NamedTuple

from agenttape.cassette.event import Json
from agenttape.cassette.values import Settled, strict_eq

__all__ = ["Recall", "copied", "equal", "is_plain", "settled", "strict_eq"]

_CONVERSATIONS = 16


class _Conversation(NamedTuple):
    last: Any
    length: int
    context: Any
    copies: list[Json]
    neutral: list[Json]


class Recall:
    """Remembers the translations of a framework's message objects, which must be one neutral message each.

    `look` gives the live mappings that hold all the state of some messages, such as their `__dict__`. `keep`
    gives `strict_eq` copies of one message's mappings, or none if it could change without making them unequal.
    """

    def __init__(self, look: Callable[[list[Any]], list[Json]], keep: Callable[[Any], list[Json]]) -> None:
        self._look, self._keep = look, keep
        self._recent: deque[_Conversation] = deque(maxlen=_CONVERSATIONS)

    def neutral(
        self, messages: list[Any], translate: Callable[[list[Any]], list[Json]], context: Any = None
    ) -> list[Json]:
        """What `translate(messages)` gives. `context` is whatever else the translation depends on."""
        if len(messages) < 2:
            return translate(messages)
        # The first is never kept, as many programs make a new system message for each call.
        first, *rest = messages
        earlier = self._continued(messages, context)
        copies, known = (earlier.copies, earlier.neutral) if earlier else ([], [])
        if not equal(self._look(rest[: len(known)]), copies):
            earlier, copies, known = None, [], []
        new = rest[len(known) :]
        head, *tail = translate([first, *new])
        # Copies are made only from the second call on: a program that rebuilds its messages would gain nothing.
        keepable = (self._keep(each) if is_plain(made) else [] for each, made in zip(new, tail, strict=True))
        kept = list(takewhile(bool, keepable)) if earlier else []
        copies = copies + [copy for each in kept for copy in each]
        known = known + [Settled(_duplicate(message)) for message in tail[: len(kept)]]
        self._recent.appendleft(_Conversation(messages[-1], len(messages), context, copies, known))
        return [head, *known, *tail[len(kept) :]]

    def forget(self) -> None:
        self._recent.clear()

    def _continued(self, messages: list[Any], context: Any) -> _Conversation | None:
        for each in tuple(self._recent):
            if each.length <= len(messages) and messages[each.length - 1] is each.last:
                return each if each.context == context else None
        return None


def settled(message: Json) -> Json:
    """For a neutral message that the adapter keeps and never changes: the engine need not compare it again."""
    return Settled(message) if is_plain(message) else message


def copied(value: Any) -> Any:
    """A copy of the lists and dicts in a value. It shares all else."""
    if type(value) is dict:
        return {key: copied(item) for key, item in value.items()}
    if type(value) is list:
        return [copied(item) for item in value]
    return str.__str__(value) if isinstance(value, str) else value


def _duplicate(value: Any) -> Any:
    """As `copied`, but a text keeps its class, or a request would depend on what is remembered."""
    if type(value) is dict:
        return {key: _duplicate(item) for key, item in value.items()}
    return [_duplicate(item) for item in value] if type(value) is list else value


def is_plain(value: Any) -> bool:
    """Whether `copied` shares nothing with it that can change."""
    if type(value) in (dict, list):
        return all(map(is_plain, value.values() if type(value) is dict else value))
    return value is None or isinstance(value, str | int | float | type)


def equal(a: Any, b: Any) -> bool:
    """`a == b`, where either may hold an array or anything else."""
    try:
        return bool(a == b)
    except Exception:
        return False
