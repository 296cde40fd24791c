"""The drivers of an HTTP exchange: each gives a client a head, and a body to read, live or served."""

from __future__ import annotations

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from typing import Any

from agenttape.adapter.drivers import asettle, settle
from agenttape.adapter.http_call import Playback, Recorder
from agenttape.cassette.raised import raise_with_context
from agenttape.engine.exchange import Exchange
from agenttape.protocols.http import Head
from agenttape.runtime.waiting import sleep

__tracebackhide__ = True

_GLANCE = 0.01  # Seconds between looks at whether a stream that stays open has been closed.


class Body:
    """A reply's body. `read` and `aread` give its next chunk, and nothing at its end."""

    def __init__(self, chunks: Iterable[bytes] = ()) -> None:
        self._chunks = iter(chunks)

    def read(self) -> bytes:
        return next(self._chunks, b"")

    async def aread(self) -> bytes:
        return self.read()

    def rest(self) -> bytes | None:
        """All that is left, if it can be had without waiting or failing."""
        return b"".join(self._chunks)

    def leave(self) -> None:
        """The reader wants no more."""


class _Served(Body):
    """Gives out the chunks of a served reply, and then fails or waits as the recorded one did."""

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback.chunks)
        self._playback, self._left = playback, False

    def _steps(self) -> Iterator[bytes | None]:
        """None for each time that the reader has to wait; then the next chunk."""
        playback, waited = self._playback, time.monotonic() + self._playback.patience
        for chunk in self._chunks:
            if self._left and not chunk:
                break
            yield chunk or None
        while playback.fails and not self._left:
            if time.monotonic() >= waited:
                raise_with_context(playback.ending())
            yield None
        yield b""

    def read(self) -> bytes:
        steps = self._steps()
        while (chunk := next(steps)) is None:
            time.sleep(_GLANCE)
        return chunk

    async def aread(self) -> bytes:
        steps = self._steps()
        while (chunk := next(steps)) is None:
            await sleep(_GLANCE)
        return chunk

    def rest(self) -> bytes | None:
        return None if self._playback.fails or self._playback.pauses else super().rest()

    def leave(self) -> None:
        self._left = True


class _Live(Body):
    """Passes on the chunks of a real reply as they arrive, and records each."""

    def __init__(self, recorder: Recorder, chunks: Iterator[bytes] | AsyncIterator[bytes]) -> None:
        self._recorder, self._source = recorder, chunks
        self._waiting = False

    def read(self) -> bytes:
        assert isinstance(self._source, Iterator)
        self._waiting = True
        with self._recorder.exchange.running():
            chunk = next(filter(None, self._source), b"")
        return self._note(chunk)

    async def aread(self) -> bytes:
        assert isinstance(self._source, AsyncIterator)
        self._waiting = True
        with self._recorder.exchange.running():
            while (chunk := await anext(self._source, None)) == b"":
                pass
        return self._note(chunk or b"")

    def _note(self, chunk: bytes) -> bytes:
        self._waiting = False
        if chunk:
            self._recorder.add(chunk)
        elif not self._recorder.whole:
            self._recorder.finish()
        return chunk

    def rest(self) -> None:
        return None

    def leave(self) -> None:
        self._recorder.abandon("cancelled" if self._waiting else "closed")


def relay(exchange: Exchange, send: Callable[[], tuple[Head, Iterator[bytes]]]) -> tuple[Head, Body]:
    """Returns the reply of an exchange, real or served. `send` makes the real request, and is called only for that.

    The head that `send` gave is returned, unless the reply had to be made anew.
    """
    if not exchange.live:
        settle(exchange)
        playback = Playback(exchange)
        if playback.head is None:
            time.sleep(playback.patience)
            raise_with_context(playback.ending())
        return playback.head, _Served(playback)
    with exchange.running():
        head, chunks = send()
    recorder = Recorder(exchange, head)
    body = _Live(recorder, chunks)
    if not recorder.whole:
        return head, body
    while body.read():
        pass
    reply = recorder.finish()
    return reply.head, Body(reply.chunks)


async def arelay(
    exchange: Exchange, send: Callable[[], Awaitable[tuple[Head, AsyncIterator[bytes]]]]
) -> tuple[Head, Body]:
    """As `relay`, in async code."""
    if not exchange.live:
        await asettle(exchange)
        playback = Playback(exchange)
        if playback.head is None:
            await sleep(playback.patience)
            raise_with_context(playback.ending())
        return playback.head, _Served(playback)
    with exchange.running():
        head, chunks = await send()
    recorder = Recorder(exchange, head)
    body = _Live(recorder, chunks)
    if not recorder.whole:
        return head, body
    while await body.aread():
        pass
    reply = recorder.finish()
    return reply.head, Body(reply.chunks)


class BodyStream:
    """Presents a `Body` as an httpx byte stream, and closes the real stream or response with it."""

    def __init__(self, body: Body, real: Any) -> None:
        self._body, self._real = body, real

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._body.read, b"")

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while chunk := await self._body.aread():
            yield chunk

    def close(self) -> None:
        try:
            self._body.leave()
        finally:
            if self._real is not None and not getattr(self._real, "is_closed", False):
                self._real.close()

    async def aclose(self) -> None:
        try:
            self._body.leave()
        finally:
            if self._real is not None and not getattr(self._real, "is_closed", False):
                await self._real.aclose()
