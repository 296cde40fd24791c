"""The bodies of streamed replies: real ones on their way through, and served ones."""

from __future__ import annotations

import functools
import time
from collections.abc import AsyncIterator, Iterator
from typing import Any

from agenttape.adapter import Exchange, Json
from agenttape.cassette.raised import raise_with_context
from agenttape.clients.sdk_call import OPENED, ErrorEvent, SdkCall
from agenttape.runtime.waiting import sleep


class _Relay:
    """Gives the reader each piece of a real body as it arrives, and the exchange each event."""

    def __init__(self, exchange: Exchange, call: SdkCall, source: Any) -> None:
        self._exchange, self._call, self._source = exchange, call, source
        self._parser = call.parser()
        # Kept, because the SDK iterates a second time to drain what follows the last event.
        self._pieces: Any = None

    @property
    def elapsed(self) -> Any:
        return getattr(self._source.stream, "elapsed", None)

    def note(self, data: bytes | None) -> None:
        """Take the next bytes, or `None` at the end."""
        for event in self._parser.close(exact=True) if data is None else self._parser.feed(data):
            # Whether an SDK raises on an event that was cut short is left to it.
            if not event.lacks and (error := self._call.codec.dump_error_event(event)):
                self._exchange.fail(ErrorEvent(error))
            self._exchange.add(event)
        if data is None:
            self._exchange.finish_stream()

    def __iter__(self) -> Iterator[bytes]:
        self._pieces = self._pieces or self._source.iter_bytes()
        while True:
            with self._exchange.running():
                data = next(self._pieces, None)
            self.note(data)
            if data is None:
                return
            yield data

    async def __aiter__(self) -> AsyncIterator[bytes]:
        self._pieces = self._pieces or self._source.aiter_bytes()
        while True:
            with self._exchange.running():
                data = await anext(self._pieces, None)
            self.note(data)
            if data is None:
                return
            yield data

    def close(self) -> None:
        try:
            self._exchange.abandon()
        finally:
            self._source.close()

    async def aclose(self) -> None:
        try:
            self._exchange.abandon()
        finally:
            await self._source.aclose()


class _Served:
    """The body of a served stream."""

    def __init__(self, exchange: Exchange, call: SdkCall) -> None:
        self._exchange, self._call = exchange, call
        self._left = self._pieces()

    def __iter__(self) -> Iterator[bytes]:
        yield from self._left
        if self._raises():
            time.sleep(self._exchange.patience())
            raise_with_context(self._exchange.ending())

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for data in self._left:
            yield data
        if self._raises():
            await sleep(self._exchange.patience())
            raise_with_context(self._exchange.ending())

    def _pieces(self) -> Iterator[bytes]:
        yield from self._exchange.chunks()
        if _is_event(error := self._exchange.answer.error):
            yield from self._call.framing.write([self._call.codec.load_error_event(dict(error or {}))])

    def _raises(self) -> bool:
        return self._exchange.fails and not _is_event(self._exchange.answer.error)


def _is_event(error: Json | None) -> bool:
    """Whether an error came as an event of a stream, which the SDK raises on."""
    return error is not None and "body" in error and "status" not in error


@functools.cache
def for_library(cls: type, http: Any) -> Any:
    """The class as a byte stream of this HTTP library, sync and async."""
    return type(cls.__name__, (cls, http.SyncByteStream, http.AsyncByteStream), {})


def relay(exchange: Exchange, call: SdkCall, response: Any) -> None:
    """Have a real streamed response recorded as it is read."""
    call.reply_headers = response.headers.copy()
    exchange.add(OPENED)
    if response.is_stream_consumed:
        whole = _Relay(exchange, call, response)
        whole.note(response.content)
        whole.note(None)
        return
    source = call.http.Response(
        200, headers=call.reply_headers, stream=response.stream, request=response.request
    )
    response.headers.pop("content-encoding", None)
    response.stream = for_library(_Relay, call.http)(exchange, call, source)


def opens(exchange: Exchange) -> bool:
    """Whether a served call got as far as a stream."""
    answer = exchange.answer
    if answer.error is not None:
        return "partial" in answer.error or _is_event(answer.error)
    return answer.response is not None or answer.abandoned == "closed"


def served(exchange: Exchange, call: SdkCall) -> Any:
    """The streamed response for a served call."""
    answer = exchange.answer
    with exchange.serving():
        headers = call.codec.load_headers(answer.response or (answer.error or {}).get("partial") or {})
    headers["content-type"] = call.framing.content_type
    return call.reply(200, headers, stream=for_library(_Served, call.http)(exchange, call))
