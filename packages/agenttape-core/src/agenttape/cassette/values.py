"""Python values to and from the JSON shapes that a cassette stores. docs/values.md describes them."""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Callable
from typing import Any

from agenttape.cassette import (
    arrays,
    exceptions,
    library_types,
    objects,
    pydantic_models,
    scalars,
    user_codecs,
    zones,
)
from agenttape.cassette.classes import class_name, variable_of
from agenttape.cassette.instances import check_buildable
from agenttape.cassette.stored import MAX_DEPTH as MAX_DEPTH
from agenttape.cassette.stored import TAG as TAG
from agenttape.cassette.stored import BadValue as BadValue
from agenttape.cassette.stored import Parts, PlainDict

CLASS_TAGS = ("codec", *objects.TAGS)
"""The types that name a class."""
OBJECT_TAGS = (*CLASS_TAGS, "exception", *library_types.LOADERS)
"""The types that `decode` hands to its `build`."""

_VALUE_DEPTH = MAX_DEPTH - 6  # A value starts a few levels into the file.
_HUGE = 10**4000  # Python refuses to print an integer of over 4,300 digits.
_SURROGATE = re.compile("[\ud800-\udfff]")
_TIMES = ("datetime", "time")
_SEQUENCES: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "deque": deque,
}


class Vector(list[float]):
    """Numbers to be stored as one exact base64 block."""


class _Encoder:
    """Encodes values for a request, or for an outcome.

    A request is only compared, so a value in it keeps the one form that released cassettes have. An outcome
    is built again, so it holds all that this takes, and what could not be built is refused.
    """

    def __init__(self, outcome: bool = False, format_1: bool = False) -> None:
        self._outcome = outcome
        self._format_1 = format_1
        self._variables: dict[type, str | None] = {}
        self._hashed = False

    def encode(self, value: Any, depth: int = 0) -> Any:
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
        if cls is dict:
            return self._dict(value, depth)
        if cls is list:
            return self._list(value, depth)
        if cls is Vector:
            return scalars.pack_vector(value)
        if cls is deque and value.maxlen is not None:
            return {TAG: "deque", "value": self._list(value, depth + 1), "maxlen": value.maxlen}
        if cls in (tuple, deque):
            return {TAG: cls.__name__, "value": self._list(value, depth + 1)}
        if cls in (set, frozenset):
            return {TAG: cls.__name__, "value": sorted(self._for_keys()._list(value, depth + 1), key=repr)}
        if scalar := scalars.DUMPERS.get((str(cls.__module__).partition(".")[0], cls.__name__)):
            stored = {TAG: scalar[0], "value": self.encode(scalar[1](value))}
            if self._outcome and scalar[0] in _TIMES:
                details = zones.details(value)
                stored |= {
                    k: self.encode(v, depth + 1) for k, v in details.items() if v and not unkeepable(v)
                }
            return stored
        return self._object(value, depth + 1)

    def unkeepable(self, value: Any) -> bool:
        try:
            self.encode(value)
        except BadValue:
            return True
        return False

    def _dict(self, value: dict[Any, Any], depth: int) -> dict[str, Any]:
        stored = {}
        for key, item in value.items():
            if type(key) is not str or key == TAG or not (key.isascii() or not _SURROGATE.search(key)):
                if self._outcome:
                    self._for_keys()._list(value, depth + 2)
                return {TAG: "dict", "value": self._list(map(list, value.items()), depth + 1)}
            try:
                stored[key] = item if type(item) is str and item.isascii() else self.encode(item, depth + 1)
            except BadValue as error:
                error.path.insert(0, key)
                raise
        return stored

    def _list(self, items: Any, depth: int) -> list[Any]:
        stored: list[Any] = []
        try:
            for item in items:
                stored.append(self.encode(item, depth + 1))
        except BadValue as error:
            error.path.insert(0, len(stored))
            raise
        return stored

    def _for_keys(self) -> _Encoder:
        """The encoder for values that will be hashed when they are built."""
        if not self._outcome:
            return self
        encoder = _Encoder(outcome=True)
        encoder._variables, encoder._hashed = self._variables, True
        return encoder

    def _object(self, value: Any, depth: int) -> Any:
        if coded := user_codecs.dump(value):
            return {TAG: "codec", "class": coded[0], "value": self.encode(coded[1], depth)}
        if isinstance(value, PlainDict):
            return self._dict(value, depth - 1)
        # A request leaves out the optional parts that format 1 left out, so that its recordings match.
        left_out = self.unkeepable if self._outcome else unkeepable_in_format_1
        if isinstance(value, BaseException):
            if self._hashed:
                check_buildable(type(value), hashed=True)
            with exceptions.inside(value):
                fields = exceptions.take_apart(value, left_out, self._outcome)
                return {TAG: "exception", "value": self.encode(fields, depth)}
        if not (self._outcome and arrays.is_text(value)) and (parts := objects.take_apart(value, left_out)):
            return self._instance(value, parts, depth)
        if not self._format_1:
            if pydantic_models.is_v1_model(type(value)):
                return self._instance(value, pydantic_models.take_apart(value, left_out), depth)
            if parts := library_types.take_apart(value):
                return self._library_value(parts, depth)
        raise BadValue(f"a {class_name(type(value))} is not a kind of data that a cassette can keep")

    def _instance(self, value: Any, parts: Parts, depth: int) -> dict[str, Any]:
        cls = type(value)
        if self._outcome:
            parts = objects.with_all_attributes(value, parts, _is_not_plain)
        extras = {key: self.encode(item, depth) for key, item in parts.extras.items() if item}
        if self._outcome:
            if parts.tag != "enum":
                check_buildable(cls, self._hashed)
            if cls not in self._variables:
                objects.check_comes_back(value, parts)
                self._variables[cls] = variable_of(cls)
            if self._variables[cls]:
                extras["variable"] = self._variables[cls]
        return {TAG: parts.tag, "class": class_name(cls), "value": self.encode(parts.value, depth), **extras}

    def _library_value(self, parts: Parts, depth: int) -> dict[str, Any]:
        inner = self._for_keys() if parts.tag in library_types.HASHING else self
        stored = {TAG: parts.tag, "value": inner.encode(parts.value, depth)}
        for key, item in parts.extras.items():
            # A row's `order` serves only matching, which does not compare the order of a mapping's keys.
            empty = item is None or (type(item) is dict and not item)
            if not empty and not (key == "order" and self._outcome):
                stored[key] = inner.encode(item, depth)
        return stored


_REQUESTS = _Encoder()
_FORMAT_1 = _Encoder(format_1=True)

encode = _REQUESTS.encode


def encode_outcome(value: Any) -> Any:
    """As `encode`, for a result or an error, which replay will have to build."""
    return _Encoder(outcome=True).encode(value)


def unkeepable(value: Any) -> bool:
    """Whether `encode` would refuse a value."""
    return _REQUESTS.unkeepable(value)


def unkeepable_outcome(value: Any) -> bool:
    """Whether `encode_outcome` would refuse a value."""
    return _Encoder(outcome=True).unkeepable(value)


def unkeepable_in_format_1(value: Any) -> bool:
    """Whether format 1 had no form for a value, so that its recordings hold nothing or a name in its place."""
    return _FORMAT_1.unkeepable(value)


def _is_not_plain(value: Any) -> bool:
    """Whether a value cannot be kept, or holds an object, which might lead back to the value's owner."""
    try:
        decode(encode(value), _refuse_object)
    except BadValue:
        return True
    return False


def decode(stored: Any, build: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    """A fresh Python value. `build`, if given, makes the values whose type is one of `OBJECT_TAGS`."""
    if isinstance(stored, list):
        return [item if type(item) is str else decode(item, build) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if TAG not in stored:
        return {key: item if type(item) is str else decode(item, build) for key, item in stored.items()}
    tag = stored[TAG]
    try:
        if tag in scalars.LOADERS:
            return _decode_scalar(stored, build)
        if tag in _SEQUENCES or tag == "dict":
            return _decode_collection(stored, build)
        return (build or _build)(stored)
    except BadValue:
        raise
    except KeyError as error:
        raise BadValue(f"a value of $type {tag} lacks {error}") from error
    except Exception as error:
        raise BadValue(f"a value of $type {tag} cannot be built: {error}") from error


def _decode_scalar(stored: dict[str, Any], build: Callable[[dict[str, Any]], Any] | None) -> Any:
    tag, text = stored[TAG], decode(stored["value"], _refuse_object)
    value = scalars.LOADERS[tag](text if isinstance(text, str) else repr(text))
    if tag in _TIMES and build in (None, _build_key):
        return zones.with_details(value, decode(stored.get("zone")), stored.get("fold", 0))
    return value


def _decode_collection(stored: dict[str, Any], build: Callable[[dict[str, Any]], Any] | None) -> Any:
    tag, items = stored[TAG], stored["value"]
    if not isinstance(items, list):
        raise TypeError("its value must be a list")
    if tag == "dict":
        if not all(isinstance(pair, list) and len(pair) == 2 for pair in items):
            raise TypeError("its value must be a list of [key, value]")
        return {decode(key, build or _build_key): decode(item, build) for key, item in items}
    if tag == "deque":
        return deque(decode(items, build), stored.get("maxlen"))
    return _SEQUENCES[tag](decode(items, build if tag == "tuple" else build or _build_key))


def _build(stored: dict[str, Any], hashed: bool = False) -> Any:
    tag = stored[TAG]
    if tag not in OBJECT_TAGS:
        raise BadValue(f"$type {tag!r} is not a type of this format")
    inner = _build_key if hashed or tag == "enum" or tag in library_types.HASHING else None
    data = decode(stored["value"], inner)
    extras = {key: decode(item, inner) for key, item in stored.items() if key not in (TAG, "class", "value")}
    if tag in library_types.LOADERS:
        return library_types.LOADERS[tag](data, extras)
    if tag == "codec":
        return user_codecs.load(stored["class"], data)
    if tag != "exception":
        return objects.build(Parts(tag, data, extras), stored["class"], hashed)
    error = exceptions.build(data)
    if hashed:
        check_buildable(type(error), hashed)
    return error


def _build_key(stored: dict[str, Any]) -> Any:
    """Builds a value that is about to be hashed or compared."""
    return _build(stored, hashed=True)


def _refuse_object(stored: dict[str, Any]) -> Any:
    raise TypeError("its value must be text")
