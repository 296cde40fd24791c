"""JSON-RPC messages as server-sent events, with what MCP needs to resume or cancel a call."""

from __future__ import annotations

from collections.abc import Sequence

from agenttape.cassette.event import Json
from agenttape.wire import sse


class _Pause(bytes):
    """The type of `PAUSE`, so that no other empty chunk is taken for it."""


PAUSE = _Pause()
"""Stands among a reply's chunks where the server waited until the client had cancelled the call."""


def dump_ids(events: Sequence[sse.Event]) -> list[Json]:
    """Each event's `id` and `retry`, by which a client resumes a stream. Empty if no event has an id."""
    if all(event.id is None for event in events):
        return []
    marks: list[Json] = []
    for event in events:
        mark: Json = {key: value for key in ("id", "retry") if (value := getattr(event, key)) is not None}
        if event.data:
            marks.append(mark)
        elif mark:
            marks.append({**mark, "empty": True})
    return marks


def load_events(bodies: Sequence[bytes], marks: Sequence[Json]) -> list[bytes]:
    """One event for each message and each empty mark. A `PAUSE` among the messages keeps its place."""
    chunks, waiting = [], list(marks)

    def write(data: str) -> None:
        mark = waiting.pop(0) if waiting else {}
        chunks.append(sse.write(sse.Event(data, "message", mark.get("id"), mark.get("retry"))))

    for body in bodies:
        while waiting and waiting[0].get("empty"):
            write("")
        if body is PAUSE:
            chunks.append(PAUSE)
        else:
            write(body.decode())
    while waiting:
        write("")
    return chunks
