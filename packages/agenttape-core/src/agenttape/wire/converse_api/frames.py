"""AWS's binary event stream, to and from events.

botocore has a reader for it, but no writer, and the proxy and LiteLLM's users may not have botocore. The tests
check both directions against it.

A frame is its length, the length of its headers, a checksum of those two, the headers, the payload, and a
checksum of all that. An event is named by its `:event-type`, or `exception:` and its `:exception-type`, or `error`.
"""

from __future__ import annotations

import base64
import json
import struct
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from agenttape.wire import patch, sse
from agenttape.wire.framing import Framing

EXCEPTION = "exception:"
ERROR = "error"

_PRELUDE = struct.Struct(">III")
_CHECKSUM_SIZE = 4
_TEXT, _BYTES = 7, 6
_FIXED_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}  # Of the other types of header.
_dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


class EventStream(Framing):
    """Frames whose payload is the event's own JSON, as ConverseStream sends them."""

    content_type = "application/vnd.amazon.eventstream"

    def parse(self, data: bytes, *, partial: bool = False) -> list[sse.Event]:
        return Parser(self).feed(data)

    def write(
        self, events: Sequence[sse.Event], *, partial: bool = False, continues: bool = False
    ) -> list[bytes]:
        return [_frame(event) for event in map(self.wrap, events) if event]

    def may_report_failure(self, data: bytes) -> bool:
        return b":exception-type" in data or b":error-code" in data

    def unwrap(self, frame: sse.Event) -> sse.Event:
        """Returns the event that a frame carries."""
        return frame

    def wrap(self, event: sse.Event) -> sse.Event | None:
        """Returns the frame that carries an event, or None if there is none for it."""
        return event


class AnthropicChunks(EventStream):
    """Frames that carry the events of an Anthropic message in base64, as InvokeModelWithResponseStream does."""

    def unwrap(self, frame: sse.Event) -> sse.Event:
        name, payload = frame.event or "", json_of(frame)
        if is_failure(frame):
            kind = patch.dig(payload, ["code"]) if name == ERROR else name.removeprefix(EXCEPTION)
            message = patch.dig(payload, ["message"]) or patch.dig(payload, ["Message"]) or ""
            return sse.Event(json.dumps({"type": ERROR, ERROR: {"type": kind, "message": message}}), ERROR)
        with suppress(*patch.MISSHAPEN):
            if name == "chunk":
                event = sse.Event(base64.b64decode(payload["bytes"]).decode())
                return event._replace(event=patch.dig(json_of(event), ["type"]))
        return frame._replace(comment="frame")

    def wrap(self, event: sse.Event) -> sse.Event | None:
        if event.comment == "frame":
            return event
        if event.data is None or event.event == "ping":  # Bedrock sends none, and older SDKs do not skip one.
            return None
        error = patch.dig(json_of(event), [ERROR]) if event.event == ERROR else None
        if str(kind := patch.dig(error, ["type"])).endswith("Exception"):
            return sse.Event(_dumps({"message": patch.dig(error, ["message"])}), f"{EXCEPTION}{kind}")
        return sse.Event(_dumps({"bytes": base64.b64encode(_encoded(event.data)).decode()}), "chunk")


EVENTS = EventStream()
ANTHROPIC_CHUNKS = AnthropicChunks()


class Parser:
    """Turns bytes, cut anywhere, into events. It stops at a damaged frame, as every client does."""

    def __init__(self, framing: EventStream) -> None:
        self._framing = framing
        self._left = b""

    def feed(self, data: bytes) -> list[sse.Event]:
        """Returns the events that these bytes complete."""
        data, at, events = self._left + data, 0, []
        with suppress(struct.error, *patch.MISSHAPEN):
            while frame := _whole_frame(data, at):
                events.append(self._framing.unwrap(_event(frame)))
                at += len(frame)
        self._left = data[at:]
        return events

    def close(self, *, exact: bool = False) -> list[sse.Event]:
        """A frame that was cut short is no event."""
        return []


def is_failure(event: sse.Event) -> bool:
    return event.event == ERROR or (event.event or "").startswith(EXCEPTION)


def json_of(event: sse.Event) -> Any:
    """Returns an event's data as a value, or as it is if that is not JSON."""
    try:
        return json.loads(event.data or "")
    except (ValueError, RecursionError):
        return event.data


def _whole_frame(data: bytes, at: int) -> bytes:
    """Returns the frame that begins here, or nothing if it has not all arrived or is damaged."""
    if len(data) - at < _PRELUDE.size + _CHECKSUM_SIZE:
        return b""
    size = _PRELUDE.unpack_from(data, at)[0]
    frame = data[at : at + size]
    return frame if len(frame) == size and frame == _with_checksum(frame[:-_CHECKSUM_SIZE]) else b""


def _event(frame: bytes) -> sse.Event:
    payload_at = _PRELUDE.size + _PRELUDE.unpack_from(frame)[1]
    headers = _text_headers(frame[_PRELUDE.size : payload_at])
    payload = frame[payload_at:-_CHECKSUM_SIZE].decode("utf-8", "replace")
    if headers.get(":message-type") == ERROR:
        error = {"code": headers.get(":error-code", ""), "message": headers.get(":error-message", "")}
        return sse.Event(_dumps(error), ERROR)
    if headers.get(":message-type") == "exception":
        return sse.Event(payload, EXCEPTION + headers.get(":exception-type", ""))
    return sse.Event(payload, headers.get(":event-type"))


def _text_headers(data: bytes) -> dict[str, str]:
    headers, at = {}, 0
    while at < len(data):
        kind_at = at + 1 + data[at]
        name, kind = data[at + 1 : kind_at].decode(), data[kind_at]
        if kind in (_TEXT, _BYTES):
            start = kind_at + 3
            at = start + int.from_bytes(data[kind_at + 1 : start])
            headers[name] = data[start:at].decode("utf-8", "replace")
        else:
            at = kind_at + 1 + _FIXED_SIZES[kind]
    return headers


def _frame(event: sse.Event) -> bytes:
    name, payload = event.event or "", _encoded(event.data or "")
    if name == ERROR:
        code, message = (str(patch.dig(json_of(event), [key]) or "") for key in ("code", "message"))
        headers, payload = {":error-code": code, ":error-message": message, ":message-type": ERROR}, b""
    else:
        kind = "exception" if name.startswith(EXCEPTION) else "event"
        headers = {
            f":{kind}-type": name.removeprefix(EXCEPTION),
            ":content-type": "application/json",
            ":message-type": kind,
        }
    packed = b"".join(_text_header(name, value) for name, value in headers.items())
    size = _PRELUDE.size + len(packed) + len(payload) + _CHECKSUM_SIZE
    return _with_checksum(_with_checksum(struct.pack(">II", size, len(packed))) + packed + payload)


def _text_header(name: str, value: str) -> bytes:
    data = _encoded(value)[:0x7FFF]
    return bytes([len(name)]) + name.encode() + struct.pack(">BH", _TEXT, len(data)) + data


def _with_checksum(data: bytes) -> bytes:
    return data + zlib.crc32(data).to_bytes(_CHECKSUM_SIZE)


def _encoded(text: str) -> bytes:
    """Half of a surrogate pair is written as JSON escapes it."""
    return text.encode("utf-8", "backslashreplace")
