"""AWS's binary event stream as the `events` of an `http` event, where they can be read, edited and redacted."""

from __future__ import annotations

import base64
import string
from collections.abc import Iterable
from contextlib import suppress

from agenttape.cassette.event import Json
from agenttape.protocols import http_json
from agenttape.wire import patch, sse
from agenttape.wire.converse_api import frames

MEDIA_TYPE = frames.EVENTS.content_type

_PADDING = string.ascii_letters + string.digits


def dump_events(data: bytes) -> list[Json] | None:
    """Returns each event's name and `json`, with its bytes as the text `data`. None unless all are JSON objects."""
    events = []
    for frame in frames.EVENTS.parse(data):
        payload = frames.json_of(frame)
        if not isinstance(payload, dict):
            return None
        if isinstance(padding := payload.get("p"), str) and _PADDING.startswith(padding):
            del payload["p"]
        event: Json = {"event": frame.event}
        with suppress(*patch.MISSHAPEN):
            event["data"] = base64.b64decode(payload["bytes"], validate=True).decode()
            del payload["bytes"]
        events.append({**event, "json": payload} if payload else event)
    return events or None


def load_events(events: Iterable[Json]) -> list[bytes]:
    """Returns each event's frame."""
    loaded = []
    for event in events:
        payload = {**event.get("json", {})}
        if "data" in event:
            payload["bytes"] = base64.b64encode(event["data"].encode("utf-8", "replace")).decode()
        loaded.append(sse.Event(http_json.write(payload).decode(), event["event"]))
    return frames.EVENTS.write(loaded)
