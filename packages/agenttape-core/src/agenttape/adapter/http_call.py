"""An HTTP request as a call of the engine, for every HTTP client and for the proxy. Nothing here does I/O.

A reply is a stream whose first item is its `Head`, and whose others are the bytes of its body.
"""

from __future__ import annotations

import copy
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, cast
from urllib.parse import urlsplit

from agenttape import wire
from agenttape.adapter import rpc_cancellation
from agenttape.cassette.event import Json
from agenttape.cassette.raised import load_error
from agenttape.cassette.values import BadValue
from agenttape.engine.call import Call
from agenttape.engine.exchange import Exchange
from agenttape.errors import TapeError
from agenttape.protocols import aws, http, http_routes
from agenttape.protocols.http import Head, Reply, Request
from agenttape.protocols.rpc_streams import PAUSE
from agenttape.redaction import credentials
from agenttape.runtime import guard, hints, scope
from agenttape.wire import patch

__tracebackhide__ = True

Failure = Callable[[Json, bool], BaseException | None]
"""A client's own exception for an `error`, given whether the head had arrived. None: as it was recorded."""

ErrorClass = Callable[[str], BaseException]

_CANCEL_SECONDS = 5.0  # How much later than in the recording a client may cancel a call.
_TAIL = 32  # Bytes of a stream that are looked at again, since a chunk may end inside a word.
_SMALL_UPLOAD = 1_000_000
_MODEL_CALL = Call("llm", "", {})
_OLD_MCP = (
    "MCP's HTTP+SSE transport cannot be replayed, because its answers arrive apart from their requests. "
    "Connect by streamable HTTP or stdio, and record again."
)


def is_wanted(method: str, url: str, headers: Mapping[str, Any], *, streamed: bool = False) -> bool:
    """Whether the tape could want a request, judged before its body is read, which may be `streamed`."""
    frame = scope.current()
    if frame is None or frame.tape is None:
        return False
    if isinstance(headers, dict):
        headers = {name.lower(): value for name, value in headers.items()}
    if streamed and frame.tape.passive and not _is_small(headers):
        if not scope.enclosing(frame.inside):
            frame.tape.note_fault(
                "an upload is not recorded", "its body is a stream of large or unknown size"
            )
        return False
    if method == "CONNECT" or str(headers.get("upgrade", "h2c")).lower() != "h2c":
        # What follows is no longer HTTP. The guard would not see it go out on a connection that is open.
        guard.check(*http.address(url))
        return False
    inside, allowed = frame.inside, frame.tape.options.allow_hosts
    inside = scope.enclosing(inside)
    if not inside and not (allowed and allowed.allow(*http.address(url))):
        return True
    if not inside:
        return method == "POST" and not streamed  # An allowed host frees no model call, and no MCP tool.
    if streamed or cast("Exchange", inside).covers(_MODEL_CALL):
        return False
    return wire.find(method, urlsplit(url).path) is not None


def _is_small(headers: Mapping[str, Any]) -> bool:
    """Whether a body can be read ahead without the program's noticing."""
    length = str(headers.get("content-length", ""))
    return length.isdecimal() and int(length) <= _SMALL_UPLOAD


class Refusal(Exception):
    """A reply that is stored as an `error`, on its way to or from the engine."""

    def __init__(self, error: Json, reply: Reply) -> None:
        self.error, self.reply = error, reply


class HttpCall(Call):
    """A request of any of the three routes. Hand its exchange to a `Recorder` or a `Playback`."""

    on_wire = True
    may_rerun = False  # An MCP tool runs on its server, out of the guard's reach.

    def __init__(
        self,
        request: Request,
        failure: Failure | None = None,
        *,
        decodes: bool = True,
        in_format_1: bool = True,
    ) -> None:
        self.headers = http.by_name(request.headers)
        if call_id := self.headers.get("amz-sdk-invocation-id"):
            request = _alike_in_every_run(request, call_id)
        self.route = route = http_routes.classify(request)
        super().__init__(route.kind, route.name, route.request)
        self.provider = route.provider
        if isinstance(route, http_routes.RpcRoute):
            rpc_cancellation.note(route)
        self.credentials = list(credentials(request.headers, request.url))
        if route.kind in ("http", "rpc"):
            host, port = http.address(request.url)
            self.host = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
        self.answering = False
        """Whether the program has been given the head."""
        self._failure, self._in_format_1 = failure, in_format_1
        self._keeps_encoding = route.kind == "http" and not decodes

    def as_format_1(self) -> Call | None:
        if not self._in_format_1:
            return None
        route = http_routes.in_format_1(self.route)
        if route is self.route:
            return self
        tape = scope.responsible()
        if route.kind == "http" and tape and tape.options.allow_hosts.allow(*http.address(route.sent.url)):
            return None  # Format 1 did not know this for a model's call, and let it through.
        old = copy.copy(self)
        old.route, old.provider = route, route.provider
        old.kind, old.name, old.request = route.kind, route.name, route.request
        return old

    def dump(self, result: Reply) -> Json:
        return self._dump(result, False)

    def _dump(self, reply: Reply, partial: bool) -> Json:
        response = self.route.dump(reply, partial=partial)
        return http.with_encoding(response, reply.head) if self._keeps_encoding else response

    def load(self, response: Json) -> Reply:
        return self._load(response, False)

    def _load(self, response: Json, partial: bool) -> Reply:
        try:
            return self.route.load(response, partial=partial)
        except patch.MISSHAPEN as error:
            raise BadValue(f"its response is not in the shape of an {self.kind} event ({error!r})") from None

    def dump_stream(self, kept: list[Any]) -> Json:
        # A stream that ran to its end is finished through `dump`.
        return self._dump(Reply(kept[0], kept[1:]), not self.is_whole(kept))

    def load_stream(self, response: Json) -> Iterable[Any]:
        head, chunks = self._load(response, False)
        return [head, *chunks]

    def load_partial(self, response: Json) -> Iterable[Any]:
        head, chunks = self._load(response, True)
        return [head, *chunks]

    def is_whole(self, kept: list[Any]) -> bool:
        return self.route.is_whole(Reply(kept[0], kept[1:]))

    def dump_error(self, error: BaseException) -> Json:
        if isinstance(error, Refusal):
            return error.error
        stored = super().dump_error(error)
        stored.pop("url", None)  # The request has it.
        return stored

    def load_error(self, error: Json) -> BaseException:
        if reply := self.route.load_error(error):
            return Refusal(error, reply)
        return (self._failure and self._failure(error, self.answering)) or super().load_error(error)


def _alike_in_every_run(request: Request, call_id: str) -> Request:
    """Returns a request of an AWS SDK without what that SDK chose at random, or by its credentials."""
    url = aws.without_tokens(aws.without_account(request.url).encode(), call_id).decode()
    headers = [
        (name, aws.without_tokens(value.encode(errors="replace"), call_id).decode())
        if name.lower().startswith("x-amz")
        else (name, value)
        for name, value in request.headers
    ]
    return request._replace(url=url, headers=headers, body=aws.without_tokens(request.body, call_id))


def trouble(error: Json, *own: str) -> str | None:
    """`timeout` or `connection`, for an `error` of the network that none of the `own` packages raised."""
    names = [error.get("type") or "ConnectionError", *error.get("bases", ())]
    if re.split(r"[.:]", names[0])[0] in own:
        return None
    if names[0] == "urllib.error:URLError":  # It wraps every failure to connect.
        return "timeout" if "timed out" in error.get("message", "") else "connection"
    if any("NewConnectionError" in name for name in names):  # urllib3 derives it from its timeouts.
        return "connection"
    if any("Timeout" in name for name in names):
        return "timeout"
    broken = (
        r"Connect|Disconnect|BrokenPipe|IncompleteRead|(?:Transport|Protocol|Payload|ChunkedEncoding)Error"
    )
    return "connection" if any(re.search(broken, name) for name in names) else None


def client_error(
    error: Json, own: Iterable[str], *, timeout: ErrorClass, connection: ErrorClass
) -> BaseException:
    """The exception for an `error`. A network failure that is not the client's `own` becomes one that is."""
    make = {"timeout": timeout, "connection": connection}.get(trouble(error, *own) or "")
    return make(error.get("message", "")) if make else load_error(error)


def _is_old_mcp_stream(response: Json) -> bool:
    """Such a stream first names where to post, and then carries the answers."""
    events = response.get("events")
    return patch.dig(events, (0, "event")) == "endpoint" and "jsonrpc" in str(patch.dig(events, (1,)))


class Recorder:
    """A live reply, from the moment that its head has arrived.

    If `whole`, read all of the body and give the program what `finish` returns. Otherwise pass each chunk on
    after `add`. Do each read inside `exchange.running()`, and call `abandon` if the reader leaves.
    """

    def __init__(self, exchange: Exchange, head: Head) -> None:
        assert isinstance(exchange.call, HttpCall)
        self.exchange, self._route = exchange, exchange.call.route
        self._head = head
        self._chunks: list[bytes] = []
        self._tail, self._is_failing = b"", False
        self._streams = self._route.streams(head)
        self.whole = exchange.held or not self._streams
        if self._streams:
            exchange.add(head)
        if self._route.sent.method in ("GET", "HEAD") and (advice := hints.download("")):
            exchange.event.optional = True  # With a warm cache, the replay will not ask for it.
            if exchange.tape.mode in ("record", "extend"):
                scope.warn(f"{exchange.tape.label} records a download. {advice[0]}", stacklevel=2)
        elif exchange.tape.mode in ("record", "extend") and self._route.kind == "http":
            for sentence in hints.upload(self._route.sent.method, self._route.sent.url):
                scope.warn(f"{exchange.tape.label} records {self._route.name}. {sentence}", stacklevel=2)

    def add(self, chunk: bytes) -> None:
        if chunk and not self.exchange.ended:
            self._chunks.append(chunk)
            if self._streams:
                self.exchange.add(chunk)
                self._look_for_failure(chunk)

    def _look_for_failure(self, chunk: bytes) -> None:
        """botocore raises on an event that reports an error, and neither reads on nor closes the stream."""
        recent = self._tail + chunk
        self._tail = recent[-_TAIL:]
        self._is_failing = self._is_failing or self._route.may_report_failure(recent)
        if self._is_failing and not self.whole:
            self._refused(Reply(self._head, self._chunks))

    def finish(self) -> Reply:
        """The body has ended. Returns the whole reply, corrupted if a fault asks for that."""
        reply = Reply(self._head, self._chunks)
        if self.exchange.ended or self._refused(reply):
            return reply
        self.exchange.finish(reply)
        return self.exchange.result() if self.exchange.held else reply

    def abandon(self, how: str = "closed") -> None:
        # An SDK leaves a stream at the event that reports an error.
        if not self.exchange.ended and not (self._streams and self._refused(Reply(self._head, self._chunks))):
            self.exchange.abandon(how)

    def _refused(self, reply: Reply) -> bool:
        if error := self._route.dump_error(reply):
            self.exchange.fail(Refusal(error, reply))
        return error is not None


class Playback:
    """A served reply. Make it after `settle` or `asettle`.

    Give the program `head`, unless it is None, and then `chunks`. An empty chunk means: wait a moment, and
    go on. Then, if it `fails`, wait for `patience` seconds, in which a reader that was cancelled when recorded
    will be again, and raise `ending()`.
    """

    def __init__(self, exchange: Exchange) -> None:
        assert isinstance(exchange.call, HttpCall)
        self.exchange, self.patience = exchange, exchange.patience()
        if _is_old_mcp_stream(exchange.answer.response or {}):
            raise exchange.tape.stick(TapeError(f"{exchange.tape.label}: {_OLD_MCP}"))
        items = list(exchange.chunks())
        exchange.call.answering = bool(items)
        self._error = exchange.ending() if exchange.answer.error is not None else None
        self.fails = exchange.fails
        if isinstance(self._error, Refusal):
            head, chunks = self._error.reply
            continues = items and not self._error.error.get("status")
            items, self.fails = [*items, *chunks] if continues else [head, *chunks], False
        self.head: Head | None = items[0] if items else None
        self.pauses = any(item is PAUSE for item in items)
        """Whether the rest of the reply waits until the client has cancelled the call."""
        self.chunks = self._paced(items[1:], exchange.call.route)

    def _paced(self, chunks: list[bytes], route: http_routes.Route) -> Iterator[bytes]:
        deadline = time.monotonic() + (self.exchange.answer.duration_ms or 0) / 1000 + _CANCEL_SECONDS
        for chunk in chunks:
            if chunk is PAUSE and isinstance(route, http_routes.RpcRoute):
                # A client that does not cancel gets the rest, and leaves its notification unplayed.
                while not (route.cancelled or self.exchange.tape.closed) and time.monotonic() < deadline:
                    yield b""
            elif chunk:
                yield chunk

    def ending(self) -> BaseException:
        if self._error is None and self.exchange.tape.closed:
            return self.exchange.call.load_error(
                {"type": "ConnectionError", "message": "The tape has ended."}
            )
        return self._error or self.exchange.ending()
