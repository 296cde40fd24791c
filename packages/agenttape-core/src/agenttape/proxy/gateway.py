"""The HTTP gateway: each request becomes a call of the engine, and is then served or forwarded."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import socket
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from typing import Any

from aiohttp import web

from agenttape import wire
from agenttape.adapter import Exchange, Json, asettle
from agenttape.adapter.http_call import HttpCall, Playback, Refusal, trouble
from agenttape.cassette.event import Event
from agenttape.errors import TapeError, UsageError
from agenttape.protocols import http, http_json, rpc
from agenttape.protocols.http import Reply
from agenttape.protocols.http_routes import ModelRoute, RpcRoute
from agenttape.proxy.addresses import Addresses
from agenttape.proxy.client import BadRequest, Client
from agenttape.proxy.command_session import CommandSession, say
from agenttape.proxy.mcp_server_requests import WaitingServerRequests, is_client_response, is_server_request
from agenttape.proxy.order import Order, is_step
from agenttape.proxy.refusals import PARSE_ERROR, json_reply, refusal, rpc_error
from agenttape.proxy.relay import Relay
from agenttape.proxy.upstreams import Upstream, Upstreams
from agenttape.wire import sse

_WAIT_SECONDS = 5.0  # Seconds in which a client that left a stream when it was recorded must leave it again.
_GLANCE = 0.01  # Seconds between looks at whether a client has cancelled its call.
_GRACE = 0.2  # Seconds that requests in flight get, once the proxy is told to stop.


class _Call(HttpCall):
    """An HTTP call that also knows its upstream, and whether the client waits for it."""

    def __init__(self, request: http.Request, upstream: Upstream) -> None:
        super().__init__(request)
        self._upstream = upstream
        accepted = http.header(request.headers, "accept") if request.method == "GET" else ""
        self.listens = http.EVENTS in accepted or self.name == rpc.LISTEN
        """Whether it waits for events, for as long as the client likes."""
        self.in_background = http.EVENTS in accepted and any(
            name.lower() in ("mcp-session-id", "mcp-protocol-version") for name, _ in request.headers
        )
        """Whether it is the stream that an MCP client opens on the side, if it gets round to it."""

    @property
    def is_step(self) -> bool:
        if isinstance(self.route, RpcRoute):
            return is_step(self.route.payload)
        return not (self.in_background or is_client_response(self.request.get("json")))

    def dump(self, result: Reply) -> Json:
        response = super().dump(result)
        return self._upstream.note(response) if self.kind in ("http", "rpc") else response

    def load_error(self, error: Json) -> BaseException:
        if error.get("status") and error.keys() <= {"status", "message"}:
            return Refusal(error, refusal(self.route, error["status"], error.get("message", "")))
        return super().load_error(error)


class _Log(logging.Logger):
    """Prints aiohttp's report of a broken request on one line, without the request's own bytes."""

    def handle(self, record: logging.LogRecord) -> None:
        cause = record.exc_info and record.exc_info[0]
        say(f"a request was dropped: {cause.__name__ if cause else record.getMessage()}")


class Gateway:
    """Listens on loopback, and routes each request to the tape or to its upstream."""

    def __init__(self, session: CommandSession, upstreams: list[Upstream], max_body: int) -> None:
        self._session, self._limit = session, max_body
        recorded = session.tape.recorded.events if session.tape.recorded else []
        self._upstreams = Upstreams(upstreams, recorded)
        self.upstreams = list(self._upstreams.named.values())
        if not session.tape.options.offline:
            for each in self.upstreams:
                _url_of(each)
        gets = (event.head for event in recorded if event.head.get("method") == "GET")
        self._gets = Counter(_stream(head, head.get("headers") or {}) for head in gets)
        # The provider would refuse such a request and carry on. Where none was recorded, so does the proxy.
        self._refuses_unreadable = session.tape.sealed and not any(map(_is_unreadable, recorded))
        self._relay = Relay(session, max_body)
        self._order = Order(session)
        self._server_requests = WaitingServerRequests()
        self._handlers: set[asyncio.Task[Any]] = set()
        self._escapes: set[str] = set()
        self._own: tuple[str, ...] = ()
        self.url = ""

    @contextlib.asynccontextmanager
    async def listening(self, port: int) -> AsyncIterator[None]:
        try:
            listener = socket.create_server(("127.0.0.1", port), backlog=1024)
        except OSError as error:
            raise UsageError(f"the proxy cannot listen on port {port}: {error.strerror}") from None
        port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self._own = tuple(f"{host}:{port}".removesuffix(":80") for host in ("127.0.0.1", "localhost"))
        server = web.Server(
            self._handle,
            handler_cancellation=True,
            access_log=None,
            logger=_Log("proxy", logging.WARNING),
            max_line_size=1 << 16,
            max_field_size=1 << 16,
        )
        serving = await asyncio.get_running_loop().create_server(server, sock=listener, backlog=1024)
        try:
            yield
        finally:
            serving.close()
            if self._handlers:
                await asyncio.wait(self._handlers, timeout=_GRACE)
            for handler in self._handlers:
                handler.cancel()
            await server.shutdown(_GRACE)
            await self._relay.close()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        task, client = asyncio.current_task(), Client(request)
        assert task
        self._handlers.add(task)
        try:
            await self._route(client)
        except BadRequest as error:
            client.reply(refusal(None, error.status, self._session.warn(str(error))))
        except TapeError as error:
            client.reply(refusal(None, 400, self._session.failed(error)))
        except ConnectionError:
            client.hang_up()
        except Exception as error:
            message = self._session.internal_error(
                f"the proxy failed on {request.method} {request.path}", error
            )
            self._refuse(client, refusal(None, 400, message))
        finally:
            self._handlers.discard(task)
        assert client.response is not None
        return client.response

    async def _route(self, client: Client) -> None:
        client.check_sender(self._own)
        name, path, query = client.target()
        upstream = self._upstreams.named.get(name)
        if upstream is None:
            served = ", ".join(f"/{each.name}" for each in self.upstreams)
            raise BadRequest(404, f"no upstream is named {name!r}; the proxy serves {served}")
        if client.wants_websocket:
            raise TapeError(f"a WebSocket to {name} cannot be recorded or replayed, so it was not opened")
        body = await client.body(self._limit)
        base = self._upstreams.base(upstream, path)
        client.addresses = self._addresses(upstream, base)
        call = _Call(http.Request(client.method, base + path + query, client.headers(), body), upstream)
        if _is_malformed(call, path):
            message = self._session.warn(f"the body of {client.method} /{name}{path} is not valid JSON")
            is_rpc = b'"jsonrpc"' in body
            client.reply(
                json_reply(400, rpc_error(None, message, PARSE_ERROR))
                if is_rpc
                else refusal(None, 400, message)
            )
        elif isinstance(call.route, ModelRoute) and call.route.is_unreadable and self._refuses_unreadable:
            message = f"the body of {client.method} /{name}{path} is not in the shape that this API takes"
            client.reply(refusal(call.route, 400, self._session.warn(message)))
        elif call.in_background and self._session.tape.options.offline and not self._take_stream(call):
            client.reply(refusal(None, 405, "the cassette has no stream of the server's own messages"))
        else:
            await self._call(client, call, upstream, path + query)

    def _addresses(self, upstream: Upstream, base: str) -> Addresses:
        routes = [(base, f"{self.url}/{upstream.name}")]
        for each in (upstream, *self.upstreams):
            routes += [(url, f"{self.url}/{each.name}") for url in (each.url, each.recorded_as) if url]
        return Addresses(routes, self._warn_of_escape)

    def _warn_of_escape(self, link: str) -> None:
        origin = "/".join(link.split("/")[:3])
        if origin not in self._escapes:
            self._escapes.add(origin)
            self._session.warn(
                f"a reply links to {link.partition('?')[0]}, which is beneath no upstream. A client that follows "
                f"it leaves the proxy, in replay too. To record it as well: --upstream NAME={origin}"
            )

    def _take_stream(self, call: _Call) -> bool:
        """Whether the recorded client got round to opening this stream. MCP lets a server offer none."""
        stream = _stream(call.request, call.headers or {})
        if stream not in self._gets:
            stream = _stream(call.request, {})  # Format 1 stored no headers.
        self._gets[stream] -= 1
        return self._gets[stream] >= 0

    async def _call(self, client: Client, call: _Call, upstream: Upstream, tail: str) -> None:
        try:
            client.on_answer = lambda: self._order.answer_started(call)
            exchange = await self._order.begin(call, call.is_step)
            if exchange and call.in_background:
                exchange.event.optional = True
            if exchange and not exchange.live:
                await self._serve(client, call, exchange, upstream.name)
            else:
                await self._relay.forward(client, call, _url_of(upstream) + tail, exchange)
        except TapeError as error:
            self._refuse(client, refusal(call.route, 400, self._session.failed(error)))
        finally:
            if self._server_requests and is_client_response(sent := call.request.get("json")):
                self._server_requests.answered(upstream.name, sent["id"])

    def _refuse(self, client: Client, reply: Reply) -> None:
        if client.response is not None and client.response.prepared:
            client.hang_up()
        else:
            client.reply(reply)

    async def _serve(self, client: Client, call: _Call, exchange: Exchange, server: str) -> None:
        await asettle(exchange)
        playback = Playback(exchange)
        head, answer = playback.head, exchange.answer
        if head and not (playback.fails or playback.pauses) and http.header(head.headers, "content-length"):
            return client.reply(Reply(head, list(playback.chunks)))
        if head:
            await client.start(head)
            for chunk in playback.chunks:
                if not chunk:
                    await asyncio.sleep(_GLANCE)
                await client.write(chunk)
                if isinstance(call.route, RpcRoute):
                    for request in _server_requests_in(chunk):
                        await self._server_requests.wait(server, request["id"], exchange)
        if (call.listens and answer.abandoned) or (call.in_background and head):
            # This waits until the client leaves. If the stream ended, the client would only open another.
            await asyncio.Future()
        elif answer.abandoned:
            await asyncio.sleep(playback.patience or _WAIT_SECONDS)
            raise playback.ending()
        elif playback.fails and answer.error is not None:
            failure = trouble(answer.error)
            message = str(answer.error.get("message") or answer.error.get("type"))
            if head or failure == "connection":
                client.hang_up()
            else:
                client.reply(refusal(call.route, 504 if failure == "timeout" else 500, message))


def _url_of(upstream: Upstream) -> str:
    if upstream.url is None:
        raise UsageError(
            f"calls to {upstream.name} are to run for real, so give its URL: --upstream {upstream.name}=URL"
        )
    return upstream.url


def _stream(request: Json, headers: Mapping[str, Any]) -> tuple[str, str]:
    """Its URL without the query, where a key may have been redacted, and the event at which it resumes."""
    return str(request.get("url")).partition("?")[0], str(headers.get("last-event-id", ""))


def _is_unreadable(event: Event) -> bool:
    return event.kind in ("llm", "embedding") and not (event.turn or event.head.get("texts"))


def _is_malformed(call: HttpCall, path: str) -> bool:
    """Whether a body that has to be JSON is not."""
    sent = call.route.sent
    if "body" not in call.request:
        return False
    expected = http.media_type(sent.headers) == http.JSON or wire.find(sent.method, path)
    return bool(expected) and http_json.parse(sent.body) is http_json.ABSENT


def _server_requests_in(chunk: bytes) -> list[Json]:
    if b'"method"' not in chunk:
        return []
    messages = (http_json.parse(event.data.encode()) for event in sse.parse(chunk) if event.data)
    return [message for message in messages if is_server_request(message)]
