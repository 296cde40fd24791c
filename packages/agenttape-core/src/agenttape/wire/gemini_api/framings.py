"""The two framings of a Gemini stream: server-sent events under `alt=sse`, and otherwise one JSON array."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from agenttape.wire import sse
from agenttape.wire.framing import Framing

_UNFRAMED = "unframed"
"""The name of an event that stands for the rest of a body, which is not in its framing."""

_JSON_LINE = re.compile(rb"^[{\[]", re.MULTILINE)
_OPENING, _COMMA, _CLOSING = (re.compile(rf"\s*{re.escape(mark)}\s*") for mark in "[,]")
_decode_at = json.JSONDecoder().raw_decode


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


class _Events(Framing):
    """Gemini may report a failure in mid-stream as plain JSON, on lines that are no fields of an event."""

    content_type = "text/event-stream"

    def parse(self, data: bytes, *, partial: bool = False) -> list[sse.Event]:
        found = _JSON_LINE.search(data)
        if found is None:
            return super().parse(data, partial=partial)
        events, rest = sse.parse(data[: found.start()]), data[found.start() :].decode("utf-8", "replace")
        if partial and _end_of_value(rest, 0) is None:
            return events
        return [*events, sse.Event(rest, _UNFRAMED)]

    def write(
        self, events: Sequence[sse.Event], *, partial: bool = False, continues: bool = False
    ) -> list[bytes]:
        # Some of Google's clients find an event's end only by these line ends.
        return [
            _bytes(f"{(event.data or '').rstrip()}\n")
            if event.event == _UNFRAMED
            else sse.write(event).replace(b"\n", b"\r\n")
            for event in events
        ]


class _Array(Framing):
    """The body is one JSON array, whose items arrive one by one."""

    content_type = "application/json; charset=UTF-8"

    def parse(self, data: bytes, *, partial: bool = False) -> list[sse.Event]:
        text, at = data.decode("utf-8", "replace"), 0
        events: list[sse.Event] = []
        mark = _OPENING.match(text)
        if mark and _CLOSING.fullmatch(text, mark.end()):
            return events
        while mark and (end := _end_of_value(text, mark.end())):
            events.append(sse.Event(text[mark.end() : end]))
            mark, at = _COMMA.match(text, end), end
        if partial or (events and _CLOSING.fullmatch(text, at)):
            return events
        return [*events, sse.Event(text[at:], _UNFRAMED)]

    def write(
        self, events: Sequence[sse.Event], *, partial: bool = False, continues: bool = False
    ) -> list[bytes]:
        chunks: list[bytes] = []
        for event in events:
            if event.event == _UNFRAMED:
                return [*chunks, _bytes(event.data or "")]
            if event.data:
                chunks.append(_bytes((",\r\n" if chunks or continues else "[") + event.data))
        if partial:
            return chunks
        return [*chunks, b"]" if chunks or continues else b"[]"]


def _end_of_value(text: str, start: int) -> int | None:
    """Where the JSON value that begins at `start` ends, if it is all there."""
    try:
        return _decode_at(text, start)[1]
    except (ValueError, RecursionError):
        return None


EVENTS: Framing = _Events()
ARRAY: Framing = _Array()
