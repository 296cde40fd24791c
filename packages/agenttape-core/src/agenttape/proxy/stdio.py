"""The stand-in for a stdio MCP server."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Any

from agenttape.adapter import Exchange, Json, asettle
from agenttape.cassette.values import BadValue
from agenttape.errors import TapeError
from agenttape.protocols import http_json, rpc
from agenttape.proxy.command_session import CommandSession, on_signals
from agenttape.proxy.lines import LONGEST, Writer, lines
from agenttape.proxy.mcp_server_requests import WaitingServerRequests, is_client_response, is_server_request
from agenttape.proxy.order import Order, is_step
from agenttape.proxy.refusals import INVALID_REQUEST, PARSE_ERROR, rpc_error
from agenttape.proxy.stdio_call import StdioCall
from agenttape.proxy.stdio_live import LiveCalls
from agenttape.proxy.stdio_server import Server

_HANDSHAKE = ("initialize", "notifications/initialized")
_DRAIN_SECONDS = (
    0.5  # Seconds for which the server is still heard, once the client has left and nothing is due.
)


class StandIn:
    """Speaks MCP on standard input and output, and answers from the tape or from the real server."""

    def __init__(self, session: CommandSession, program: Sequence[str], environment: dict[str, str]) -> None:
        self._session, self._program, self._environment = session, program, environment
        self._order = Order(session)
        self._live = LiveCalls(self._send, session.failed, self._order.answer_started)
        self._server_requests = WaitingServerRequests()
        self._server_request_methods: dict[Any, str] = {}
        self._subscriptions: list[Any] = []
        self._tasks: dict[asyncio.Task[None], Any] = {}
        self._idle: set[asyncio.Task[Any] | None] = set()  # Tasks that only wait for the client.
        self._changed = asyncio.Event()

    async def run(self) -> int:
        """Serve until the client leaves or a signal comes. Returns the exit status."""
        self._server = server = Server(self._session, self._program, self._environment, self._receive)
        self._output = Writer(1)
        signalled = asyncio.Event()

        def stop(_: int) -> None:
            server.release()
            signalled.set()

        on_signals(stop)
        try:
            await _until(signalled, self._listen())
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            try:
                # Save first: a client kills a server that is slow to exit.
                self._live.finish_answered()
                passed = self._session.close(raised=server.failed, failed=server.failed)
            finally:
                await server.stop()
        await _until(signalled, self._output.close(), grace=_DRAIN_SECONDS)
        return 0 if passed and not server.failed else 1

    async def _listen(self) -> None:
        async for line in lines(0):
            message = None if line is None else http_json.parse(line)
            if line is None:
                self._reject(f"a message is over the limit of {LONGEST >> 20} MB", INVALID_REQUEST)
            elif message is http_json.ABSENT:
                self._reject("a line from the client is not valid JSON", PARSE_ERROR)
            elif is_client_response(message):
                self._spawn(self._answer(message), None)
            elif not rpc.is_call(message):
                self._reject("a line from the client is no JSON-RPC 2.0 message", INVALID_REQUEST)
            elif isinstance(message, dict) and message["method"] == "notifications/cancelled":
                self._spawn(self._cancel(message), None)
            else:
                self._spawn(self._call(message), message.get("id") if isinstance(message, dict) else None)
        await asyncio.sleep(0)
        for subscription in self._subscriptions:
            self._drop(subscription)  # Or the server's farewell would be kept as its answer.
        await self._server.dismiss()
        while self._tasks.keys() - self._idle:
            self._changed.clear()
            await self._changed.wait()
        if self._server.running:
            await asyncio.wait([self._server.gone], timeout=_DRAIN_SECONDS)

    def _spawn(self, work: Coroutine[Any, Any, None], id: Any) -> None:
        def done(task: asyncio.Task[None]) -> None:
            del self._tasks[task]
            self._idle.discard(task)
            self._changed.set()
            if not task.cancelled() and (error := task.exception()):
                self._failed(error)

        task = asyncio.create_task(work)
        self._tasks[task] = id
        task.add_done_callback(done)

    def _failed(self, error: BaseException) -> str:
        if isinstance(error, TapeError):
            return self._session.failed(error)
        return self._session.internal_error("the stand-in failed", error)

    def _mark_idle(self) -> None:
        """The stand-in may end without waiting for this task."""
        self._idle.add(asyncio.current_task())
        self._changed.set()

    def _reject(self, cause: str, code: int) -> None:
        self._send(rpc_error(None, self._session.warn(cause), code))

    def _send(self, message: Any) -> None:
        if is_server_request(message):
            self._server_request_methods[message["id"]] = message["method"]
        self._output.write(http_json.write(message))

    def _receive(self, message: Any) -> None:
        try:
            self._live.receive(message)
        except Exception as error:
            self._failed(error)

    async def _call(self, payload: Any) -> None:
        call = StdioCall(payload, self._subscriptions)
        if call.name == rpc.LISTEN:
            self._subscriptions.append(payload.get("id"))
            self._mark_idle()
        try:
            self._live.finish_answered()
            exchange = await self._order.begin(call, is_step(payload))
            assert exchange
            if exchange.live:
                with self._live.running(call, exchange) as answered:
                    await self._server.send(payload)
                    await self._server.unless_gone(answered)
                    if not answered.done():
                        # A server may drop its work when its input ends. The call is then abandoned.
                        if await self._server.crashed():
                            exchange.fail(ConnectionError(self._server.gone.result()))
                            self._send(rpc_error(payload, self._server.gone.result()))
                        return
                if exchange.held:
                    await self._play(call, exchange)
            else:
                if call.name in _HANDSHAKE:
                    self._server.handshake.append(payload)
                await asettle(exchange)
                await self._play(call, exchange)
        except Exception as error:  # Whatever it is, the client must not be left waiting.
            message = self._failed(error)
            if rpc.expects_answer(payload):
                self._send(rpc_error(payload, message))

    async def _play(self, call: StdioCall, exchange: Exchange) -> None:
        answer = exchange.answer
        messages = list(exchange.chunks())
        if answer.error is not None:
            messages += call.failure(answer.error)
        if not (answer.abandoned or call.is_whole(messages)):
            with exchange.serving():
                raise BadValue("the client waits for an answer, and its response has no `result` or `error`")
        for message in messages:
            if exchange.held and "method" in message:
                continue  # It went out as it came.
            self._order.answer_started(call)
            self._send(message)
            if is_server_request(message):
                self._mark_idle()
                await self._server_requests.wait("", message["id"], exchange)
                self._idle.discard(asyncio.current_task())
        if answer.abandoned and call.name != rpc.LISTEN:
            self._mark_idle()
            await asyncio.sleep(exchange.patience())
            raise exchange.ending()

    async def _answer(self, message: Json) -> None:
        """The client's answer to a request of the server is compared like a call of its own."""
        id = message["id"]
        name = f"answer to {self._server_request_methods.pop(id, 'no request')}"
        outcome = {key: message[key] for key in ("result", "error") if key in message}
        if isinstance(outcome.get("result"), dict):
            outcome["result"] = {key: value for key, value in outcome["result"].items() if key != "_meta"}
        try:
            for_real = id in self._live.server_request_ids
            self._live.server_request_ids.discard(id)
            # In a partial replay it belongs to the live call, and may differ as that does.
            if not (for_real and self._session.tape.options.offline):
                exchange = await self._order.begin(StdioCall({"method": name, "params": outcome}, []), False)
                assert exchange
                if exchange.live:
                    exchange.finish_stream()
                else:
                    await asettle(exchange)
        finally:
            self._server_requests.answered("", id)
            if for_real:
                await self._server.send(message)

    async def _cancel(self, message: Json) -> None:
        """This leaves no event: the call that it names is kept as abandoned."""
        params = message.get("params")
        self._drop(params.get("requestId") if isinstance(params, dict) else None)
        if self._server.running:
            await self._server.send(message)

    def _drop(self, cancelled: Any) -> None:
        for task, id in self._tasks.items():
            if id is not None and id == cancelled:
                task.cancel()


async def _until(signalled: asyncio.Event, work: Coroutine[Any, Any, None], grace: float = 0) -> None:
    """Do the work; but after a signal, for only `grace` seconds more."""
    working, waiting = asyncio.create_task(work), asyncio.create_task(signalled.wait())
    await asyncio.wait([working, waiting], return_when=asyncio.FIRST_COMPLETED)
    waiting.cancel()
    await asyncio.wait([working], timeout=grace)
    if not working.cancel():
        working.result()
