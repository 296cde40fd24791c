"""urllib3, and so boto3, at each try of a request. Its redirects and retries run in replay as they did live."""

from __future__ import annotations

import functools
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from agenttape.adapter import Exchange, Hook, Json, Needs, Patches, Seams, http, is_taping
from agenttape.clients import urllib3_response
from agenttape.clients.files import content_of, header_pairs, is_streamed
from agenttape.clients.versions import is_at_least

__tracebackhide__ = True

_TRY = "urllib3:HTTPConnectionPool._make_request"
_UNREAD = {"preload_content": False, "decode_content": False, "response_conn": None}

_unopened_tunnels: weakref.WeakKeyDictionary[Any, Callable[[Any, Any], None]] = weakref.WeakKeyDictionary()
"""The connections whose way through a proxy is to be opened only if their request is really sent."""


@functools.cache
def seams() -> Seams:
    if not is_at_least("urllib3", (2,)):
        return Seams()  # requests is taped above it, and the guard reports any other use.
    return Seams(
        Hook(_TRY, _request_maker),
        Hook("urllib3:HTTPSConnectionPool._prepare_proxy", _tunnel_opener),
        [Needs(f"{_TRY}.{name}") for name in ("body", "headers", "retries", *_UNREAD)],
        Needs("urllib3:HTTPConnectionPool._raise_timeout"),
        Needs("urllib3:HTTPResponse._body"),
        Needs("urllib3:HTTPResponse._connection"),
        Needs("urllib3:HTTPResponse._pool"),
        Needs("urllib3.connection:HTTPConnection._has_connected_to_proxy"),
        urllib3_response.NEEDS,
    )


def install(patches: Patches) -> None:
    seams()(patches)


def _tunnel_opener(original: Any) -> Any:
    def prepare_proxy(pool: Any, conn: Any) -> None:
        if is_taping():
            _unopened_tunnels[conn] = original
        else:
            original(pool, conn)

    return prepare_proxy


def _request_maker(original: Any) -> Any:
    def make_request(pool: Any, conn: Any, method: str, url: str, **options: Any) -> Any:
        open_tunnel = _unopened_tunnels.pop(conn, None)

        def send(**changes: Any) -> Any:
            try:
                if open_tunnel:
                    open_tunnel(pool, conn)
            except OSError as error:
                pool._raise_timeout(err=error, url=pool.proxy.url, timeout_value=conn.timeout)
                raise
            return original(pool, conn, method, url, **{**options, **changes})

        if not is_taping():
            return send()
        address, streamed = _absolute(pool, url), is_streamed(options.get("body"))
        headers = header_pairs(options.get("headers") or {})
        if not http.is_wanted(method, address, dict(headers), streamed=streamed):
            return send()
        data = content_of(options.get("body"))
        if streamed:
            options["body"] = iter(
                [data]
            )  # As bytes, it would be given a length that the stream did not have.
        exchange = http.begin(
            http.Request(method, address, headers, data),
            functools.partial(_failure, pool, conn, url),
            decodes=options.get("preload_content", True) and options.get("decode_content", True),
        )
        if exchange is None:
            return send()
        if not exchange.live:
            conn._has_connected_to_proxy = True  # Otherwise urllib3 would blame a proxy for any error.
        raw = _respond(exchange, method, url, lambda: send(**_UNREAD))
        return _as_asked(raw, pool, options)

    return make_request


def _absolute(pool: Any, url: str) -> str:
    if "://" in url.partition("?")[0] and not url.startswith("/"):
        return url
    host = f"[{pool.host}]" if ":" in pool.host else pool.host
    return f"{pool.scheme}://{host}{f':{pool.port}' if pool.port else ''}/{url.removeprefix('/')}"


def _respond(exchange: Exchange, method: str, url: str, send: Callable[[], Any]) -> Any:
    real: Any = None

    def for_real() -> tuple[http.Head, Iterator[bytes]]:
        nonlocal real
        real = send()
        head = http.Head(real.status, list(real.headers.items()), real.reason or "")
        return head, urllib3_response.arriving(real)

    head, body = http.relay(exchange, for_real)
    return urllib3_response.raw_response(method, url, head, body, real)


def _as_asked(raw: Any, pool: Any, options: Json) -> Any:
    """Gives the response what urllib3's own would have had from these options."""
    raw.decode_content = options.get("decode_content", True)
    if options.get("preload_content", True):
        raw._body = raw.read()
    raw.retries, raw._pool, raw._connection = options.get("retries"), pool, options.get("response_conn")
    return raw


def _failure(pool: Any, conn: Any, url: str, error: Json, answering: bool) -> BaseException:
    errors = sys.modules["urllib3"].exceptions
    timeout = functools.partial(errors.ReadTimeoutError, pool, url)
    # At this depth, a connection that is lost before the reply is still the socket's or `http.client`'s error.
    own = ["urllib3"] if answering else ["urllib3", "http", "ssl", "ConnectionResetError"]
    made = http.client_error(error, own, timeout=timeout, connection=errors.ProtocolError)
    if isinstance(made, errors.PoolError):
        made.pool = pool
    if isinstance(made, errors.NewConnectionError):
        made.conn = conn
    return made
