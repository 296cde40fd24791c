"""Translating a framework's messages, which it sends whole with every call, at the cost of those that are new."""

from __future__ import annotations

import functools
import operator
from collections import deque
from collections.abc import Callable, Container
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

from agenttape.cassette.event import Json
from agenttape.engine import exact
from agenttape.runtime import scope

_CONVERSATIONS = 16
_FEW = 12  # So few messages are translated sooner than they are remembered.
_contents = operator.attrgetter("__class__", "__dict__", "__pydantic_extra__")


class _Conversation(NamedTuple):
    options: tuple[object, ...]
    images: list[Any]
    """For each message, what equals its `_contents` for as long as it is unchanged."""
    neutral: list[Json]


class Translator:
    """Makes neutral messages of a framework's, and remembers each tape's latest conversations.

    `translate(messages, *options)` gives one neutral message for each. It must depend on nothing but the options,
    and the fields of the pydantic models that pass `is_record`, apart from the `ignored` ones. A message that holds any
    other object is translated every time, and so are those after it.

    A neutral message that is given again is the same object, and is never changed: see `Call.constant_messages`.
    """

    def __init__(
        self,
        translate: Callable[..., list[Json]],
        is_record: Callable[[type], bool],
        ignored: Container[str] = (),
    ) -> None:
        self._translate, self._is_record, self._ignored = translate, is_record, ignored

    def __call__(self, messages: list[Any], *options: object) -> list[Json]:
        frame = scope.variable.get()
        if frame is None or frame.tape is None or len(messages) <= _FEW:
            return self._translate(messages, *options)
        with frame.tape.lock:
            recent = frame.tape.memos.setdefault(self, deque(maxlen=_CONVERSATIONS))
            known = _take(recent, messages, options)
        kept = len(known.images)
        translated = self._translate(messages[kept:], *options)
        with suppress(_Opaque, RecursionError):
            for message, neutral in zip(messages[kept:], translated, strict=True):
                if not (form := exact.form(neutral)):
                    break
                known.images.append(self._image_of_record(message))
                known.neutral.append(exact.value_of(form))  # A copy, since it shares values with the message.
        result = known.neutral + translated[len(known.neutral) - kept :]
        if known.images:
            with frame.tape.lock:
                recent.appendleft(known)
        return result

    def _image_of_record(self, record: Any) -> tuple[Any, ...]:
        if not self._is_record(type(record)):
            raise _Opaque
        cls, fields, extra = _contents(record)
        fields = dict(fields)
        for name, item in fields.items():
            if item is not None and type(item) is not str and name not in self._ignored:
                fields[name] = self._image(item)
        return cls, fields, self._image(extra)

    def _image(self, value: Any) -> Any:
        """A deep copy that equals a value while that is unchanged. Python compares most of it by itself, quickly."""
        cls = type(value)
        if cls is dict:
            return {key: item if type(item) is str else self._image(item) for key, item in value.items()}
        if cls is list:
            return [self._image(item) for item in value]
        if value is None or isinstance(value, str):
            return value
        return (
            _Number(operator.is_, value)
            if cls in (int, float, bool)
            else _Record(self._image_of_record(value))
        )


class _Opaque(Exception):
    """A message holds something in which a change could not be seen."""


class _Number(functools.partial[bool]):
    """Equals one very number, and so tells 5 from 5.0. As a `partial` it is compared without running Python code."""

    __eq__ = functools.partial.__call__


class _Record:
    """Equals a record inside a message, while that is unchanged."""

    def __init__(self, image: tuple[Any, ...]) -> None:
        self._image = image

    def __eq__(self, other: object) -> bool:
        return type(other) is self._image[0] and self._image == _contents(other)


def _take(recent: deque[_Conversation], messages: list[Any], options: tuple[object, ...]) -> _Conversation:
    """Takes out the conversation that these messages continue, or else copies what they share with the latest."""
    # A message may be no record, and a value that has taken a text's place may refuse to be compared.
    with suppress(Exception):
        contents = list(map(_contents, messages))
        for index, earlier in enumerate(recent):
            images = earlier.images
            if images and earlier.options == options and images == contents[: len(images)]:
                del recent[index]
                return earlier
        if recent and (latest := recent[0]).options == options:
            shared = len(list(takewhile(bool, map(operator.eq, latest.images, contents))))
            return _Conversation(options, latest.images[:shared], latest.neutral[:shared])
    return _Conversation(options, [], [])
