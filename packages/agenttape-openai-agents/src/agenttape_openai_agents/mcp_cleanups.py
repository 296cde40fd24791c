"""An MCP server's cleanup. It is an event only if it failed, because nearly all go well and say nothing."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from agenttape.adapter import Call, asettle, begin
from agenttape_openai_agents.processor import on_processor_tape

__tracebackhide__ = True


@contextmanager
def recording_failure(describe: Callable[[], Call | None]) -> Iterator[None]:
    """Records the error or the cancellation that ends a real cleanup."""
    began, cancellations = time.perf_counter(), _cancellations()
    try:
        yield
    except (Exception, asyncio.CancelledError, BaseExceptionGroup) as error:
        with on_processor_tape():
            exchange = begin(describe)
        if exchange and exchange.live:
            exchange.fail(error, told_to_cancel=_cancellations() > cancellations)
            # The event began only after the failure, and replay must wait as long for the same timeout.
            exchange.event.duration_ms = (time.perf_counter() - began) * 1000
        raise


async def repeat_failure(describe: Callable[[], Call | None]) -> None:
    """Ends as the recorded cleanup did, if that failed."""
    if (call := describe()) is None:
        return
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


def _cancellations() -> int:
    task = asyncio.current_task()
    return task.cancelling() if task else 0
