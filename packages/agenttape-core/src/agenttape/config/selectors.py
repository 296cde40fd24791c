"""Selectors such as `llm` and `tool:search_*`, which pick calls for `live` and for faults."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase

from agenttape.cassette.event import KINDS
from agenttape.errors import UsageError
from agenttape.text import suggest


class Selectors:
    """A list of selectors, each a kind of call with an optional pattern for its name."""

    def __init__(self, given: str | Iterable[str] | None = None) -> None:
        if isinstance(given, str):
            given = [part.strip() for part in given.split(",") if part.strip()]
        if not isinstance(given, Iterable | None):
            raise UsageError(f'a selector is text such as "llm" or "tool:search_*", not {given!r}')
        self.texts = list(given or ())
        self._parsed = []
        for text in self.texts:
            kind, colon, name = str(text).partition(":")
            if kind not in KINDS:
                raise UsageError(f"unknown selector {text!r}: {suggest(kind, KINDS)}")
            if colon and not name:
                raise UsageError(f"the selector {text!r} needs a name or a pattern after its colon")
            self._parsed.append((kind, name or "*"))

    def __bool__(self) -> bool:
        return bool(self._parsed)

    def picks(self, kind: str, name: str) -> bool:
        if not self._parsed:
            return False
        return any(kind == each and (name == glob or fnmatchcase(name, glob)) for each, glob in self._parsed)

    def unused(self, calls: set[tuple[str, str]]) -> list[str]:
        """The selectors with a name that picks none of these kinds and names."""
        return [t for t in self.texts if ":" in t and not any(Selectors([t]).picks(*call) for call in calls)]
