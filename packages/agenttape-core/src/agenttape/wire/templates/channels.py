"""Cuts a reply's texts into the pieces of a stream. Only whole texts and lengths are ever stored."""

from __future__ import annotations

from collections import deque
from itertools import accumulate, pairwise
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.text import split
from agenttape.wire import patch
from agenttape.wire.arguments import parse_arguments, spell, spelling_of
from agenttape.wire.templates.grammar import Folded

_ARGUMENT_PIECE = 12


class Channels:
    """Hands out the pieces of one body's channels.

    `stored` has, by channel, the `cuts` that are not the usual ones, the `spelling` of a mapping that was
    sent as text, and in `instead` a text whose pieces did not add up to what the body holds.
    """

    def __init__(self, body: Json, stored: Json, content: list[str], chunks: list[int] | None) -> None:
        self._body = body
        self._stored = stored
        self._left: dict[str, deque[Any]] = {}
        self._shares: dict[str, list[int]] = {}
        self.fresh = False
        """Set by `take` when it had a piece to give."""
        self.dry = False
        """Set by `take` when it had none."""
        lengths = deque(chunks or ())
        for channel in content:
            share = self._shares[channel] = []
            size = len(self._source(channel))
            while lengths and size > 0:
                share.append(lengths.popleft())
                size -= share[-1]

    def learn(self, folded: Folded) -> None:
        """Add to `stored` what it takes to give out exactly these pieces."""
        for channel, pieces in folded.pieces.items():
            text, held = folded.joined(channel), patch.dig(self._body, channel.split("."))
            sent_as_text = isinstance(held, dict) and patch.same(parse_arguments(text), held)
            if sent_as_text and (spelling := spelling_of(text, held)) != "spaced":
                self._stored.setdefault("spelling", {})[channel] = spelling
            if not patch.same(self._source(channel), text):
                self._stored.setdefault("instead", {})[channel] = [len(self._source(channel)), text]
            if not patch.same(self._cut(channel), pieces):
                self._stored.setdefault("cuts", {})[channel] = [len(piece) for piece in pieces]

    def count(self, channel: str) -> int:
        return len(self._cut(channel))

    def take(self, channel: str) -> Any:
        if channel not in self._left:
            self._left[channel] = deque(self._cut(channel))
        if self._left[channel]:
            self.fresh = True
            return self._left[channel].popleft()
        self.dry = True
        return self._source(channel)[:0]

    def spent(self) -> bool:
        return not any(self._left.values())

    def unsent(self) -> bool:
        """Whether there is content that no event asked for."""
        return any(self._source(channel) for channel in self._shares if channel not in self._left)

    def _source(self, channel: str) -> Any:
        held = patch.dig(self._body, channel.split("."))
        if isinstance(held, dict):
            held = spell(held, self._stored.get("spelling", {}).get(channel, "spaced"))
        held = held if isinstance(held, (str, list)) else ""
        size, text = self._stored.get("instead", {}).get(channel, (None, None))
        # Another size means that the body was edited, and the edit wins.
        return text if size == len(held) else held

    def _cut(self, channel: str) -> list[Any]:
        source = self._source(channel)
        lengths = self._stored.get("cuts", {}).get(channel, self._shares.get(channel))
        if isinstance(source, list):
            lengths = [1] * len(source) if channel.endswith(".citations") and not lengths else lengths
            edges = [0, *accumulate((lengths or [0])[:-1]), len(source)]
            return [source[start:end] for start, end in pairwise(edges) if source[start:end]]
        if lengths is None and channel.endswith((".arguments", ".input")):
            size = max(1, min(_ARGUMENT_PIECE, len(source) // 2))
            lengths = [size] * -(-len(source) // size)
        return split(source, lengths)
