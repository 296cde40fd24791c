"""requests, at its network adapter. An adapter with a `send` of its own, such as a mock, is left alone."""

from __future__ import annotations

import functools
import io
import sys
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

from agenttape.adapter import Exchange, Hook, Json, Needs, Seams, begin, is_taping
from agenttape.clients.http_call import HttpCall, client_error, is_wanted
from agenttape.clients.http_relay import Body, relay
from agenttape.clients.requests_retries import Retries
from agenttape.clients.versions import since
from agenttape.protocols.http import Head, Request

__tracebackhide__ = True

_BLOCK = 65_536
_SHUTDOWN = "urllib3:HTTPResponse._sock_shutdown"


def _sender(original: Any) -> Any:
    def send(adapter: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_taping():
            return original(adapter, request, *args, **kwargs)

        streamed = not isinstance(request.body, str | bytes | None)
        if not is_wanted(request.method, request.url, request.headers, streamed=streamed):
            return original(adapter, request, *args, **kwargs)
        outgoing, data = request, _content(request.body)
        if streamed:
            outgoing = request.copy()
            outgoing.body = data
        headers = [(_text(name), _text(value)) for name, value in request.headers.items()]
        sent = Request(request.method, request.url, headers, data)
        retries = Retries(adapter, request)
        while exchange := begin(lambda: HttpCall(sent, functools.partial(_failure, request))):
            # A recorded event is what came of all of urllib3's tries. A fault stands for one try.
            is_fault = not exchange.live and exchange.answer.origin is None
            try:
                response = _respond(
                    exchange, adapter, request, lambda: original(adapter, outgoing, *args, **kwargs)
                )
            except Exception as error:
                if is_fault and retries.after_error(error):
                    continue
                raise
            if not (is_fault and retries.after_reply(response.raw)):
                if retries.left is not adapter.max_retries:
                    response.raw.retries = retries.left
                return response
        return original(adapter, outgoing, *args, **kwargs)

    return send


def _respond(exchange: Exchange, adapter: Any, request: Any, send: Callable[[], Any]) -> Any:
    real: Any = None
    real_head = None

    def for_real() -> tuple[Head, Iterator[bytes]]:
        nonlocal real, real_head
        real = send()
        real_head = Head(real.status_code, list(real.raw.headers.items()), real.reason or "")
        return real_head, _arriving(real.raw)

    try:
        head, body = relay(exchange, for_real)
    except sys.modules["urllib3"].exceptions.HTTPError as error:
        # A reply that is read whole fails here, where `Response.content` cannot translate it.
        raise _as_requests(error, request) from error
    raw = _raw(request, head, body, real.raw if real is not None else None)
    if head is not real_head:
        return adapter.build_response(request, raw)
    real.raw, real.request = raw, request
    return real


def _text(value: str | bytes) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _content(body: Any) -> bytes:
    if body is None or isinstance(body, str):
        return (body or "").encode()
    if hasattr(body, "read"):
        return b"".join(map(_content, iter(lambda: body.read(_BLOCK) or None, None)))
    try:
        return bytes(memoryview(body))
    except TypeError:
        return b"".join(map(_content, body))


def _arriving(raw: Any) -> Iterator[bytes]:
    """A real body, still compressed, as it arrives."""
    if raw.chunked or not hasattr(raw, "read1"):
        chunks: Iterator[bytes] = raw.stream(_BLOCK, decode_content=False)
        return chunks
    return iter(lambda: raw.read1(_BLOCK, decode_content=False) or b"", b"")


def _failure(request: Any, error: Json, answering: bool) -> BaseException:

    requests, low = sys.modules["requests"], sys.modules["urllib3"].exceptions
    if answering:  # While a body is read, errors are urllib3's, and requests translates them.
        timeout = functools.partial(low.ReadTimeoutError, None, request.url)
        made = client_error(error, ["urllib3"], timeout=timeout, connection=low.ProtocolError)
    else:
        own = ["urllib3", "requests"]
        made = client_error(error, own, timeout=requests.ReadTimeout, connection=requests.ConnectionError)
    if isinstance(made, requests.RequestException):
        made.request = request
    return made


def _as_requests(error: BaseException, request: Any) -> BaseException:
    errors = sys.modules["requests"].exceptions
    named = {
        "ProtocolError": errors.ChunkedEncodingError,
        "ReadTimeoutError": errors.ConnectionError,
        "SSLError": errors.SSLError,
    }
    made = next((named[cls.__name__] for cls in type(error).__mro__ if cls.__name__ in named), None)
    return (made or errors.ConnectionError)(error, request=request)  # type: ignore[no-any-return]


class _File(io.BufferedIOBase):
    """A body, as the file that urllib3 reads."""

    def __init__(self, body: Body, real: Any) -> None:
        self._body, self._real = body, real
        self._ahead = io.BytesIO()

    def read1(self, size: int | None = -1) -> bytes:
        if size != 0 and not (data := self._ahead.read(size)):
            self._ahead = io.BytesIO(self._body.read())
            data = self._ahead.read(size)
        return data if size != 0 else b""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            data = b"".join(iter(self.read1, b""))
            self.close()
            return data
        data = self.read1(size)
        while len(data) < size and (more := self.read1(size - len(data))):
            data += more
        return data

    def close(self) -> None:
        try:
            self._body.leave()
        finally:
            super().close()
            if self._real is not None:
                self._real.close()
                self._real.release_conn()

    def __del__(self) -> None:
        """The end of the tape saves a body that nobody closed. A finaliser could run inside the engine."""


def _raw(request: Any, head: Head, body: Body, real: Any) -> Any:
    from http.client import HTTPMessage

    message = HTTPMessage()
    for name, value in head.headers:
        message[name] = value
    raw = _raw_class()(
        _File(body, real),
        headers=head.headers,
        status=head.status,
        reason=head.reason,
        version=getattr(real, "version", 11),
        retries=getattr(real, "retries", None),
        preload_content=False,
        decode_content=False,
        enforce_content_length=False,
        request_method=request.method,
        request_url=request.url,
    )
    # The cookie jar reads its headers from here.
    raw._original_response = SimpleNamespace(msg=message, close=raw._fp.close, isclosed=lambda: False)
    raw._sock_shutdown = getattr(real, "_sock_shutdown", None)
    return raw


@functools.cache
def _raw_class() -> Any:
    base = sys.modules["urllib3"].HTTPResponse

    def stream(raw: Any, amt: int | None = _BLOCK, decode_content: bool | None = None) -> Iterator[bytes]:
        """A body with no stated length is passed on as it arrives, as urllib3 does with a chunked one."""
        if "content-length" in raw.headers or not hasattr(raw, "read1"):
            return base.stream(raw, amt, decode_content)  # type: ignore[no-any-return]
        return iter(lambda: raw.read1(amt, decode_content), b"")

    return type("HTTPResponse", (base,), {"stream": stream})


install = Seams(
    Hook("requests.adapters:HTTPAdapter.send", _sender),
    Needs("requests.cookies:extract_cookies_to_jar._original_response"),
    Needs("urllib3:HTTPResponse._original_response"),
    Needs("urllib3:HTTPResponse._fp"),
    Needs(_SHUTDOWN, when=since((2, 3), _SHUTDOWN)),
)
