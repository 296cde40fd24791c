"""httpx and httpx2, at their network transports. ASGI, WSGI and mock transports are left alone."""

from __future__ import annotations

import functools
import sys
from collections.abc import AsyncIterator, Iterator
from typing import Any

from agenttape.adapter import Exchange, Hook, Json, Needs, Patches, Seams, is_taping
from agenttape.adapter.http import Body, Head, Request, arelay, begin, client_error, is_wanted, relay
from agenttape.adapter.http_relay import BodyStream
from agenttape.clients.mocks import respx_answers

__tracebackhide__ = True


def seams(package: str) -> Seams:
    return _seams(package, sys.modules[package])


@functools.lru_cache(maxsize=4)
def _seams(package: str, httpx: Any) -> Seams:
    return Seams(
        Hook(f"{package}:HTTPTransport.handle_request", functools.partial(_handler, httpx)),
        Hook(f"{package}:AsyncHTTPTransport.handle_async_request", functools.partial(_async_handler, httpx)),
        # By this the hooks on the SDKs find a mock transport.
        [Needs(f"{package}:{client}._transport_for_url") for client in ("Client", "AsyncClient")],
    )


def install(patches: Patches) -> None:
    # One of the two may be an alias of the other, which has its own hooks.
    if sys.modules[patches.package].__name__ == patches.package:
        seams(patches.package)(patches)


def _handler(httpx: Any, original: Any) -> Any:
    def handle_request(transport: Any, request: Any) -> Any:
        if not _is_wanted(httpx, request):
            return original(transport, request)

        request.read()
        if (exchange := _begin(httpx, request)) is None:
            return original(transport, request)
        real = None

        def send() -> tuple[Head, Iterator[bytes]]:
            nonlocal real
            real = original(transport, request)
            return _head(real), iter(real.stream)

        try:
            return _response(httpx, *relay(exchange, send), real)
        except BaseException:
            if real is not None:
                real.close()
            raise

    return handle_request


def _async_handler(httpx: Any, original: Any) -> Any:
    async def handle_async_request(transport: Any, request: Any) -> Any:
        if not _is_wanted(httpx, request):
            return await original(transport, request)

        await request.aread()
        if (exchange := _begin(httpx, request)) is None:
            return await original(transport, request)
        real = None

        async def send() -> tuple[Head, AsyncIterator[bytes]]:
            nonlocal real
            real = await original(transport, request)
            return _head(real), aiter(real.stream)

        try:
            return _response(httpx, *await arelay(exchange, send), real)
        except BaseException:
            if real is not None:
                await real.aclose()
            raise

    return handle_async_request


def _is_wanted(httpx: Any, request: Any) -> bool:
    # With no scheme that it knows, the transport fails by itself.
    if not is_taping() or request.url.scheme not in ("http", "https", "ws", "wss"):
        return False

    streamed = not isinstance(request.stream, httpx.ByteStream)
    return is_wanted(request.method, str(request.url), request.headers, streamed=streamed)


def _begin(httpx: Any, request: Any) -> Exchange | None:
    if respx_answers(httpx, request):
        return None

    # The stream, not `content`: an auth flow or a redirect may have replaced it.
    body = b"".join(request.stream) if isinstance(request.stream, httpx.ByteStream) else request.content
    sent = Request(request.method, str(request.url), request.headers.multi_items(), body)
    return begin(sent, functools.partial(_failure, httpx, request), in_format_1=True)


def _failure(httpx: Any, request: Any, error: Json, answering: bool) -> BaseException:

    broken = httpx.ReadError if answering else httpx.ConnectError
    made = client_error(error, [httpx.__name__], timeout=httpx.ReadTimeout, connection=broken)
    if isinstance(made, httpx.RequestError):
        made.request = request
    return made


def _head(response: Any) -> Head:

    return Head(response.status_code, response.headers.multi_items(), response.reason_phrase)


def _response(httpx: Any, head: Head, body: Body, real: Any) -> Any:
    stream = _stream_class(httpx)(body, real and real.stream)
    if real is not None and head == _head(real):
        real.stream = stream
        return real
    headers = [(name.encode(), value.encode("utf-8", "replace")) for name, value in head.headers]
    extensions = {"http_version": b"HTTP/1.1", "reason_phrase": head.reason.encode("ascii", "ignore")}
    return httpx.Response(head.status, headers=headers, stream=stream, extensions=extensions)


@functools.cache
def _stream_class(httpx: Any) -> Any:
    return type("Stream", (BodyStream, httpx.SyncByteStream, httpx.AsyncByteStream), {})
