"""Redacting events once more on their way out: a secret may be known only since a later call, or be typed in."""

from __future__ import annotations

import dataclasses

from agenttape.cassette.event import Event, Fields, Json, Turn
from agenttape.redaction import Redactor


class EventRedactor:
    """Makes redacted copies of events. What they share, such as a conversation, is worked on once."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._turns: dict[Turn | None, Turn | None] = {None: None}
        self._heads: dict[int, tuple[Json, Json]] = {}

    def event(self, event: Event) -> Event:
        redactor, turns = self._redactor, self._turns
        for turn in Turn.unseen(event.turn, turns):
            turns[turn] = Turn(turns[turn.before], redactor.value(turn.message))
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
            context=redactor.value(event.context),
        )


def redacted_draws(draws: Json, redactor: Redactor) -> Json:
    # Site by site: a function's name, such as `refresh_token`, is no field's.
    return {
        kind: {site: redactor.value(values) for site, values in sites.items()}
        for kind, sites in draws.items()
    }
