"""What the page's script reads. Each message stands once, however many requests hold it."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from agenttape.cassette.event import Event, Json, Turn
from agenttape.cassette.run import Cassette
from agenttape.drift import Change, Diff
from agenttape.drift.words import marked, shortened
from agenttape.matching.differences import MISSING
from agenttape.viewer.transcript import Entry, Part, message_parts, part, transcript


def page_data(cassettes: list[Cassette], diff: Diff | None) -> Json:
    runs = [transcript(cassette.events) for cassette in cassettes]
    data: Json = {
        "runs": [_run(cassette, entries) for cassette, entries in zip(cassettes, runs, strict=True)]
    }
    paths = [cassette.path for cassette in cassettes if cassette.path]
    if len(paths) == 2 and paths[0].name == paths[1].name:
        for run, path in zip(data["runs"], paths, strict=True):
            run["name"] = f"{path.parent.name}/{path.name}"
    if diff is not None:
        data["diff"] = _diff(diff, runs)
    return data


def _run(cassette: Cassette, entries: list[Entry]) -> Json:
    tables = _Tables()
    return {
        "name": cassette.path.name if cassette.path else "cassette",
        "recordedAt": cassette.recorded_at,
        "note": cassette.note,
        "calls": [_call(entry, tables) for entry in entries],
        "turns": tables.turns,
        "texts": tables.texts,
    }


def _call(entry: Entry, tables: _Tables) -> Json:
    event = entry.event
    return {
        "seq": event.seq,
        "kind": event.kind,
        "name": event.name,
        "depth": entry.depth,
        "start": entry.start_ms,
        "duration": event.duration_ms,
        "tokens": entry.tokens,
        "failed": entry.failed,
        "sent": _plain(entry.sent),
        "received": _plain(entry.received),
        "turn": tables.turn(event.turn),
        "settings": tables.settings(event),
    }


def _plain(parts: list[Part]) -> list[list[Any]]:
    return [list(each) for each in parts]


class _Tables:
    """`texts` holds lists of parts; `turns` holds `[the turn before, its text]`."""

    def __init__(self) -> None:
        self.texts: list[list[list[Any]]] = []
        self.turns: list[tuple[int | None, int]] = []
        self._turns: dict[Turn | None, int | None] = {None: None}
        self._messages: dict[int, int] = {}
        self._texts: dict[tuple[Part, ...], int] = {}

    def _text(self, parts: list[Part]) -> int:
        number = self._texts.setdefault(tuple(parts), len(self.texts))
        if number == len(self.texts):
            self.texts.append(_plain(parts))
        return number

    def turn(self, last: Turn | None) -> int | None:
        fresh, turn = [], last
        while turn and turn not in self._turns:
            fresh.append(turn)
            turn = turn.before
        for turn in reversed(fresh):
            if id(turn.message) not in self._messages:
                self._messages[id(turn.message)] = self._text(message_parts(turn.message))
            self._turns[turn] = len(self.turns)
            self.turns.append((self._turns[turn.before], self._messages[id(turn.message)]))
        return self._turns[last]

    def settings(self, event: Event) -> int | None:
        if event.kind != "llm" or not any(event.head.values()):
            return None
        if id(event.head) not in self._messages:
            parts = [part(key, value) for key, value in event.head.items() if value]
            self._messages[id(event.head)] = self._text(parts)
        return self._messages[id(event.head)]


def _diff(diff: Diff, runs: list[list[Entry]]) -> Json:
    old, new = ({entry.event.seq: index for index, entry in enumerate(entries)} for entries in runs)
    changes = defaultdict(list)
    for change in diff:
        changes[change.old_event, change.new_event].append(_change(change))
    rows = [
        {"old": left and old[left.seq], "new": right and new[right.seq], "changes": changes[left, right]}
        for left, right in diff.steps
    ]
    return {"summary": diff.summary.replace("->", "\N{RIGHTWARDS ARROW}"), "rows": rows}


def _value(value: Any) -> str:
    """Text stands in quotes, so that 1 and "1" look different."""
    shown = part("", value)
    return shown.text if shown.is_data else f'"{shown.text}"'


def _change(change: Change) -> Json:
    if change.by_words:
        pieces = shortened(marked(change.old, change.new), context=400, width=20_000, most=2_000)
    else:
        pieces = [] if change.old is MISSING else [("removed", _value(change.old))]
        pieces += [] if change.new is MISSING else [("added", _value(change.new))]
    return {
        "severity": change.severity,
        "headline": change.headline,
        "pieces": [list(each) for each in pieces],
    }
