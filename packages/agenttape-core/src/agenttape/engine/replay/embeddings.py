"""Recorded embeddings, looked up per text: in any order, in any batch, and as often as asked."""

from __future__ import annotations

import dataclasses
from typing import Any

from agenttape.cassette.event import Event, Json
from agenttape.cassette.text import canonical
from agenttape.engine.answers import Answer
from agenttape.matching import functions
from agenttape.matching.keys import Reducer


class Embeddings:
    """Serves recorded vectors text by text, so a batch may be split or joined."""

    def __init__(self, events: list[Event], reducer: Reducer) -> None:
        self._reducer = reducer
        self.events = [event for event in events if event.kind == "embedding"]
        # Under function rules, the recorded texts that share a key, by their actual values.
        self._deferred: dict[Any, dict[str, Json]] = {}
        self._keys = {event.seq: self._text_keys(event, recorded=True) for event in self.events}
        self._vectors: dict[Any, tuple[Event, int]] = {}
        self._batches: dict[tuple[Any, ...], list[Event]] = {}
        self._asked: set[Any] = set()
        self._spent: set[int] = set()
        for event in self.events:
            self._batches.setdefault(self._keys[event.seq], []).append(event)
            if event.succeeded:
                for index, key in enumerate(self._keys[event.seq]):
                    self._vectors.setdefault(key, (event, index))

    def answer(self, event: Event, peek: bool) -> Answer | None:
        keys = self._text_keys(event)
        batch = self._batches.get(keys, [])
        whole = next((each for each in batch if each.seq not in self._spent), None)
        if whole is None and not all(key in self._vectors for key in keys):
            return None
        if not peek:
            self._asked.update(keys)
        if whole is None:
            return self._assembled([self._vectors[key] for key in keys])
        if not peek and (not whole.succeeded or whole is not batch[-1]):
            self._spent.add(whole.seq)
        return Answer(
            whole.response, whole.error, whole.abandoned, duration_ms=whole.duration_ms, origin=whole
        )

    def unknown(self, event: Event) -> Event:
        """The request, with only its first text that has no recording."""
        pairs = zip(event.head["texts"], self._text_keys(event), strict=True)
        return self.single(event, next((text for text, key in pairs if key not in self._vectors), ""))

    def unasked(self) -> list[Event]:
        """Each recorded text that the run has not asked for, as a request of its own."""
        return [
            self.single(event, text)
            for event in self.events
            for text, key in zip(event.head["texts"], self._keys[event.seq], strict=True)
            if key not in self._asked
        ]

    @staticmethod
    def single(event: Event, text: Any) -> Event:
        return dataclasses.replace(event, head={**event.head, "texts": [text]})

    def _text_keys(self, event: Event, recorded: bool = False) -> tuple[Any, ...]:
        top = dataclasses.replace(event, parent=None)
        return tuple(self._key(self.single(top, text), recorded) for text in event.head["texts"])

    def _key(self, single: Event, recorded: bool) -> Any:
        """Under function rules, a text takes the key of the first recorded one that they accept."""
        reduced = self._reducer.reduce(single)
        if not self._reducer.rules.has_functions:
            return reduced.key
        view, alike = reduced.view(), self._deferred.setdefault(reduced.key, {})
        own = canonical(functions.actual(view))
        if recorded:
            alike[own] = view
        elif own not in alike:
            for other, recorded_view in alike.items():
                if all(pair.is_accepted for pair in functions.pairs(recorded_view, view)):
                    return reduced.key, other
        return reduced.key, own

    def _assembled(self, places: list[tuple[Event, int]]) -> Answer:
        """Each text brings its share, by length, of its batch's tokens and time."""
        response: Json = {"vectors": []}
        tokens = duration = 0.0
        for event, index in places:
            assert event.response is not None
            response["vectors"].append(event.response["vectors"][index])
            lengths = [len(str(text)) + 1 for text in event.head["texts"]]
            share = lengths[index] / sum(lengths)
            tokens += share * (event.response.get("usage") or {}).get("input_tokens", 0)
            duration += share * (event.duration_ms or 0)
            if event.response.get("model"):
                response["model"] = event.response["model"]
        if tokens:
            response["usage"] = {"input_tokens": round(tokens), "output_tokens": 0}
        return Answer(response, duration_ms=duration)
