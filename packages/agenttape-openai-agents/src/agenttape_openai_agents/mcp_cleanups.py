"""An MCP server's cleanup. Nearly all go well and say nothing, so only a failed or a slow one is an event."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from agenttape.adapter import Call, acall, asettle, begin
from agenttape_openai_agents.processor import on_processor_tape

__tracebackhide__ = True


async def record_cleanup(call: Call | None, real: Callable[[], Awaitable[Any]]) -> None:
    """Runs a real cleanup. It is recorded if it fails, is cancelled, or outlasts its waiter."""
    if call:
        call.routine = True
    with on_processor_tape():
        await acall(lambda: call, real)


async def repeat_cleanup(call: Call | None) -> None:
    """Ends as the recorded cleanup did. One that left no event ends at once."""
    if call:
        call.only_if_recorded = True
    with on_processor_tape():
        exchange = begin(lambda: call)
    if exchange is None:
        return
    await asettle(exchange)
    if exchange.answer.abandoned:
        await asyncio.sleep(exchange.patience())
        # No timeout came, so the cancellation was the transport's own, from one of its cancel scopes.
        raise asyncio.CancelledError
    exchange.result()
