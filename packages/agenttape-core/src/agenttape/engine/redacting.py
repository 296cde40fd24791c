"""Redacting events once more on their way out: a secret may be known only since a later call, or be typed in."""

from __future__ import annotations

import dataclasses
import itertools

from agenttape.cassette import growth
from agenttape.cassette.event import Event, Fields, Json, Turn
from agenttape.engine.scratchpads import redacted_again
from agenttape.redaction import Redactor


class EventRedactor:
    """Makes redacted copies of events. What they share, such as a conversation, is worked on once."""

    def __init__(self, redactor: Redactor, *, by_additions: bool = True) -> None:
        """With `by_additions`, a prompt that extends another is searched only where it is new."""
        self._redactor, self._by_additions = redactor, by_additions
        self._turns: dict[Turn | None, Turn | None] = {None: None}
        self._heads: dict[int, tuple[Json, Json]] = {}
        self._prompts: dict[int, tuple[Json, Json]] = {}

    def _message(self, message: Json) -> Json:
        if not (self._by_additions and growth.can_grow(message)):
            clean: Json = self._redactor.value(message)
            return clean
        for each in growth.unseen(message, self._prompts):
            grew = growth.growth_of(each)
            added = grew and redacted_again(self._redactor, each, self._prompts[id(grew.earlier)][1])
            self._prompts[id(each)] = each, added or self._redactor.value(each)
        return self._prompts[id(message)][1]

    def event(self, event: Event) -> Event:
        redactor, turns = self._redactor, self._turns
        for turn in Turn.unseen(event.turn, turns):
            turns[turn] = Turn(turns[turn.before], self._message(turn.message))
        if id(event.head) not in self._heads:
            self._heads[id(event.head)] = (event.head, redactor.value(event.head))
        response, error = (
            None if each is None else Fields(redactor.value(each)) for each in (event.response, event.error)
        )
        return dataclasses.replace(
            event,
            name=redactor.name(event.name),
            head=self._heads[id(event.head)][1],
            turn=turns[event.turn],
            response=response,
            error=error,
            context=self._context(event.context) if event.context else event.context,
        )

    def _context(self, context: list[Json]) -> list[Json]:
        """Effects come first, and are read as a stream: a body may write a secret piece by piece."""
        effects = list(itertools.takewhile(lambda entry: "effect" in entry, context))
        redacted = self._redactor.value
        return [*redacted({"items": effects})["items"], *redacted(context[len(effects) :])]


def redacted_events(events: list[Event], redactor: Redactor) -> list[Event]:
    """Redacted copies of a whole run's events."""
    clean = list(map(EventRedactor(redactor).event, events))
    # What gives a secret away may stand far above it, so the last form of each scratchpad is searched whole.
    messages = [event.turn.message for event in clean if event.turn]
    extended = {id(grew.earlier) for message in messages if (grew := growth.growth_of(message))}
    last_forms = (each["content"] for each in messages if growth.growth_of(each) and id(each) not in extended)
    if any(redactor.text(text) != text for text in last_forms):
        return list(map(EventRedactor(redactor, by_additions=False).event, events))
    return clean


def redacted_draws(draws: Json, redactor: Redactor) -> Json:
    # Site by site: a function's name, such as `refresh_token`, is no field's.
    return {
        kind: {site: redactor.value(values) for site, values in sites.items()}
        for kind, sites in draws.items()
    }
