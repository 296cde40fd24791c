"""Server-sent events: an incremental parser, and a writer."""

from __future__ import annotations

import codecs
import re
from typing import NamedTuple

_LINE_END = re.compile(r"\r\n|\r|\n")
_NOTHING = (None,) * 5


class Event(NamedTuple):
    """The lines up to a blank one. A field that was not sent is `None`, so a bare comment has no `data`."""

    data: str | None = None
    event: str | None = None
    id: str | None = None
    retry: str | None = None
    comment: str | None = None
    lacks: int | None = None
    """How many of its two closing line breaks never came. Some readers drop such an event, and some take it."""


class Parser:
    """Turns bytes, cut anywhere, into events."""

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8-sig")("replace").decode
        self._line: list[str] = []
        self._fields: dict[str, list[str]] = {}
        self._after_cr = False

    def feed(self, data: bytes) -> list[Event]:
        """The events that these bytes complete."""
        text = self._decode(data)
        if not text:
            return []
        if self._after_cr:
            text = text.removeprefix("\n")
        self._after_cr = text.endswith("\r")
        *ended, rest = _LINE_END.split(text)
        events = []
        for line in ended:
            if self._line:
                line, self._line = "".join(self._line) + line, []
            if line:
                name, _, value = line.partition(":")
                self._fields.setdefault(name, []).append(value.removeprefix(" "))
            elif self._fields:
                events.append(self._take())
        if rest:
            self._line.append(rest)
        return [event for event in events if event != Event()]

    def close(self, *, exact: bool = False) -> list[Event]:
        """The last event of a stream that ended without a blank line. If `exact`, it will be written so again."""
        lacks = 2 if self._line else 1
        events = self.feed(b"\n\n\n")
        return [event._replace(lacks=lacks) for event in events] if exact else events

    def _take(self) -> Event:
        fields, self._fields = self._fields, {}
        data, comment = ("\n".join(fields[name]) if name in fields else None for name in ("data", ""))
        event, id, retry = (fields[name][-1] if name in fields else None for name in ("event", "id", "retry"))
        return Event(data, event, id, retry, comment)


def parse(data: bytes) -> list[Event]:
    """The events of a whole stream."""
    parser = Parser()
    return parser.feed(data) + parser.close()


def write(event: Event) -> bytes:
    """An event as it is sent. A line break in a field never starts another field."""
    if (
        event[1:] == _NOTHING
        and type(event.data) is str
        and "\n" not in event.data
        and "\r" not in event.data
    ):
        return f"data: {event.data}\n\n".encode("utf-8", "backslashreplace")
    fields = (
        ("", event.comment),
        ("event", event.event),
        ("id", event.id),
        ("retry", event.retry),
        ("data", event.data),
    )
    lines = [
        f"{name}: {line}\n"
        for name, value in fields
        if value is not None
        for line in _LINE_END.split(str(value))
    ]
    # A lone surrogate becomes the escape that JSON has for it.
    data = "".join([*lines, "\n"]).encode("utf-8", "backslashreplace")
    return data[: -event.lacks] if event.lacks else data
