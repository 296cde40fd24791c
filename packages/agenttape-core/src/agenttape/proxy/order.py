"""The order of another process's requests, whose tasks and threads cannot be seen from here.

While no two requests have overlapped, they count as one task's. That may have been luck, so in replay a request
that is early is held: a concurrent client goes on to send the awaited one, and a sequential one cannot.
"""

from __future__ import annotations

import asyncio
from typing import Any

from agenttape.adapter import Call, Exchange
from agenttape.cassette.event import Event
from agenttape.engine.engine import NotYet
from agenttape.errors import TapeError
from agenttape.protocols import rpc
from agenttape.proxy.command_session import CommandSession

_WAIT_SECONDS = 3.0  # Seconds in which no other request begins.


def is_step(payload: Any) -> bool:
    """Whether a JSON-RPC client waits for this message's answer before it goes on."""
    if isinstance(payload, dict) and payload.get("method") in ("ping", rpc.LISTEN):
        return False
    return rpc.expects_answer(payload)


class Order:
    """Begins each call on the tape, and holds back one that arrives before its recorded turn."""

    def __init__(self, session: CommandSession) -> None:
        self._session, tape = session, session.tape
        recorded = tape.recorded.events if tape.recorded else []
        # Served answers come too fast to overlap, so only a cassette or live calls can show a sequential client.
        goes_live = bool(tape.options.live) or tape.options.partial or not tape.options.offline
        ordered = any(event.after for event in recorded)
        self._sequential = goes_live and (ordered or len(recorded) < 2)
        self._holds_early_calls = ordered
        self._steps: list[Event] = []
        self._latest: Call | None = None
        self._held: set[asyncio.Event] = set()

    async def begin(self, call: Call, step: bool) -> Exchange | None:
        """Call this from a task of the request's own. What is no `step` goes on beside the others."""
        if step and self._sequential:
            call.lane, self._latest = self, call
        while True:
            call.patient = self._holds_early_calls
            try:
                return self._begin(call)
            except NotYet:
                await self._hold(call)

    def answer_started(self, call: Call) -> None:
        """The client is being given some of this call's answer."""
        if call.lane and self._sequential and call is not self._latest:
            self._sequential = False
            for event in self._steps:
                event.after = ()
            self._steps.clear()

    def _begin(self, call: Call) -> Exchange | None:
        call.lane = call.lane if self._sequential else None
        exchange = self._session.begin(call)
        if exchange and call.lane:
            self._steps.append(exchange.event)
        for moved in self._held:
            moved.set()
        return exchange

    async def _hold(self, call: Call) -> None:
        moved = asyncio.Event()
        self._held.add(moved)
        try:
            async with asyncio.timeout(_WAIT_SECONDS):
                await moved.wait()
        except TimeoutError:
            # Where events may stay unplayed, the run goes on, and waits no second time.
            self._holds_early_calls = False
        except asyncio.CancelledError:
            # The client has given up on it, but it was out of order all the same.
            call.patient = False
            try:
                self._begin(call)
            except TapeError as error:
                self._session.failed(error)
            raise
        finally:
            self._held.remove(moved)
