"""`urllib.request`, at the method through which its HTTP and HTTPS handlers send. Other handlers run as they do."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from http.client import HTTPResponse, IncompleteRead
from types import SimpleNamespace
from typing import Any
from urllib.error import URLError

from agenttape.adapter import Hook, Json, Seams, http, is_taping
from agenttape.clients.files import BLOCK, BodyFile, content_of, header_pairs, is_streamed, message_of

__tracebackhide__ = True

_OWN_ERRORS = ["urllib", "http", "ssl", "ConnectionResetError"]


def _opener(original: Any) -> Any:
    def do_open(handler: Any, http_class: Any, req: Any, **options: Any) -> Any:
        if not (is_taping() and req.host):
            return original(handler, http_class, req, **options)
        method, streamed = req.get_method(), is_streamed(req.data)
        headers = header_pairs({**req.headers, **req.unredirected_hdrs})
        if not http.is_wanted(method, req.full_url, dict(headers), streamed=streamed):
            return original(handler, http_class, req, **options)
        data = content_of(req.data)
        outgoing = _with_data(req, data) if streamed else req
        exchange = http.begin(http.Request(method, req.full_url, headers, data), _failure, decodes=False)
        if exchange is None:
            return original(handler, http_class, outgoing, **options)
        real: Any = None

        def send() -> tuple[http.Head, Iterator[bytes]]:
            nonlocal real
            real = original(handler, http_class, outgoing, **options)
            return http.Head(real.status, list(real.headers.items()), real.reason), _arriving(real)

        head, body = http.relay(exchange, send)
        return _Response(req, head, BodyFile(body, real))

    return do_open


def _with_data(req: Any, data: bytes) -> Any:
    """Returns a copy of a request whose stream has been read, with the same headers."""
    outgoing = copy.copy(req)
    outgoing.headers, outgoing.unredirected_hdrs = (
        {},
        {},
    )  # Setting the data would remove its length from them.
    outgoing.data = data
    outgoing.headers, outgoing.unredirected_hdrs = req.headers, req.unredirected_hdrs
    return outgoing


def _arriving(real: HTTPResponse) -> Iterator[bytes]:
    yield from iter(lambda: real.read1(BLOCK), b"")
    if real.length:  # `read1` passes over a body that ends early, where `read` raises.
        raise IncompleteRead(b"", real.length)


def _failure(error: Json, answering: bool) -> BaseException:
    def lost(message: str) -> BaseException:
        return ConnectionResetError(message) if answering else URLError(ConnectionError(message))

    return http.client_error(error, _OWN_ERRORS, timeout=TimeoutError, connection=lost)


class _Response(HTTPResponse):
    """The response that `do_open` returns, over a body that has no chunk markers in it."""

    def __init__(self, req: Any, head: http.Head, file: BodyFile) -> None:
        connection: Any = SimpleNamespace(makefile=lambda mode: file)
        super().__init__(connection, method=req.get_method())
        self.headers, self.url = message_of(head), req.get_full_url()
        self.status = self.code = head.status
        self.reason = self.msg = head.reason  # type: ignore[assignment]  # urllib puts the reason there.
        self.version, self.chunked, self.will_close = getattr(file.real, "version", 11), False, True
        length = self.headers.get("content-length", "")
        self.length = int(length) if length.isdecimal() and "transfer-encoding" not in self.headers else None
        if head.status in (204, 304):
            self.length = 0

    def __del__(self) -> None:
        """The end of the tape saves a body that nobody closed. A finaliser could run inside the engine."""


install = Seams(Hook("urllib.request:AbstractHTTPHandler.do_open", _opener))
