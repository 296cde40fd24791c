"""Which live call each message of a stdio server belongs to. One pipe carries them all."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from agenttape.adapter import Exchange
from agenttape.errors import TapeError
from agenttape.protocols import rpc
from agenttape.proxy.mcp_server_requests import is_server_request
from agenttape.proxy.stdio_call import StdioCall


@dataclass(eq=False)
class _Live:
    """Holds one live call, and the messages that the server has sent for it."""

    call: StdioCall
    exchange: Exchange
    answered: asyncio.Future[None]
    received: list[Any] = field(default_factory=list)
    began: float = field(default_factory=time.perf_counter)
    seconds: float = 0

    def claims(self, message: Any) -> bool:
        """Whether the message answers this call, or reports its progress."""
        payload = self.call.payload
        match message, payload:
            case {"params": {"progressToken": token}}, {"params": {"_meta": {"progressToken": own}}}:
                return bool(token == own)
        answers = [each for each in rpc.unbatched(message) if isinstance(each, dict) and "method" not in each]
        return any(
            "id" in call and call["id"] == each.get("id")
            for call in rpc.unbatched(payload)
            for each in answers
        )


class LiveCalls:
    """Gives each message of the server to its live call.

    A message that names no call goes with the newest one that is open, or else with the last to end.
    So a call that has been answered stays open on the tape until the next one begins or ends.
    """

    def __init__(
        self,
        send: Callable[[Any], None],
        failed: Callable[[TapeError], object],
        answer_started: Callable[[StdioCall], None],
    ) -> None:
        self._send, self._failed, self._answer_started = send, failed, answer_started
        self._open: list[_Live] = []
        self._last: _Live | None = None
        self.server_request_ids: set[Any] = set()
        """The ids of the server's requests that the client has yet to answer."""

    @contextlib.contextmanager
    def running(self, call: StdioCall, exchange: Exchange) -> Iterator[asyncio.Future[None]]:
        """Gives a future that is done once the call has its answer."""
        live = _Live(call, exchange, asyncio.get_running_loop().create_future())
        self._open.append(live)
        if not rpc.expects_answer(call.payload):
            self._end(live)
        try:
            yield live.answered
        finally:
            if live in self._open:
                self._open.remove(live)
                exchange.abandon("cancelled")

    def receive(self, message: Any) -> None:
        live = next((each for each in self._open if each.claims(message)), None)
        if live is None and not (
            isinstance(message, dict) and "method" not in message and message.get("id") is not None
        ):
            # A subscription lasts, so its messages keep their place only with the call that caused them.
            brief = [each for each in self._open if each.call.name != rpc.LISTEN]
            live = brief[-1] if brief else self._last or (self._open[-1] if self._open else None)
        if is_server_request(message):
            self.server_request_ids.add(message["id"])
        is_held = live is not None and live.exchange.held and live in self._open
        if not is_held or (isinstance(message, dict) and "method" in message):
            self._send(message)
        if live:
            live.received.append(message)
            live.exchange.add(message)
            if live in self._open and rpc.is_answered(
                [message] if live.call.name != rpc.BATCH else live.received, live.call.payload
            ):
                self._end(live)

    def _end(self, live: _Live) -> None:
        self.finish_answered()
        self._answer_started(live.call)
        self._open.remove(live)
        self._last, live.seconds = live, time.perf_counter() - live.began
        live.answered.set_result(None)
        if live.exchange.held:
            self.finish_answered()

    def finish_answered(self) -> None:
        """End the call that was answered last. If it cannot be kept, the others still are."""
        live, self._last = self._last, None
        if live:
            try:
                if stored_error := live.call.stored_error(live.received):
                    live.exchange.fail(stored_error)
                else:
                    live.exchange.finish_stream()
            except TapeError as error:
                self._failed(error)
            live.exchange.event.duration_ms = live.seconds * 1000
