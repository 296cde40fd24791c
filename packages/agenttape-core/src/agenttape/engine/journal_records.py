"""A run as the records of a journal, and back. Like a cassette, a journal holds each text once."""

from __future__ import annotations

import dataclasses
import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any

from agenttape.cassette import growth
from agenttape.cassette.event import Event, Fields, Json, Turn

VERSION = 1
_LONG_PROMPT = 1000

# The request is in records of its own, and the others are the file's.
_NOT_COPIED = ("head", "turn", "locate", "hash")
_FIELDS = [field for field in dataclasses.fields(Event) if field.name not in _NOT_COPIED]
_NAMES, _DEFAULTS = [field.name for field in _FIELDS], [field.default for field in _FIELDS]
_values_of = operator.attrgetter(*_NAMES)


class RecordWriter:
    """Turns events into records. It remembers what it has written, and refers to that."""

    def __init__(self) -> None:
        self._turns: dict[Turn | None, int | None] = {None: None}
        self._heads: dict[int, tuple[Json, int]] = {}
        self._prompt: Json = {}
        self._draws: Json = {}
        self._inputs: Any = None
        self._reads: int | None = None

    def start(self, start: Json, redacted: Callable[[Any], Any]) -> Iterator[Json]:
        """What is new of the run's `inputs` and `starting_state`."""
        if start.get("inputs") is not self._inputs:
            self._inputs = start.get("inputs")
            yield {"inputs": redacted(self._inputs)}
        reads = start.get("starting_state")
        if reads is not None and len(reads) != self._reads:
            yield {"starting_state": redacted(reads[self._reads :])}
            self._reads = len(reads)

    def event(self, event: Event, origin: Event | None) -> Iterator[Json]:
        for turn in Turn.unseen(event.turn, self._turns):
            self._turns[turn] = len(self._turns)
            yield self._turn(turn)
        if id(event.head) not in self._heads:
            self._heads[id(event.head)] = (event.head, len(self._heads))
            yield {"head": event.head}
        values = zip(_NAMES, _values_of(event), _DEFAULTS, strict=True)
        yield {
            "event": {name: value for name, value, default in values if value != default},
            "request": [self._heads[id(event.head)][1], self._turns[event.turn]],
            "played": origin and origin.seq,
        }

    def _turn(self, turn: Turn) -> Json:
        record: Json = {"message": turn.message, "before": self._turns[turn.before]}
        if growth.length_of(turn.message) > _LONG_PROMPT:
            if self._prompt and (added := _added(turn.message, self._prompt)) is not None:
                record |= {"message": {**growth.added_part(turn.message), "content": added}, "grows": True}
            self._prompt = turn.message
        return record

    def draws(self, draws: Json, utc_offset: str | None) -> Iterator[Json]:
        for kind, sites in draws.items():
            for site, values in sites.items():
                written = self._draws.get(kind, {}).get(site, [])
                if values != written:
                    pairs = zip(values, written, strict=False)
                    kept = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
                    yield {"draws": [kind, site, kept, values[kept:]], "utc_offset": utc_offset}
        self._draws = draws


def _added(message: Json, prompt: Json) -> str | None:
    """What a message adds to an earlier prompt, if it starts with that, as a scratchpad does."""
    if (grew := growth.growth_of(message)) and grew.earlier is prompt:
        return grew.added
    text, start = message["content"], prompt["content"]
    return text[len(start) :] if text.startswith(start) else None


class RecordReader:
    """Builds a run again from its records, in their order."""

    def __init__(self) -> None:
        self.header: Json = {}
        self.events: dict[int, Event] = {}
        self.played: set[int] = set()
        """The events of the old cassette that the run was served."""
        self.forked_after: int | None = None
        self.draws: Json = {}
        self.utc_offset: str | None = None
        self.start: Json = {}
        self._turns: list[Any] = [None]
        self._heads: list[Json] = []
        self._prompt: Json = {}

    def read(self, record: Json) -> None:
        if "journal" in record:
            if record["journal"] != VERSION:
                raise ValueError("a newer AgentTape wrote it")
            self.header = record
        elif "inputs" in record:
            self.start["inputs"] = record["inputs"]
        elif "starting_state" in record:
            self.start.setdefault("starting_state", []).extend(record["starting_state"])
        elif "message" in record:
            self._turn(record)
        elif "head" in record:
            self._heads.append(record["head"])
        elif "draws" in record:
            kind, site, kept, values = record["draws"]
            self.draws.setdefault(kind, {}).setdefault(site, [])[kept:] = values
            self.utc_offset = record["utc_offset"]
        else:
            self._event(record)

    def _turn(self, record: Json) -> None:
        message = record["message"]
        if record.get("grows"):
            message = growth.grown(message, self._prompt, message["content"])
            if not (growth.can_grow(self._prompt) and growth.can_grow(message)):
                message = dict(message)
        if growth.length_of(message) > _LONG_PROMPT:
            self._prompt = message
        self._turns.append(Turn(self._turns[record["before"] or 0], message))

    def _event(self, record: Json) -> None:
        fields, (head, turn) = record["event"], record["request"]
        for field in _FIELDS:
            if field.name in fields and isinstance(field.default, tuple):
                fields[field.name] = tuple(fields[field.name])
        for name in fields.keys() & {"response", "error"}:
            fields[name] = Fields(fields[name])
        self.events[fields["seq"]] = Event(head=self._heads[head], turn=self._turns[turn or 0], **fields)
        if record["played"] is not None:
            self.played.add(record["played"])
            if "parent" not in fields and record["played"] in self.header.get("before_fork", ()):
                self.forked_after = max(self.forked_after or 0, fields["seq"])
