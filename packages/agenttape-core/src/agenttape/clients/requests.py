"""requests, at its network adapter. An adapter with a `send` of its own, such as a mock, is left alone."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

from agenttape.adapter import Exchange, Hook, Json, Needs, Seams, is_taping
from agenttape.adapter.http import Head, Request, begin, client_error, is_wanted, relay
from agenttape.clients import urllib3_response
from agenttape.clients.files import content_of, header_pairs
from agenttape.clients.requests_retries import Retries

__tracebackhide__ = True


def _sender(original: Any) -> Any:
    def send(adapter: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_taping():
            return original(adapter, request, *args, **kwargs)

        streamed = not isinstance(request.body, str | bytes | None)
        if not is_wanted(request.method, request.url, request.headers, streamed=streamed):
            return original(adapter, request, *args, **kwargs)
        outgoing, data = request, content_of(request.body)
        if streamed:
            outgoing = request.copy()
            outgoing.body = data
        sent = Request(request.method, request.url, header_pairs(request.headers), data)
        retries = Retries(adapter, request)
        while exchange := begin(sent, functools.partial(_failure, request), in_format_1=True):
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
        return real_head, urllib3_response.arriving(real.raw)

    try:
        head, body = relay(exchange, for_real)
    except sys.modules["urllib3"].exceptions.HTTPError as error:
        # A reply that is read whole fails here, where `Response.content` cannot translate it.
        raise _as_requests(error, request) from error
    real_raw = real.raw if real is not None else None
    raw = urllib3_response.raw_response(request.method, request.url, head, body, real_raw)
    if head is not real_head:
        return adapter.build_response(request, raw)
    real.raw, real.request = raw, request
    return real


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
        "NewConnectionError": errors.ConnectionError,
        "ConnectTimeoutError": errors.ConnectTimeout,
        # urllib3 names the limit only in a timeout before the head, which a recording through it may hold.
        "ReadTimeoutError": errors.ReadTimeout if "read timeout=" in str(error) else errors.ConnectionError,
        "SSLError": errors.SSLError,
    }
    made = next((named[cls.__name__] for cls in type(error).__mro__ if cls.__name__ in named), None)
    return (made or errors.ConnectionError)(error, request=request)  # type: ignore[no-any-return]


install = Seams(
    Hook("requests.adapters:HTTPAdapter.send", _sender),
    Needs("requests.cookies:extract_cookies_to_jar._original_response"),
    urllib3_response.NEEDS,
)
