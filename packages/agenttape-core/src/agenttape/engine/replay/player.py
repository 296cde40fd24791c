"""A recording as a source of answers."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from agenttape.cassette.event import Event
from agenttape.cassette.resolve import Rereader
from agenttape.cassette.run import Cassette
from agenttape.cassette.values import encode, unkeepable
from agenttape.config.options import Options
from agenttape.config.selectors import Selectors
from agenttape.engine.answers import Answer, PendingCall, Source
from agenttape.engine.replay.embeddings import Embeddings
from agenttape.engine.replay.misses import Misses
from agenttape.engine.replay.playlist import Playlist
from agenttape.engine.replay.secrets import SecretMatcher
from agenttape.engine.served_events import repeats_provider_ids
from agenttape.errors import TapeError
from agenttape.matching import functions
from agenttape.matching.echo import Echoes
from agenttape.matching.keys import Reduced, Reducer
from agenttape.matching.nearest import nearest
from agenttape.redaction import Redactor

__tracebackhide__ = True

_REFRESHED_AT_ONCE = 4


class _OutOfOrder(NamedTuple):
    """The first call that came before its turn."""

    pending: PendingCall
    event: Event
    awaited: list[Event]
    error: TapeError


class Player(Source):
    """Finds the recorded event for each call, holds calls to their recorded order, and fails on a miss."""

    def __init__(self, cassette: Cassette, options: Options, reducer: Reducer, redactor: Redactor) -> None:
        self._cassette, self._options, self._reducer, self._redactor = cassette, options, reducer, redactor
        self._extending = options.mode == "extend"
        self._partial = options.partial
        self._ordered = options.match.order == "strict" and not self._partial
        self._nearest = Selectors(options.match.nearest)
        self._has_borrowed = any(event.borrowed for event in cassette.events)
        self._skippable = options.match.unplayed == "allow"
        self.playlist = Playlist(cassette.events, reducer)
        self.embeddings = Embeddings(cassette.events, reducer)
        self._echoes, self._has_rules = Echoes(), bool(reducer.rules)
        self._secrets = SecretMatcher(cassette.events, reducer, redactor, shared=self._skippable)
        self._reran: set[int] = set()
        self._retriable: list[Event] = []
        # Events that the run went past, and the one that it played instead.
        self._passed: dict[int, Event] = {}
        # For a live call's seq, the recorded event that it stands for.
        self._stand_ins: dict[int, Event] = {}
        self._rereader: Rereader | None = None
        self._early: _OutOfOrder | None = None
        self._went_live = False

    def answer(self, pending: PendingCall, *, peek: bool = False) -> Answer | None:
        event = pending.event
        if event.rerun and (answer := self._instead_of_rerun(pending, peek)):
            return answer
        named = event.rerun or self._options.live.picks(event.kind, event.name)
        if named and self._partial:
            if not peek:
                self._stand_in_for(pending)
            return None
        if answer := self._lookup(pending, peek):
            return answer
        if not peek and self._extending and (named or event.kind != "tool"):
            self._went_live = True
            return None
        return self._nearest_or_miss(pending, peek)

    def _instead_of_rerun(self, pending: PendingCall, peek: bool) -> Answer | None:
        """A borrowed result is served whole, since the cassette holds none of the calls that its body would make."""
        event = pending.event
        may_borrow = self._partial and self._nearest.picks(event.kind, event.name)
        if not (may_borrow or self._has_borrowed):
            return None
        due = self._lookup(pending, peek=True)
        if due is None:
            answer = self._nearest_answer(event)
        else:
            answer = self._recorded(pending, peek) if due.origin and due.origin.borrowed else None
        if answer and not peek:
            event.rerun = False
        return answer

    def _lookup(self, pending: PendingCall, peek: bool) -> Answer | None:
        """The recorded answer to this very request."""
        if pending.heartbeat and (beat := self._beat(pending, peek)):
            return beat
        lookup = self._embedded if pending.event.kind == "embedding" else self._recorded
        answer = lookup(pending, peek)
        if answer and answer.origin and pending.event.rerun and not peek:
            self._reran.add(answer.origin.seq)
        return answer

    def _nearest_or_miss(self, pending: PendingCall, peek: bool) -> Answer | None:
        if (answer := self._nearest_answer(pending.event)) or peek:
            return answer
        raise self._misses().missing(pending)

    def _nearest_answer(self, now: Event) -> Answer | None:
        may_borrow = self._partial and self._nearest.picks(now.kind, now.name)
        if may_borrow and (found := nearest(now, self.playlist.events.values(), self.playlist.played)):
            return self._borrowed(found)  # It stays unplayed, for the call that it was recorded for.
        return None

    @staticmethod
    def _borrowed(event: Event) -> Answer:
        return Answer(
            event.response,
            event.error,
            event.abandoned,
            event.context,
            event.duration_ms,
            event,
            borrowed=True,
        )

    def is_early(self, pending: PendingCall) -> bool:
        due = self.answer(pending, peek=True) if self._ordered and pending.event.kind != "embedding" else None
        return bool(due and due.origin and self.playlist.awaited(due.origin, pending.previous))

    def _beat(self, pending: PendingCall, peek: bool) -> Answer | None:
        """A heartbeat gets its recorded answers in turn, and then the last one again."""
        recorded = self.playlist.reduced
        beats = [
            event
            for event in self.playlist.equal(pending.reduced.key)
            if event.optional and self._secrets.agree(event, recorded[event.seq], pending.reduced)
        ]
        if not beats:
            return None
        # The end of the recording may have cut the last beat short.
        beats = [event for event in beats if event.abandoned != "cancelled"] or beats
        found = next((event for event in beats if event.seq not in self.playlist.played), beats[-1])
        if not peek:
            self.playlist.play(found)
        return Answer(found.response, found.error, found.abandoned, found.context, origin=found)

    def _embedded(self, pending: PendingCall, peek: bool) -> Answer | None:
        answer = self.embeddings.answer(pending.event, peek)
        return answer or self.embeddings.answer(self._secrets.as_embedded(pending), peek)

    def _recorded(self, pending: PendingCall, peek: bool) -> Answer | None:
        if self._rereader and pending.event.turn:
            found = self._find_afresh(pending, self._rereader)
        else:
            found = self._find(pending, pending.reduced)
        if found is None and self._echoes:
            found = self._find(pending, self._reducer.reduce(self._echoes.to_recorded(pending.event)))
        if found is None:
            alike = self._secrets.alike(pending, self.playlist)
            found = self._first_ready(pending, self._accepted(alike, pending.reduced))
        found = found or self._find_with_defaults(pending)
        if found is None:
            again = (each for each in self._retriable if each in self.playlist.equal(pending.reduced.key))
            found = next(self._accepted(again, pending.reduced), None)
            if found is None:
                return None
            if not peek:
                self._retriable.remove(found)
        elif not peek:
            self._keep_order(pending, found)
            self.playlist.play(found)
            self._secrets.played(found, pending, self.playlist)
            if self._has_rules:
                self._learn_echoes(self.playlist.reduced[found.seq], pending.reduced)
        outcome: list[Any] = [found.response, found.error, found.context]
        response, error, context = self._echoes.to_now(outcome) if self._has_rules else outcome
        return Answer(response, error, found.abandoned, context, found.duration_ms, origin=found)

    def _find(self, pending: PendingCall, reduced: Reduced) -> Event | None:
        equal = self.playlist.equal(reduced.key)
        # Most requests have one event, and nothing is left to compare or to choose.
        if len(equal) == 1 and not (reduced.loose or self._reducer.rules.has_functions):
            return None if equal[0].seq in self.playlist.played else equal[0]
        waiting = self.playlist.waiting(reduced.key, pending.event, pending.previous)
        if pending.event.kind == "http" and not pending.event.optional:
            waiting = _required_first(waiting)
        recorded = self.playlist.reduced
        alike = (event for event in waiting if self._secrets.agree(event, recorded[event.seq], reduced))
        return self._first_ready(pending, self._accepted(alike, reduced))

    def _accepted(
        self, events: Iterable[Event], now: Reduced, reduce: Callable[[Event], Reduced] | None = None
    ) -> Iterator[Event]:
        """The events that the function rules accept. Those with equal values come first."""
        if not self._reducer.rules.has_functions:
            yield from events
            return
        view, unequal = now.view(), {}
        for event in events:
            recorded = reduce(event) if reduce else self.playlist.reduced[event.seq]
            pairs = [pair for pair in functions.pairs(recorded.view(), view) if not pair.is_equal]
            if pairs:
                unequal[event.seq] = event, pairs
            else:
                yield event
        for event, pairs in unequal.values():
            if all(pair.is_accepted for pair in pairs):
                yield event

    def _find_with_defaults(self, pending: PendingCall) -> Event | None:
        now, defaults = pending.event, pending.call.defaults
        if not defaults:
            return None
        filler = {name: encode(value) for name, value in defaults.items() if not unkeepable(value)}

        def filled(event: Event) -> Reduced:
            arguments = event.head.get("arguments")
            arguments = filler | arguments if isinstance(arguments, dict) else arguments
            return self._reducer.reduce(
                dataclasses.replace(event, head={**event.head, "arguments": arguments})
            )

        def matches(event: Event) -> bool:
            recorded = filled(event)
            return recorded.key == wanted.key and self._secrets.agree(event, recorded, wanted)

        wanted = filled(now)
        alike = self.playlist.unplayed(lambda event: event.name == now.name and event.head != now.head)
        return self._first_ready(pending, self._accepted(filter(matches, alike), wanted, filled))

    def _first_ready(self, pending: PendingCall, events: Iterable[Event]) -> Event | None:
        """The first event whose turn has come; failing that the first, so that the order can be reported."""
        first = None
        for event in events:
            if not (
                self._ordered
                and (event.seq in self._passed or not self.playlist.is_due(event, pending.previous))
            ):
                return event
            if first is None or (first.seq in self._passed and event.seq not in self._passed):
                first = event
        return first

    def _keep_order(self, pending: PendingCall, event: Event) -> None:
        if not self._ordered or (not self._passed and self.playlist.played.issuperset(event.after)):
            return
        awaited = self.playlist.awaited(event, pending.previous)
        if event.seq in self._passed:
            error = self._misses().late(pending, event, self._passed[event.seq])
        elif awaited and not self._skippable:
            error = self._misses().early(pending, event, awaited)
        else:
            self._passed.update((each.seq, event) for each in awaited)
            return
        self._early = self._early or _OutOfOrder(pending, event, awaited, error)
        # A run that extends its cassette may have been reordered on purpose. That shows when it ends.
        if not self._extending:
            raise error

    def _learn_echoes(self, recorded: Reduced, now: Reduced) -> None:
        if now.masked:
            for old, new in zip(recorded.pieces(), now.pieces(), strict=False):
                self._echoes.learn(old.fuzzy, new.fuzzy)

    def allow_retry(self, answer: Answer) -> None:
        if answer.origin:
            self._retriable.append(answer.origin)

    def _stand_in_for(self, pending: PendingCall) -> None:
        now = pending.event
        self.is_outdated = self.is_outdated or self._would_miss(pending)
        recorded = next(self.playlist.waiting(pending.reduced.key), None)
        if recorded is None:
            recorded = self.playlist.first_unplayed(
                lambda e: (
                    e.kind == now.kind
                    and (e.name == now.name or now.kind == "llm")
                    and (now.rerun or self._options.live.picks(e.kind, e.name))
                )
            )
        if recorded:
            self.playlist.play(recorded)
            self._stand_ins[now.seq] = recorded

    def _would_miss(self, pending: PendingCall) -> bool:
        if pending.event.rerun or self.playlist.equal(pending.reduced.key):
            return False
        if self._rereader and repeats_provider_ids(pending.event):
            return False  # They are a live reply's. A plain replay would send the recorded ones.
        return self._lookup(pending, peek=True) is None

    def observe(self, pending: PendingCall) -> None:
        """From here on, a reference to the live call means its new value."""
        now = pending.event
        recorded = self._stand_ins.pop(now.seq, None)
        if (
            recorded
            and now.response is not None
            and now.kind in ("llm", "tool")
            and now.response != recorded.response
        ):
            self._rereader = self._rereader or Rereader(self._cassette.stored, self._cassette.events)
            self._rereader.replace(recorded.seq, now.response)

    def _find_afresh(self, pending: PendingCall, rereader: Rereader) -> Event | None:
        """Brings recorded requests up to date until one matches: the next live call would outdate the rest."""
        refreshed = rereader.refreshed()
        while not ((found := self._find(pending, pending.reduced)) and rereader.is_fresh(found.seq)):
            events = list(itertools.islice(refreshed, _REFRESHED_AT_ONCE))
            if not events:
                break
            for event in events:
                self.playlist.replace(event)
        return found

    def reconsider(self, error: TapeError, pending: PendingCall) -> None:
        if self._early and self._early.error is error:
            first, event, awaited, _ = self._early
            if late := next(
                (each for each in awaited if each in self.playlist.equal(pending.reduced.key)), None
            ):
                error.args = self._misses().late(pending, late, event, first.number).args
                self._early = None

    def unplayed(self) -> list[Event]:
        """The events that had to be played and were not."""
        texts = {event.seq: event for event in reversed(self.embeddings.unasked())}
        events = {event.seq: event for event in self.playlist.unplayed()} | texts
        return [
            events[e.seq]
            for e in self._cassette.events
            if e.seq in events and not e.optional and (e.parent is None or e.parent in self._reran)
        ]

    def verdict(self) -> TapeError | None:
        if self._went_live or self._partial:
            return None
        if self._early:
            return self._early.error
        unplayed = [] if self._skippable else self.unplayed()
        return self._misses().unplayed(unplayed) if unplayed else None

    def overrun(self, pending: PendingCall, answer: Answer) -> TapeError:
        if answer.origin is None:
            return super().overrun(pending, answer)
        return self._misses().overrun(pending.number, answer.origin)

    def _misses(self) -> Misses:
        # A request that equals its event is not redacted. One from before a `redact` rule may still give a secret away.
        played = (self.playlist.events[seq].head for seq in sorted(self.playlist.played))
        self._redactor.value(list({id(head): head for head in played}.values()))
        return Misses(self._options, self.playlist, self.embeddings, self._reducer, self._redactor)


def _required_first(events: Iterable[Event]) -> Iterator[Event]:
    """The program's own request leaves an equal heartbeat's events alone, for as long as it has its own."""
    optional = []
    for event in events:
        if event.optional:
            optional.append(event)
        else:
            yield event
    yield from optional
