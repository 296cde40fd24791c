"""Bodies as files, for the clients that are built on `http.client`."""

from __future__ import annotations

import io
from http.client import HTTPMessage
from typing import Any

from agenttape.adapter.http import Body, Head

BLOCK = 65_536


def is_streamed(body: Any) -> bool:
    """Whether reading a request's body uses it up, as it does a file or an iterator."""
    return not isinstance(body, str | bytes | bytearray | memoryview | None)


def content_of(body: Any) -> bytes:
    """Reads a request's body, which may be text, a buffer, a file, or an iterable of those."""
    if body is None or isinstance(body, str):
        return (body or "").encode()
    if hasattr(body, "read"):
        return b"".join(map(content_of, iter(lambda: body.read(BLOCK) or None, None)))
    try:
        return bytes(memoryview(body))
    except TypeError:
        return b"".join(map(content_of, body))


def header_pairs(headers: Any) -> list[tuple[str, str]]:
    """A request's headers as text. These clients also take bytes and numbers."""
    return [(_text(name), _text(value)) for name, value in headers.items()]


def _text(value: str | bytes) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def message_of(head: Head) -> HTTPMessage:
    message = HTTPMessage()
    for name, value in head.headers:
        message[name] = value
    return message


class BodyFile(io.BufferedIOBase):
    """A reply's body as a file. Closing it closes the `real` response, if there is one."""

    def __init__(self, body: Body, real: Any) -> None:
        self._body, self.real = body, real
        self._ahead = io.BytesIO()
        self.delivered = 0

    def readable(self) -> bool:
        return True

    def peek(self, size: int = 0) -> bytes:
        """Returns some of what comes next without using it up. `readline` finds the end of a line by this."""
        position = self._ahead.tell()
        if not (data := self._ahead.read(io.DEFAULT_BUFFER_SIZE)):
            self._ahead, position = io.BytesIO(self._body.read()), 0
            data = self._ahead.read(io.DEFAULT_BUFFER_SIZE)
        self._ahead.seek(position)
        return data

    def read1(self, size: int | None = -1) -> bytes:
        if size == 0:
            return b""
        if not (data := self._ahead.read(size)):
            self._ahead = io.BytesIO(self._body.read())
            data = self._ahead.read(size)
        self.delivered += len(data)
        return data

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            data = b"".join(iter(self.read1, b""))
            self.close()
            return data
        pieces = []
        while piece := self.read1(size):
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)

    def fileno(self) -> int:
        return int(self.real.fileno()) if self.real is not None else super().fileno()

    def close(self) -> None:
        try:
            self._body.leave()
        finally:
            super().close()
            if self.real is not None:
                self.real.close()
                if hasattr(self.real, "release_conn"):
                    self.real.release_conn()

    def __del__(self) -> None:
        """The end of the tape saves a body that nobody closed. A finaliser could run inside the engine."""
