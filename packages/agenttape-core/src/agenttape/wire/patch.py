"""What sets one JSON value apart from another: how `native` leaves out all that is usual.

A patch of a mapping holds the keys that differ, and lists the missing ones under `$drop`. A patch of a list
of mappings does the same by position. `{$set: value}` stands for a value that would be read as a patch.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from agenttape.cassette.event import Json

MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError)
"""What reading JSON of an unexpected shape raises."""


def same(a: Any, b: Any) -> bool:
    """Equality under which 1, 1.0 and true differ."""
    if a is b:
        return True
    if isinstance(a, dict):
        return isinstance(b, dict) and a.keys() == b.keys() and all(same(v, b[k]) for k, v in a.items())
    if isinstance(a, list):
        return isinstance(b, list) and len(a) == len(b) and all(map(same, a, b))
    return type(a) is type(b) and bool(a == b)


def diff(base: Json, actual: Any) -> Json:
    """The patch that turns a mapping into `actual`; empty if they are the same."""
    if not isinstance(actual, dict) or any(is_mark(key) for key in actual):
        return {} if same(base, actual) else {"$set": actual}
    patch = {
        key: _change(base.get(key), value)
        for key, value in actual.items()
        if key not in base or not same(base[key], value)
    }
    if dropped := [key for key in base if key not in actual]:
        patch["$drop"] = dropped
    return patch


def is_mark(key: str) -> bool:
    """Whether a key would be read as an instruction, and not as a key of the value."""
    return key.startswith("$") and key not in ("$sse", "$ref", "$defs", "$schema")


def _change(base: Any, actual: Any) -> Any:
    if isinstance(actual, dict):
        return (
            {"$set": actual}
            if isinstance(base, list)
            else diff(base if isinstance(base, dict) else {}, actual)
        )
    if isinstance(base, list) and isinstance(actual, list) and base and actual and isinstance(base[0], dict):
        return diff(_by_position(base), _by_position(actual))
    return actual


def _by_position(items: list[Any]) -> Json:
    return {str(index): item for index, item in enumerate(items)}


def apply(base: Any, patch: Any) -> Any:
    """The patched value. The base is left as it is, and need not be the one that the patch was made from."""
    if not isinstance(patch, dict):
        return patch
    if "$set" in patch:
        return patch["$set"]
    if isinstance(base, list):
        return list(apply(_by_position(base), patch).values())
    if not isinstance(patch.get("$drop", []), list):
        raise TypeError("$drop must be a list")
    result = dict(base) if isinstance(base, dict) else {}
    for key, change in patch.items():
        if key != "$drop":
            result[key] = apply(result.get(key), change)
    for key in patch.get("$drop", ()):
        result.pop(key, None)
    return result


def dig(value: Any, path: Iterable[str | int]) -> Any:
    """What stands at a path, or `None`."""
    try:
        for step in path:
            value = value[int(step)] if isinstance(value, list) else value[step]
    except MISSHAPEN:
        return None
    return value


def put(value: Any, path: tuple[str | int, ...], new: Any) -> Any:
    """A value with `new` at a path. Only what lies along the path is copied."""
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = put(value[path[0]], path[1:], new) if path[1:] else new
    return copy
