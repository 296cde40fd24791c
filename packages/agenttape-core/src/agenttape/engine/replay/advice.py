"""What a miss advises for an intended change: the way to a new cassette that runs the least for real."""

from __future__ import annotations

import glob
from collections.abc import Iterable
from typing import NamedTuple

from agenttape.cassette.event import Event
from agenttape.config.options import Options
from agenttape.errors import shown


class Advice(NamedTuple):
    lines: list[str]
    live: str | None = None
    """The selectors of the partial replay that the lines offer, if they offer one."""


class Adviser:
    """Chooses among a partial replay, extending the cassette and recording it again."""

    def __init__(self, options: Options, recorded_kinds: set[str]) -> None:
        self._options, self._fixes, self._kinds = options, options.fixes, recorded_kinds
        # A partial replay writes only its own calls, so it would drop those of the tests that share the cassette.
        self._may_be_shared = options.match.unplayed == "allow"

    def for_missing(self, call: Event) -> Advice:
        """For a call that has no answer in the cassette."""
        options, selector = self._options, _selector(call)
        if options.mode == "extend":
            return Advice([f"To run and record it, name it: {self._fixes.also_live(selector)}"])
        if options.partial and call.kind != "llm":
            also = f"If it is safe to run, name it too: {self._fixes.also_live(selector)}."
            return Advice([f"{also} {self.record().lines[0]}"])
        if self._may_be_shared:
            extend = self._fixes.extend(selector if call.kind == "tool" else None)
            return Advice([f"If the change is intended, add the call to the cassette: {extend}"])
        # The model runs beside any other call, since it may be told that call's new result.
        selectors = ["llm", selector] if "llm" in self._kinds else [selector]
        if call.kind == "retrieval" and "embedding" in self._kinds:
            selectors.append("embedding")
        return self._partial_replay([*selectors, *options.live.texts])

    def for_other_steps(self, reached: Iterable[Event]) -> Advice:
        """For a run that left out or reordered calls. A partial replay is written only if it has a live call."""
        is_plain = self._options.mode == "replay" and not self._options.partial and not self._may_be_shared
        if is_plain and any(event.kind == "llm" and event.parent is None for event in reached):
            return self._partial_replay(["llm"])
        return self.record()

    def record(self) -> Advice:
        return Advice([f"If the change is intended: {self._fixes.record()}"])

    def _partial_replay(self, selectors: list[str]) -> Advice:
        live = ",".join(dict.fromkeys(selectors))
        return Advice(self._fixes.partial_replay(live, shown(self._options.path or "")), live)


def _selector(call: Event) -> str:
    # A selector is a pattern, and a comma ends it.
    return f"tool:{glob.escape(call.name).replace(',', '?')}" if call.kind == "tool" else call.kind
