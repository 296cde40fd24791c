"""Telling a damaged `native` from one that an edit of the neutral fields has outdated.

A `native` that no recording could have written is an error. One that only disagrees with the neutral fields is not.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from agenttape.cassette.values import BadValue
from agenttape.wire import patch

_KINDS = {dict: "a mapping", list: "a list", str: "text", bool: "true or false"}


class DamagedNative(BadValue):
    """The engine turns this into a `CassetteError` that names the file and the line."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"its `native` is damaged: {cause}. Restore or delete that `native`")


@contextmanager
def reading_native() -> Iterator[None]:
    """For a step that no edit of the neutral fields can make fail."""
    try:
        yield
    except (*patch.MISSHAPEN, RecursionError) as error:
        raise DamagedNative(f"reading it raised {error!r}") from None


def check_type(name: str, value: Any, wanted: type) -> None:
    if not isinstance(value, wanted):
        raise DamagedNative(f"`{name}` must be {_KINDS[wanted]}")


def check_keys(stored: Mapping[str, Any], known: Mapping[str, type], *, is_patch: bool = False) -> None:
    """Each key must be known, and hold a value of its type. A patch may also have keys of the reply's own."""
    for key, value in stored.items():
        if key in known:
            check_type(key, value, known[key])
        elif not is_patch or patch.is_mark(key):
            raise DamagedNative(f"`{key}` is not a key that it can have")
