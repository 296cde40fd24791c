"""What a stream is made of, for the APIs to spell out and for skeleton.py to use.

A stream is a reply's body sent in pieces. A *channel* is the dotted path of a text or list in the body that
arrives piece by piece. A *label* names an event in a few words, from which the body gives its usual form.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from agenttape.cassette.event import Json

ENVELOPE = "$sse"
"""The key for an event's own SSE fields, where they are unusual. An event with no JSON has only this key."""
DONE: Json = {ENVELOPE: {"data": "[DONE]"}}
OTHER = "other"
"""The label of an event that has no usual form."""

Take = Callable[[str], Any]
"""Gives a channel's next piece."""
Plan = list[tuple[str, str | None]]
"""Labels in order. One that comes with a channel stands once for each of that channel's pieces."""


@dataclass
class Folded:
    """Holds what a stream adds up to: its body, each event's label, and each channel's pieces."""

    body: Json = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    pieces: dict[str, list[Any]] = field(default_factory=dict)

    def add(self, channel: str, piece: Any) -> None:
        self.pieces.setdefault(channel, []).append(piece)

    def joined(self, channel: str) -> Any:
        pieces = self.pieces[channel]
        return "".join(pieces) if isinstance(pieces[0], str) else [item for piece in pieces for item in piece]


class Grammar:
    """Describes one API's streams: how events add up to a body, and which events a body is sent in."""

    named = True
    """Whether each event is sent under the name of its `type`."""
    numbered = False
    """Whether events carry a `sequence_number`."""

    def fold(self, events: list[Json]) -> Folded:
        raise NotImplementedError

    def readings(self, events: list[Json]) -> list[Json]:
        """The bodies that a cassette of any format may have stored for these events."""
        return [self.fold(events).body]

    def event(self, label: str, body: Json, take: Take, request_body: Json) -> Json | None:
        """The usual event for a label; `None` if this request did not ask for it."""
        raise NotImplementedError

    def label_for_request(self, label: str, request_body: Json) -> str:
        """The label under which `event` is sure to give this request the event."""
        return label

    def plan(self, body: Json, request_body: Json) -> tuple[Plan, Plan]:
        """The events in which the provider would send a body: up to its last piece, and from there on."""
        raise NotImplementedError

    def content_channels(self, body: Json) -> list[str]:
        """The channels that make up the neutral `content`, in order."""
        raise NotImplementedError

    def is_padded(self, label: str) -> bool:
        """Whether OpenAI pads such an event with a random `obfuscation`."""
        return False

    def is_whole(self, events: list[Json], request_body: Json) -> bool:
        raise NotImplementedError


def is_json(event: Json) -> bool:
    return len(event) != 1 or ENVELOPE not in event


def last_type(events: list[Json]) -> Any:
    return next((event.get("type") for event in reversed(events) if is_json(event)), None)
