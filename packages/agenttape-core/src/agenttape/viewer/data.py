"""What the page's script reads. Each text stands once, however many requests hold it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from agenttape.cassette.event import Event, Json, Turn
from agenttape.cassette.growth import growth_of, unseen
from agenttape.cassette.run import Cassette
from agenttape.drift import Diff
from agenttape.viewer.changes import diff_data
from agenttape.viewer.marks import MEANINGS
from agenttape.viewer.parts import Part, message_parts, setting_parts
from agenttape.viewer.transcript import Entry, in_and_out, input_parts, state_parts, transcript


def page_data(cassettes: list[Cassette], diff: Diff | None) -> Json:
    tables = _Tables()
    names = _names([cassette.path or Path("cassette") for cassette in cassettes])
    runs = [_run(cassette, name, tables) for cassette, name in zip(cassettes, names, strict=True)]
    data: Json = {"runs": runs, "meanings": MEANINGS, **tables.to_data()}
    if diff is not None:
        data["diff"] = diff_data(diff)
    return data


def _names(paths: list[Path]) -> list[str]:
    """Returns the files' names, with as many of their folders as it takes to tell them apart."""
    for length in range(1, max(len(path.parts) for path in paths) + 1):
        names = [Path(*path.parts[-length:]).as_posix() for path in paths]
        if len(set(names)) == len(set(paths)):
            break
    return names


def _run(cassette: Cassette, name: str, tables: _Tables) -> Json:
    usage = cassette.usage
    return {
        "name": name,
        "recordedAt": cassette.recorded_at,
        "note": cassette.note,
        "usage": in_and_out(usage),
        "inputs": tables.parts(input_parts(cassette)),
        "startingState": tables.parts(state_parts(cassette)),
        "calls": [_call(entry, tables) for entry in transcript(cassette)],
    }


def _call(entry: Entry, tables: _Tables) -> Json:
    event, span = entry.event, entry.span
    call = {
        "seq": event.seq,
        "kind": event.kind,
        "name": event.name,
        "depth": entry.depth,
        "start": round(span.start_ms, 1),
        "duration": event.duration_ms,
        "bar": [round(place, 1) for place in span.bar],
        "group": [span.group[0].event.seq, span.group[-1].event.seq] if span.is_parallel else None,
        "usage": in_and_out(entry.usage) or None,
        "tokens": entry.usage.tokens_with_cache or None,
        "marks": entry.marks,
        "parts": tables.parts(entry.parts),
        "turn": tables.turn(event.turn),
        "settings": tables.settings(event),
    }
    return {key: value for key, value in call.items() if value is not None}


class _Tables:
    """Numbers the parts, messages, turns and settings of the runs, so that calls can refer to them."""

    def __init__(self) -> None:
        self._parts: dict[Part, int] = {}
        self._settings: dict[tuple[int, ...], int] = {}
        self._turns: list[Json] = []
        self._turn_numbers: dict[Turn | None, int | None] = {None: None}
        self._messages: list[Json] = []
        self._message_numbers: dict[int, int] = {}
        self._heads: dict[int, int] = {}

    def to_data(self) -> dict[str, list[Any]]:
        return {
            "parts": [list(each) for each in self._parts],
            "settings": list(self._settings),
            "messages": self._messages,
            "turns": self._turns,
        }

    def parts(self, parts: list[Part]) -> list[int]:
        return [self._parts.setdefault(each, len(self._parts)) for each in parts]

    def turn(self, last: Turn | None) -> int | None:
        """Returns the number of a request's last message. Each turn names the one before it."""
        for turn in Turn.unseen(last, self._turn_numbers):
            before, message = self._turn_numbers[turn.before], self._message(turn.message)
            self._turn_numbers[turn] = len(self._turns)
            self._turns.append({"before": before, "length": turn.length, "message": message})
        return self._turn_numbers[last]

    def _message(self, message: Json) -> int:
        """Returns a message's number. One that extends an earlier prompt names it, and holds only what it adds."""
        for each in unseen(message, self._message_numbers):
            entry: Json = {"parts": self.parts(message_parts(each))}
            if growth := growth_of(each):
                entry["extends"] = self._message_numbers[id(growth.earlier)]
            self._message_numbers[id(each)] = len(self._messages)
            self._messages.append(entry)
        return self._message_numbers[id(message)]

    def settings(self, event: Event) -> int | None:
        """Returns the number of a model call's parameters and tools, if it has any."""
        if event.kind != "llm" or not any(event.head.values()):
            return None
        if id(event.head) not in self._heads:
            parts = tuple(self.parts(setting_parts(event.head)))
            self._heads[id(event.head)] = self._settings.setdefault(parts, len(self._settings))
        return self._heads[id(event.head)]
