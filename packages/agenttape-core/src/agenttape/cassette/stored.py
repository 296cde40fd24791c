"""The terms that every kind of typed value shares."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

TAG = "$type"
MAX_DEPTH = 100
USE_A_CODEC = "return plain data in its place, or call agenttape.register_codec for it, and record again"

Unkeepable = Callable[[Any], bool]


class BadValue(Exception):
    """A value that cannot be stored, or a stored one that cannot be built. `path` leads to it."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.path: list[str | int] = []


class PlainDict(dict[str, Any]):
    """Base class for our own mappings, which are stored as any dict is."""

    __slots__ = ()


class Parts(NamedTuple):
    """An object taken apart into simpler Python values. `extras` are written beside `value`, unless empty."""

    tag: str
    value: Any
    extras: dict[str, Any]


class Codec(NamedTuple):
    """Keeps a library's type. `dump` returns a value and its extras, and `load` takes the two."""

    tag: str
    dump: Callable[[Any], tuple[Any, dict[str, Any]]]
    load: Callable[[Any, dict[str, Any]], Any]
