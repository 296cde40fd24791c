"""What a recorded placeholder matches.

A secret of the program's own, such as a key from the environment, may differ between runs. A placeholder that
replay served matches only itself. None matches an empty or null value. A format 1 event keeps its own, looser
rule: a placeholder matches any secret or word.
"""

from __future__ import annotations

import dataclasses
import functools
from collections import deque
from collections.abc import Iterator
from typing import Any

from agenttape.cassette import growth
from agenttape.cassette.event import Event
from agenttape.cassette.text import PLACEHOLDER, texts_in
from agenttape.engine.answers import PendingCall
from agenttape.engine.encoder import RequestEncoder
from agenttape.engine.replay.playlist import Playlist
from agenttape.matching.keys import Piece, Reduced, Reducer, Round
from agenttape.matching.loose import Filler, Fitting
from agenttape.redaction import Redactor, appearance

_RECENT_PROMPTS = 8


class _Verbatim(Redactor):
    """Redacts nothing. What it passes is compared, and never stored or shown."""

    def value(self, stored: Any) -> Any:
        return stored

    def text(self, text: str) -> str:
        return text

    def hunt(self, secret: str, source: str = "") -> None:
        pass


class SecretMatcher:
    """Keeps track of which secret of this run stands for which placeholder of the cassette."""

    def __init__(self, events: list[Event], reducer: Reducer, redactor: Redactor, *, shared: bool) -> None:
        """A `shared` cassette holds several runs, each of which numbered its placeholders from 1."""
        self._reducer, self._redactor, self._shared = reducer, redactor, shared
        embedded = [
            (event, text) for event in events if event.kind == "embedding" for text in event.head["texts"]
        ]
        self._embedded = {text for _, text in embedded if isinstance(text, str)}
        self._embedded_with_secrets = [(event, text) for event, text in embedded if _numbers(text)]
        self._bound: dict[int, int] = {}  # This run's numbers, and the cassette's for each.
        self._served: set[int] = set()
        self._settled: set[tuple[Round, Round, int]] = set()  # Conversations that were paired and played.
        self._settled_prompts: deque[tuple[Piece, Piece, int]] = deque(maxlen=_RECENT_PROMPTS)
        self._aliases: set[tuple[int, int]] = set()
        # The cassette's numbers for what the program had before any answer gave it.
        self._own = {number for _, text in self._embedded_with_secrets for number in _numbers(text)}

    @functools.cached_property
    def _verbatim(self) -> RequestEncoder:
        return RequestEncoder(_Verbatim(), [])

    def agree(self, event: Event, recorded: Reduced, now: Reduced) -> bool:
        """Whether the secrets of two requests with equal keys are the same ones."""
        return not now.loose or self._allow(event, self._paired(event, recorded, now))

    def alike(self, pending: PendingCall, playlist: Playlist) -> Iterator[Event]:
        """Yields the unplayed events that match although their keys differ from the request's."""
        now = pending.event
        spellings = self._spellings(pending)
        if len(spellings) > 1:
            for event in playlist.waiting(spellings[1].key, now, pending.previous):
                if self.agree(event, playlist.reduced[event.seq], spellings[1]):
                    yield event
        views: list[Any] = []
        for event in playlist.loose.values():
            recorded = playlist.reduced[event.seq]
            if event.seq in playlist.played or not _may_fit(event, recorded, pending):
                continue
            views = views or [_view(each) for each in spellings]
            fitting = Fitting(self._is_secret)
            if fitting.fits(_view(recorded), views) and (
                event.format == 1 or self._allow(event, fitting.fillers)
            ):
                yield event

    def as_embedded(self, pending: PendingCall) -> Event:
        """Returns an embeddings request with each text as the cassette spells it."""
        now = pending.event
        clear = self._verbatim.event(now.seq, pending.stored).head["texts"]
        texts = [self._recorded_text([*pair]) for pair in zip(now.head["texts"], clear, strict=True)]
        return dataclasses.replace(now, head={**now.head, "texts": texts})

    def _recorded_text(self, spellings: list[Any]) -> Any:
        for text in spellings:
            if isinstance(text, str) and text in self._embedded:
                return text
        for event, text in self._embedded_with_secrets:
            fitting = Fitting(self._is_secret)
            if fitting.fits(text, spellings) and self._allow(event, fitting.fillers):
                return text
        return spellings[0]

    def played(self, event: Event, pending: PendingCall, playlist: Playlist) -> None:
        """Notes what the placeholders of a played event's request stood for, and which its answer serves."""
        if not playlist.loose:
            return
        recorded = playlist.reduced[event.seq]
        for number, text in self._fillers(event, recorded, pending):
            if number not in self._served:
                self._own.add(number)
            if not (placeholder := PLACEHOLDER.fullmatch(text)):
                self._redactor.hunt(text)
            elif event.format > 1 or recorded.key == pending.reduced.key:
                self._bound.setdefault(int(placeholder[1]), number)
        now = pending.reduced
        if (
            recorded.last
            and now.last
            and recorded.key == now.key
            and not self._reducer.rules.need_whole_request
        ):
            self._settled.add((recorded.last, now.last, event.format))
            old, new = recorded.last.pieces[-1], now.last.pieces[-1]
            if growth.can_grow(old.value) and len(old.secrets) == len(new.secrets):
                self._settled_prompts.appendleft((old, new, event.format))
        served = _numbers([event.response, event.error, event.context])
        self._served.update(served)
        for twin in playlist.equal(recorded.key) if self._shared and served else ():
            self._aliases.update(
                zip(served, _numbers([twin.response, twin.error, twin.context]), strict=False)
            )

    def _fillers(self, event: Event, recorded: Reduced, pending: PendingCall) -> list[Filler]:
        if not recorded.loose:
            return []
        if recorded.key == pending.reduced.key:
            return self._paired(event, recorded, pending.reduced)
        fitting = Fitting(self._is_secret)
        fits = fitting.fits(_view(recorded), [_view(each) for each in self._spellings(pending)])
        return fitting.fillers if fits else []

    def _paired(self, event: Event, recorded: Reduced, now: Reduced) -> list[Filler]:
        """Pairs the placeholders of two requests with equal keys, except in what an earlier call has settled."""
        rounds, old, new = [], recorded.last, now.last
        while old and new and (old, new, event.format) not in self._settled:
            rounds.append((old.pieces, new.pieces))
            old, new = old.before, new.before
        return [
            Filler(int(number), f"<redacted:{own}>")
            for pieces in [((recorded.head,), (now.head,)), *reversed(rounds)]
            for old_piece, new_piece in zip(*pieces, strict=False)
            for number, own in self._unsettled(old_piece, new_piece, event.format)
        ]

    def _unsettled(self, old: Piece, new: Piece, version: int) -> Iterator[tuple[str, str]]:
        """Pairs the placeholders of two messages, except those that a scratchpad had when it was last played."""
        done = 0
        for was, now, was_version in self._settled_prompts if growth.growth_of(old.value) else ():
            count = len(was.secrets)
            if (was.secrets, now.secrets, was_version) == (old.secrets[:count], new.secrets[:count], version):
                done = count
                break
        return zip(old.secrets[done:], new.secrets[done:], strict=False)

    def _spellings(self, pending: PendingCall) -> list[Reduced]:
        """The request as it is redacted and, if it holds a secret, in the clear, as the cassette may have it."""
        now = pending.event
        if not self._redactor.has_replaced:
            return [pending.reduced]
        clear = self._verbatim.event(now.seq, pending.stored)
        clear.parent = now.parent
        reduced = self._reducer.reduce(clear)
        return [pending.reduced] if reduced.key == pending.reduced.key else [pending.reduced, reduced]

    def _is_secret(self, text: str) -> bool:
        return self._redactor.is_known(text) or self._redactor.is_credential(text) or appearance.is_mask(text)

    def _allow(self, event: Event, fillers: list[Filler]) -> bool:
        bound: dict[int, int] = {}
        for number, text in fillers:
            placeholder = PLACEHOLDER.fullmatch(text)
            now = int(placeholder[1]) if placeholder else None
            if event.format == 1 or now is None or not self._was_served(now):
                # One secret of this run cannot stand for two different ones of the recording.
                if now is not None and bound.setdefault(now, self._bound.get(now, number)) != number:
                    return False
                if event.format > 1 and not self._may_stand_for(number, text, now):
                    return False
            elif now != number and (now, number) not in self._aliases:
                return False
        return True

    def _was_served(self, number: int) -> bool:
        """A number that is not this run's own may also have come from another cassette, through a fixture."""
        is_own = self._redactor.secret(number) is not None
        return number in self._served and not is_own and self._bound.get(number, number) == number

    def _may_stand_for(self, number: int, text: str, now: int | None) -> bool:
        """Whether something of the program's own may stand where the recording has a placeholder."""
        secret = text if now is None else self._redactor.secret(now)
        if secret is None:
            return True
        if appearance.is_null(secret):
            return False
        came_from_an_answer = number in self._served and number not in self._own and not self._shared
        # A reply may echo the key that the client sent in a header.
        return not came_from_an_answer or self._redactor.is_credential(secret)


def _numbers(stored: Any) -> list[int]:
    texts = (text for text in texts_in(stored) if "redacted" in text)
    return [int(number) for text in texts for number in PLACEHOLDER.findall(text)]


def _may_fit(event: Event, recorded: Reduced, pending: PendingCall) -> bool:
    now, key = pending.event, pending.reduced.key
    same_length = (event.turn and event.turn.length) == (now.turn and now.turn.length)
    same_place = event.kind == now.kind and (event.parent is None) == (now.parent is None)
    same_name = recorded.key[1] == key[1] or "redacted" in event.name + now.name
    return bool(same_length and same_place and same_name) and recorded.key != key


def _view(reduced: Reduced) -> list[Any]:
    """The name and the request. A key holds the name without its placeholders' numbers."""
    return [reduced.key[1].replace("<redacted>", "<redacted:0>"), reduced.view()]
