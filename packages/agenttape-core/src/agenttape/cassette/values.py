"""Python values to and from the JSON shapes that a cassette stores."""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Callable
from typing import Any

from agenttape.cassette import scalars
from agenttape.cassette.classes import class_name

TAG = "$type"
MAX_DEPTH = 100
_VALUE_DEPTH = MAX_DEPTH - 6  # A value starts a few levels into the file.
_HUGE = 10**4000  # Python refuses to print an integer of over 4,300 digits.
_SURROGATE = re.compile("[\ud800-\udfff]")
_SEQUENCES: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "deque": deque,
}


class BadValue(Exception):
    """A value that cannot be stored, or a stored one that cannot be built. `path` leads to it."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.path: list[str | int] = []


class Vector(list[float]):
    """Numbers to be stored as one exact base64 block."""


class Settled(dict[str, Any]):
    """A message that its maker promises never to change, so that meeting it again needs no comparing."""

    __slots__ = ()


class _Bit:
    __slots__ = ("value",)

    def __init__(self, value: float) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self.value) and other == self.value


def strict_eq(value: Any) -> Any:
    """A stand-in for `value` in `==`, to which true is not 1 and false is not 0. Most values are their own."""
    cls = type(value)
    if cls is dict or cls is Settled or cls is list:
        made = value
        for key, item in enumerate(value) if cls is list else value.items():
            if type(item) is not str and (stand_in := strict_eq(item)) is not item:
                made = value.copy() if made is value else made
                made[key] = stand_in
        return made
    return _Bit(value) if cls in (bool, int, float) and value in (0, 1) else value


def encode(value: Any, depth: int = 0) -> Any:
    """A deep copy made of JSON's types alone."""
    cls = type(value)
    if cls is str:
        if value.isascii() or not _SURROGATE.search(value):
            return value
        return {TAG: "str", "value": scalars.to_base64(value.encode("utf-8", "surrogatepass"))}
    if value is None or cls is bool:
        return value
    if cls is int:
        return value if -_HUGE < value < _HUGE else {TAG: "int", "value": hex(value)}
    if cls is float:
        return value if math.isfinite(value) else {TAG: "float", "value": repr(value)}
    if depth > _VALUE_DEPTH:
        raise BadValue(f"it contains itself, or is nested more than {_VALUE_DEPTH} levels deep")
    if cls is dict or cls is Settled:
        return _encode_dict(value, depth)
    if cls is list:
        return _encode_list(value, depth)
    if cls is Vector:
        return scalars.pack_vector(value)
    if cls is deque and value.maxlen is not None:
        return {TAG: "deque", "value": _encode_list(value, depth + 1), "maxlen": value.maxlen}
    if cls in (tuple, deque):
        return {TAG: cls.__name__, "value": _encode_list(value, depth + 1)}
    if cls in (set, frozenset):
        return {TAG: cls.__name__, "value": sorted(_encode_list(value, depth + 1), key=repr)}
    if scalar := scalars.DUMPERS.get((str(cls.__module__).partition(".")[0], cls.__name__)):
        return {TAG: scalar[0], "value": encode(scalar[1](value))}

    from agenttape.cassette import objects

    stored = objects.dump(value, depth + 1)
    if stored is None:
        raise BadValue(f"a {class_name(cls)} is not a kind of data that a cassette can keep")
    return stored


def _encode_dict(value: dict[Any, Any], depth: int) -> dict[str, Any]:
    stored = {}
    for key, item in value.items():
        if type(key) is not str or key == TAG or not (key.isascii() or not _SURROGATE.search(key)):
            return {TAG: "dict", "value": _encode_list(map(list, value.items()), depth + 1)}
        try:
            stored[key] = item if type(item) is str and item.isascii() else encode(item, depth + 1)
        except BadValue as error:
            error.path.insert(0, key)
            raise
    return stored


def _encode_list(items: Any, depth: int) -> list[Any]:
    stored: list[Any] = []
    try:
        for item in items:
            stored.append(encode(item, depth + 1))
    except BadValue as error:
        error.path.insert(0, len(stored))
        raise
    return stored


def decode(stored: Any, build: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    """A fresh Python value. `build`, if given, makes the instances of named classes."""
    if isinstance(stored, list):
        return [item if type(item) is str else decode(item, build) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if TAG not in stored:
        return {key: item if type(item) is str else decode(item, build) for key, item in stored.items()}
    tag = stored[TAG]
    try:
        if tag in scalars.LOADERS:
            text = decode(stored["value"])
            return scalars.LOADERS[tag](text if isinstance(text, str) else repr(text))
        if tag in _SEQUENCES or tag == "dict":
            if not isinstance(stored["value"], list):
                raise TypeError("its value must be a list")
            items = decode(stored["value"], build)
            return deque(items, stored.get("maxlen")) if tag == "deque" else _SEQUENCES.get(tag, dict)(items)
        if build:
            return build(stored)

        from agenttape.cassette import objects

        return objects.load(stored)
    except BadValue:
        raise
    except KeyError as error:
        raise BadValue(f"a value of $type {tag} lacks {error}") from error
    except Exception as error:
        raise BadValue(f"a value of $type {tag} cannot be built: {error}") from error


def unkeepable(value: Any) -> bool:
    """Whether `encode` would refuse a value."""
    try:
        encode(value)
    except BadValue:
        return True
    return False
