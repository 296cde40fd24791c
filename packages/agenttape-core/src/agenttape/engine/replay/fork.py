"""A fork: the cassette is served up to one event, and from there on the model is live."""

from __future__ import annotations

import dataclasses
from typing import Any

from agenttape.cassette.event import Event, Turn
from agenttape.cassette.run import Cassette
from agenttape.cassette.text import canonical
from agenttape.config.options import Options
from agenttape.engine.answers import Answer, PendingCall
from agenttape.engine.replay.player import Player
from agenttape.errors import TapeError, UsageError, shown
from agenttape.matching.keys import Reducer
from agenttape.matching.nearest import closeness
from agenttape.redaction import Redactor

__tracebackhide__ = True

_INSTRUCTIONS = ("system", "developer")


def before_fork(cassette: Cassette, seq: int) -> list[Event]:
    """The events up to and including this one, in file order, with their children."""
    top = [event.seq for event in cassette.events if event.parent is None]
    if seq not in top:
        parent = next((event.parent for event in cassette.events if event.seq == seq), None)
        why = "it has no event with that seq" if parent is None else f"that event is inside event {parent}"
        raise UsageError(f"{shown(cassette.path or '')} cannot be forked at {seq}: {why}")
    served = set(top[: top.index(seq) + 1])
    for event in cassette.events:
        if event.parent in served:
            served.add(event.seq)
    return [event for event in cassette.events if event.seq in served]


class ForkPlayer(Player):
    """Serves the start of a cassette even under a changed configuration, and then only what is not a model's."""

    def __init__(self, cassette: Cassette, options: Options, reducer: Reducer, redactor: Redactor) -> None:
        super().__init__(cassette, options, reducer, redactor)
        assert options.fork is not None
        self._start = {event.seq: event for event in before_fork(cassette, options.fork)}
        self._without_instructions: dict[Turn | None, Turn | None] = {None: None}
        self._by_conversation: dict[Any, list[Event]] = {}
        for event in cassette.events:
            if event.kind == "llm":
                self._by_conversation.setdefault(self._conversation(event), []).append(event)
        self._has_forked = False

    def answer(self, pending: PendingCall, *, peek: bool = False) -> Answer | None:
        if answer := self._instead_of_rerun(pending, peek):
            return answer
        event = pending.event
        due = self._lookup(pending, peek=True)
        if event.kind == "llm":
            if due and due.origin and due.origin.seq in self._start:
                return self._lookup(pending, peek)
            return self._borrowed_or_live(pending, peek)
        if due:
            return self._lookup(pending, peek)
        if event.rerun or (self._options.live.picks(event.kind, event.name) and self._is_past_fork()):
            return None
        return self._nearest_or_miss(pending, peek)

    def _borrowed_or_live(self, pending: PendingCall, peek: bool) -> Answer | None:
        recorded = self._counterpart(pending.event)
        if recorded and recorded.seq in self._start:
            if not peek:
                self.playlist.play(recorded)
            return self._borrowed(recorded)
        if peek:
            return None
        # A parallel agent may get past the fork while another still has steps before it.
        if recorded and self._follows_only_played(recorded):
            self.playlist.play(recorded)
        elif not self._is_past_fork():
            raise self._misses().missing(pending)
        self._has_forked = True
        return None

    def _counterpart(self, now: Event) -> Event | None:
        """The recorded call that this one stands for.

        Agents that work side by side, such as a guardrail and the agent that it guards, may be given the same
        conversation. Then it is the one whose turn has come, and whose configuration is closest.
        """
        alike = self._by_conversation.get(self._conversation(now), [])
        unplayed = [event for event in alike if event.seq not in self.playlist.played]
        ready = [event for event in unplayed if self._follows_only_played(event)] or unplayed
        if len(ready) < 2:
            return next(iter(ready), None)
        wanted, task = _configuration(now), now.schedule.get("task")
        texts = {event: _configuration(event) for event in ready}
        scores = {text: closeness(text, wanted) for text in set(texts.values())}
        return max(ready, key=lambda event: (scores[texts[event]], event.schedule.get("task") == task))

    def _follows_only_played(self, event: Event) -> bool:
        return not any(earlier.seq in self._start for earlier in self.playlist.awaited(event))

    def _is_past_fork(self) -> bool:
        self._has_forked = self._has_forked or not self.unplayed()
        return self._has_forked

    def _conversation(self, event: Event) -> Any:
        """What is compared of a model call, without its model, settings, tools and system prompt."""
        turns = self._without_instructions
        for turn in Turn.unseen(event.turn, turns):
            before = turns[turn.before]
            turns[turn] = before if turn.message.get("role") in _INSTRUCTIONS else Turn(before, turn.message)
        return self._reducer.reduce(dataclasses.replace(event, name="", head={}, turn=turns[event.turn])).key

    def unplayed(self) -> list[Event]:
        return [
            event for event in super().unplayed() if event.seq in self._start and event.kind != "embedding"
        ]

    def verdict(self) -> TapeError | None:
        unplayed = [] if self._skippable else self.unplayed()
        return self._misses().unplayed(unplayed) if unplayed else None


def _configuration(event: Event) -> str:
    """A model call's system prompt, model, settings and tools, as text."""
    messages = (turn.message for turn in Turn.unseen(event.turn, {None: None}))
    prompts = [message.get("content") for message in messages if message.get("role") in _INSTRUCTIONS]
    return canonical([prompts, event.name, event.head])
