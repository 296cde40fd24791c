"""Telling that a value is the very same data as before, which `==` does not: to that, 5 is 5.0."""

from __future__ import annotations

import json
import marshal
from itertools import repeat
from typing import Any

from agenttape.cassette.stored import TAG

_VERSION = 2  # Later versions also write down which objects are shared or interned.
_LIST_HEAD = 5  # The bytes in which marshal writes that a list follows, and its length.
_TAG = TAG.encode()
_as_json = json.JSONEncoder(check_circular=False).encode


def form(value: Any) -> bytes:
    """Bytes that tell 5 from 5.0, a list from a tuple, and one order of keys from another.

    They are empty for a value that holds an instance of any class but the built-in ones. All buffers, such as bytes
    and arrays, are written alike, so keep the form only of a value that `is_json`.
    """
    try:
        return marshal.dumps(value, _VERSION)
    except ValueError:
        return b""


def forms(values: list[Any]) -> list[bytes]:
    """The `form` of each value."""
    try:
        return list(map(marshal.dumps, values, repeat(_VERSION)))
    except ValueError:
        return list(map(form, values))


def items(values: object) -> bytes:
    """The forms of a list's items, one after another. They are empty if any item has none."""
    return form(values)[_LIST_HEAD:] if type(values) is list else b""


def value_of(made: bytes) -> Any:
    """A fresh copy of the value that `form` made these bytes of. They never come from a file."""
    return marshal.loads(made)


def may_be_typed(made: bytes) -> bool:
    """Whether a form may be that of a value with a `$type` in it."""
    return _TAG in made


def plain_copy(stored: Any) -> Any:
    """A deep copy of a stored value, made without running Python code. None if it may hold a typed value."""
    made = form(stored)
    return value_of(made) if made and not may_be_typed(made) else None


def is_json(value: Any) -> bool:
    """Whether a value that has a `form` holds nothing that JSON lacks, such as a buffer or a set."""
    try:
        _as_json(value)
    except (TypeError, ValueError, RecursionError):
        return False
    return True
