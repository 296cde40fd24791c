"""Hiding what differs between any two recordings: drawn values, and the numbers of placeholders."""

from __future__ import annotations

import contextlib
import datetime as dt
import re
from collections.abc import Iterable
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.text import canonical, unnumbered
from agenttape.matching.functions import Deferred

_DRAWN = re.compile(
    r"(?P<uuid>[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12})"
    r"|(?P<time>\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?"
    r"|(?P<number>\d{9,}|0\.\d{9,})(?:\.\d+)?"
)


class Masks:
    """Only values that a cassette's `draws` lists are hidden: any other UUID may name a different thing."""

    def __init__(self, draws: Iterable[Json]) -> None:
        self._drawn: set[str] = set()
        for found in _DRAWN.finditer(canonical(list(draws))):
            self._drawn.add(_core(found))
            with contextlib.suppress(ValueError, OverflowError, OSError):
                if found["time"]:  # The program may have used it in UTC, or as a number.
                    moment = dt.datetime.fromisoformat(found[0]).astimezone(dt.UTC)
                    self._drawn |= {f"{moment:%Y%m%dT%H:%M:%S}", str(int(moment.timestamp()))}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, Deferred):
            # With a text of its own, a changed value is noticed, and `differences` then asks the function.
            return Deferred(value.rule, value.value, canonical(self(value.value)))
        if isinstance(value, str):
            if "redacted" in value:
                value = unnumbered(value)
            return _DRAWN.sub(self._hide, value) if self._drawn else value
        if isinstance(value, dict):
            return {key: self(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self(item) for item in value]
        if self._drawn and isinstance(value, int | float) and (found := _DRAWN.fullmatch(str(value))):
            return type(value)() if _core(found) in self._drawn else value
        return value

    def _hide(self, found: re.Match[str]) -> str:
        return "<drawn>" if _core(found) in self._drawn else found[0]


def _core(found: re.Match[str]) -> str:
    """One spelling for a UUID with or without its hyphens, and for a time to the second."""
    text = found[found.lastgroup or 0]
    if text.isdecimal() and len(text) in (13, 16, 19):  # Unix time in milli-, micro- or nanoseconds.
        return text[:10]
    return text.replace("-", "").replace(" ", "T")
