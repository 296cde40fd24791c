"""What a tape and a loaded cassette have in common: a list of events, and questions about it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from agenttape.cassette.assertions import Assertions
from agenttape.cassette.event import Event, Json

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens, summed over calls."""

    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @classmethod
    def of(cls, events: Iterable[Event]) -> Usage:
        counts = [event.response.get("usage") or {} for event in events if event.response]
        return cls(
            sum(count.get("input_tokens") or 0 for count in counts),
            sum(count.get("output_tokens") or 0 for count in counts),
        )


class Run(Assertions):
    """The calls of one run."""

    @property
    def events(self) -> list[Event]:
        raise NotImplementedError

    @property
    def llm_calls(self) -> list[Event]:
        return [event for event in self.events if event.kind == "llm"]

    @property
    def tool_calls(self) -> list[Event]:
        return [event for event in self.events if event.kind == "tool"]

    @property
    def usage(self) -> Usage:
        return Usage.of(self.events)


@dataclass(eq=False, repr=False)
class Cassette(Run):
    """A recording, as `agenttape.load` returns it."""

    _events: list[Event]
    path: Path | None = None
    recorded_at: str | None = None
    note: str | None = None
    utc_offset: str | None = None
    draws: Json = field(default_factory=dict)
    replaces: str | None = None
    stored: list[Json] = field(default_factory=list)
    """The events as they stand in the file, references unresolved."""

    @property
    def events(self) -> list[Event]:
        return self._events

    def __repr__(self) -> str:
        return f"<Cassette {self.path}: {len(self._events)} events>"
