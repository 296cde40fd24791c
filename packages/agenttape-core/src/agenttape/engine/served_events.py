"""Making the events that a run was served stand in its file as they stood in the cassette.

A partial replay, a fork or `extend` numbers its calls anew, races them anew, and gets new ids from a live model.
None of that is a change, so it is undone before the run is written.
"""

from __future__ import annotations

import dataclasses
import itertools
import re
from collections import defaultdict, deque
from collections.abc import Mapping
from typing import Any

from agenttape.cassette.event import Event, Fields, Json, Turn
from agenttape.cassette.run import Cassette
from agenttape.cassette.text import canonical

_WORD = re.compile(r"[\w-]+")
_KEPT_BY_PROVIDER = ('"previous_response_id"', '"conversation"')


def as_recorded(events: list[Event], recorded: Cassette) -> tuple[list[Event], dict[int, int]]:
    """The events to write, and for the `seq` of each, the one that it gets in the file."""
    # An event that was served or carried over shares its origin's way of finding its line.
    unclaimed = {event.locate: event for event in recorded.events}
    origins: dict[int, Event] = {}
    for event in sorted(events, key=lambda event: event.borrowed):
        if origin := unclaimed.pop(event.locate, None):
            origins[event.seq] = origin
    rank = {event: at for at, event in enumerate(recorded.events)}
    ordered: list[Event] = []
    for is_served, group in itertools.groupby(events, lambda event: event.seq in origins):
        alike = list(group)
        ordered += _in_recorded_order(alike, origins, rank) if is_served else alike
    last = max((event.seq for event in recorded.events), default=0)
    return _with_recorded_ids(ordered, origins), _labels(ordered, origins, list(unclaimed.values()), last)


def _labels(
    events: list[Event], origins: Mapping[int, Event], unplayed: list[Event], last: int
) -> dict[int, int]:
    """A live call takes the number of the call that it replaces, so that references to it stay as they are."""
    free: dict[str, deque[int]] = defaultdict(deque)
    for event in unplayed:
        free[event.kind].append(event.seq)
    fresh, labels = itertools.count(last + 1), {}
    for event in events:
        if event.seq in origins:
            labels[event.seq] = origins[event.seq].seq
        else:
            labels[event.seq] = free[event.kind].popleft() if free[event.kind] else next(fresh)
    return labels


def _in_recorded_order(
    served: list[Event], origins: Mapping[int, Event], rank: Mapping[Event, int]
) -> list[Event]:
    """Served events that follow each other, in the order and the overlap in which they were recorded."""
    ordered = sorted(served, key=lambda event: rank[origins[event.seq]])
    place = {event.seq: at for at, event in enumerate(ordered)}
    if any(
        place.get(seq or 0, -1) > place[event.seq] for event in served for seq in (event.parent, *event.after)
    ):
        return served  # The program has changed their order itself.
    now = [event.schedule.get("order", []) for event in ordered]
    then = [origins[event.seq].schedule.get("order", []) for event in ordered]
    if not any(then) and all(event.parent is None for event in ordered):
        ticks = itertools.count()
        then = [list(itertools.islice(ticks, len(order))) for order in now]
    used = sorted(itertools.chain(*now))
    has_live_call_between = bool(used) and used[-1] - used[0] >= len(used)
    if has_live_call_between or list(map(len, now)) != list(map(len, then)):
        return served
    moved = dict(zip(sorted(itertools.chain(*then)), used, strict=True))
    return [
        dataclasses.replace(event, schedule={**event.schedule, "order": [moved[tick] for tick in order]})
        for event, order in zip(ordered, then, strict=True)
    ]


def _with_recorded_ids(events: list[Event], origins: Mapping[int, Event]) -> list[Event]:
    """Gives a live model's tool call the id that its served tool was recorded with."""
    unanswered: dict[tuple[str, str], deque[str | None]] = defaultdict(deque)
    used = {call.get("id") for event in events for call in event.outcome.get("tool_calls") or ()}
    ids: dict[str, str] = {}
    for event in events:
        for call in event.outcome.get("tool_calls") or ():
            unanswered[call["name"], canonical(call.get("arguments", {}))].append(call.get("id"))
        if event.kind != "tool":
            continue
        # A plain function does not know which call it answers.
        alike = unanswered[event.name, canonical(event.head.get("arguments", {}))]
        new = event.head.get("answers") or (alike[0] if alike else None)
        if new in alike:
            alike.remove(new)
        old = origins[event.seq].head.get("answers") if event.seq in origins else None
        if old and new and old not in used and new in used and new not in ids:
            ids[new] = old
            used.add(old)
    renaming = _Renaming(ids)
    renamed = list(map(renaming.event, events)) if ids else events
    return renamed if renaming.is_whole else events


def repeats_provider_ids(event: Event) -> bool:
    """Whether a request is compared by something that the provider makes up anew for each reply."""
    replies = [
        turn.message for turn in Turn.unseen(event.turn, ()) if turn.message.get("role") == "assistant"
    ]
    calls = [call for reply in replies for call in reply.get("tool_calls") or () if isinstance(call, dict)]
    return _is_kept_by_provider(event) or any(
        part.get("native") or part.get("echoed") for part in (*replies, *calls)
    )


def _is_kept_by_provider(event: Event) -> bool:
    return event.kind == "llm" and any(key in canonical(event.head) for key in _KEPT_BY_PROVIDER)


class _Renaming:
    """Copies events with some ids exchanged, and notices where an id would be left behind."""

    def __init__(self, ids: Mapping[str, str]) -> None:
        self._ids = ids
        self._turns: dict[Turn | None, Turn | None] = {None: None}
        self._heads: dict[int, Json] = {}
        self.is_whole = True

    def event(self, event: Event) -> Event:
        for turn in Turn.unseen(event.turn, self._turns):
            self._turns[turn] = Turn(self._turns[turn.before], self._message(turn.message))
        if id(event.head) not in self._heads:
            self._heads[id(event.head)] = self._value(event.head)
            if _is_kept_by_provider(event):
                self.is_whole = False
        has_response = event.response is not None and event.kind != "embedding"
        return dataclasses.replace(
            event,
            head=self._heads[id(event.head)],
            turn=self._turns[event.turn],
            response=Fields(self._value(event.outcome)) if has_response else event.response,
            error=event.error and Fields(self._value(event.error)),
            context=self._value(event.context),
            plumbing=tuple(self._ids.get(each, each) for each in event.plumbing),
        )

    def _message(self, message: Json) -> Json:
        if message.get("echoed"):  # A digest may cover an id.
            self.is_whole = False
        renamed: Json = self._value(message)
        return renamed

    def _value(self, value: object) -> Any:
        if isinstance(value, dict):
            return {self._text(key): self._value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._value(item) for item in value]
        return self._text(value) if isinstance(value, str) else value

    def _text(self, text: str) -> str:
        if text in self._ids:
            return self._ids[text]
        if not self._ids.keys().isdisjoint(_WORD.findall(text)):
            self.is_whole = False
        return text
