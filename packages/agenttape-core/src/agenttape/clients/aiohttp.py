"""aiohttp's client, through a middleware that stands last before the connection."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import AsyncIterator
from types import SimpleNamespace
from typing import Any

from agenttape.adapter import Hook, Json, Needs, Patches, Refusal, Seams, is_taping
from agenttape.adapter.http import Body, Head, arelay, begin, client_error, is_wanted
from agenttape.clients.versions import is_at_least, since
from agenttape.protocols import http

__tracebackhide__ = True

_DECOMPRESSED = ("gzip", "deflate", "br", "zstd")
_REQUEST = "aiohttp:ClientSession._request"
_RAW_COOKIES = "aiohttp:ClientResponse._raw_cookie_headers"
_NEEDS = {
    "aiohttp:ClientSession": ("_middlewares", "_read_bufsize"),
    "aiohttp:ClientRequest": ("_body", "_timer", "_traces"),
    "aiohttp:ClientResponse": ("_closed", "_headers", "_raw_headers", "_response_eof"),
    "aiohttp:ClientConnectorError": ("_os_error",),
    "aiohttp:StreamReader": ("_exception", "_wait"),
    "aiohttp.base_protocol:BaseProtocol": ("_reading_paused",),
}


def seams() -> Seams:
    if not is_at_least("aiohttp", (3, 12)):
        # Frameworks import aiohttp without using it, so an old one fails only when it makes a request.
        what = f"a request through aiohttp {sys.modules['aiohttp'].__version__}"
        return Seams(Refusal(_REQUEST, what, "Install aiohttp 3.12 or later."))
    return _supported_seams()


@functools.cache
def _supported_seams() -> Seams:
    return Seams(
        Hook(_REQUEST, _requester),
        Needs(f"{_REQUEST}.middlewares"),
        Needs(_RAW_COOKIES, when=since((3, 13), _RAW_COOKIES)),
        [Needs(f"{owner}.{name}") for owner, names in _NEEDS.items() for name in names],
    )


def install(patches: Patches) -> None:
    seams()(patches)


def _requester(original: Any) -> Any:
    async def request(session: Any, *args: Any, **kwargs: Any) -> Any:
        if is_taping():
            theirs, decompress = kwargs.get("middlewares"), kwargs.get("auto_decompress")
            ours = functools.partial(_tape, session.auto_decompress if decompress is None else decompress)
            kwargs["middlewares"] = (*(session._middlewares or () if theirs is None else theirs), ours)
        return await original(session, *args, **kwargs)

    return request


async def _tape(decompress: bool, request: Any, handler: Any) -> Any:

    url = str(request.url)
    streamed = not isinstance(request.body, bytes | sys.modules["aiohttp"].BytesPayload)
    if not is_wanted(request.method, url, request.headers, streamed=streamed):
        return await handler(request)
    # With `compress`, the header is set already but the body is compressed only on its way out.
    headers = [
        pair for pair in request.headers.items() if not (request.compress and pair[0] == "Content-Encoding")
    ]
    sent = http.Request(request.method, url, headers, await _content(request))
    exchange = begin(sent, _failure, in_format_1=True)
    if exchange is None:
        return await handler(request)
    real: Any = None
    real_head = None

    async def send() -> tuple[Head, AsyncIterator[bytes]]:
        nonlocal real, real_head
        real = await handler(request)
        real_head = http.Head(real.status, [(str(k), v) for k, v in real.headers.items()], real.reason or "")
        if decompress and real.headers.get("Content-Encoding", "").lower() in _DECOMPRESSED:
            real_head = http.unencoded(real_head)
        return real_head, _arriving(real.content)

    try:
        head, body = await arelay(exchange, send)
    except BaseException:
        if real is not None:
            real.close()
        raise
    reader = _reader_class()(body, request)
    if http.header(head.headers, "content-length"):
        # A small body comes with its head, and the program may never ask for it.
        while head is real_head and real.content.is_eof() and not reader.is_eof():
            await reader.pull()
        if not reader.is_eof() and (rest := body.rest()) is not None:
            reader.feed_data(rest)
            reader.feed_eof()
    if head is not real_head:
        return _response(request, head, reader)
    real.content = reader
    return real


class _Sink:
    """Takes the place of a connection, for a body to be written to."""

    def __init__(self) -> None:
        self.data = bytearray()

    async def write(self, chunk: bytes, **_: Any) -> None:
        self.data += chunk


async def _content(request: Any) -> bytes:
    payload, aiohttp = request.body, sys.modules["aiohttp"]
    if isinstance(payload, bytes):
        return payload
    sink = _Sink()
    await payload.write(sink)
    if not isinstance(payload, aiohttp.BytesPayload):
        # Reading may have used it up. The headers that describe it stay right.
        await payload.close()
        request._body = aiohttp.BytesPayload(bytes(sink.data), content_type=payload.content_type)
    return bytes(sink.data)


async def _arriving(content: Any) -> AsyncIterator[bytes]:
    while not content.at_eof():
        yield (await content.readchunk())[0]


def _failure(error: Json, answering: bool) -> BaseException:

    aiohttp = sys.modules["aiohttp"]
    # A session's total timeout is a bare TimeoutError, with no message.
    own = ["aiohttp"] if error.get("message") else ["aiohttp", "TimeoutError"]
    broken = aiohttp.ClientPayloadError if answering else aiohttp.ClientConnectionError
    made = client_error(error, own, timeout=aiohttp.SocketTimeoutError, connection=broken)
    if isinstance(made, OSError) and isinstance(cause := vars(made).get("_os_error"), OSError):
        made.errno, made.strerror = cause.errno, cause.strerror  # Its text is made from these.
    return made


def _response(request: Any, head: Head, reader: Any) -> Any:
    from multidict import CIMultiDict, CIMultiDictProxy

    aiohttp = sys.modules["aiohttp"]
    given = {"writer": None, "continue100": None, "timer": request._timer, "traces": request._traces}
    if _takes_stream_writer():
        given["stream_writer"] = SimpleNamespace(output_size=0)
    response = request.response_class(
        request.method,
        request.original_url,
        request_info=request.request_info,
        loop=request.loop,
        session=request.session,
        **given,
    )
    response.version, response.status, response.reason = aiohttp.HttpVersion11, head.status, head.reason
    response._headers = CIMultiDictProxy(CIMultiDict(head.headers))
    response._raw_headers = tuple(
        (name.encode(), value.encode("utf-8", "replace")) for name, value in head.headers
    )
    response._raw_cookie_headers = tuple(response._headers.getall("set-cookie", ())) or None
    response.content, response._closed = reader, False
    reader.on_eof(response._response_eof)
    return response


@functools.cache
def _takes_stream_writer() -> bool:
    return "stream_writer" in inspect.signature(sys.modules["aiohttp"].ClientResponse).parameters


class _NoFlowControl:
    connected = True
    _reading_paused = False

    def pause_reading(self, **_: Any) -> None: ...

    def resume_reading(self, **_: Any) -> None: ...


@functools.cache
def _reader_class() -> Any:
    from aiohttp import StreamReader

    class Reader(StreamReader):
        """aiohttp's reader waits to be fed. This one fetches its next chunk itself."""

        def __init__(self, body: Body, request: Any) -> None:
            protocol: Any = _NoFlowControl()
            super().__init__(protocol, request.session._read_bufsize, timer=request._timer, loop=request.loop)
            self._body = body

        async def pull(self) -> None:
            if chunk := await self._body.aread():
                self.begin_http_chunk_receiving()
                self.feed_data(chunk)
                self.end_http_chunk_receiving()
            elif self._exception is not None:
                raise self._exception
            else:
                self.feed_eof()

        async def _wait(self, func_name: str) -> None:
            try:
                await self.pull()
            except Exception as error:
                self._exception = error
                raise

        async def wait_eof(self) -> None:
            while not self.is_eof():
                await self._wait("wait_eof")

        def set_exception(self, *args: Any, **kwargs: Any) -> None:
            """This is how a response tells its reader that it has been closed or released."""
            super().set_exception(*args, **kwargs)
            self._body.leave()

    return Reader
