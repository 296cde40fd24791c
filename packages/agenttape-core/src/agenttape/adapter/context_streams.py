"""The drivers for a stream that is opened by a `with` block, as in `with model.stream(...) as events`.

The call begins when the block is entered and ends when it is left. `Call.entered` makes what the block gets.
"""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Any

from agenttape.adapter import drivers
from agenttape.engine.exchange import Exchange

__tracebackhide__ = True


@contextlib.contextmanager
def enter(describe: drivers.Describe, real: Callable[[], AbstractContextManager[Any]]) -> Iterator[Any]:
    """Serves a context manager's stream, or enters the real one and records what is read from it."""
    exchange = drivers.begin(describe)
    with contextlib.ExitStack() as stack:
        if exchange is None:
            yield stack.enter_context(real())
            return
        stream = None
        if exchange.live:
            with exchange.running():
                stream = stack.enter_context(real())
            stack.callback(exchange.abandon)
            chunks = drivers.recorded(exchange, stream)
        else:
            drivers.settle(exchange)
            chunks = drivers.served(exchange)
            if _never_opened(exchange):
                next(chunks)
        stack.callback(chunks.close)
        yield exchange.call.entered(chunks, stream)


@contextlib.asynccontextmanager
async def aenter(
    describe: drivers.Describe, real: Callable[[], AbstractAsyncContextManager[Any]]
) -> AsyncIterator[Any]:
    """As `enter`, for `async with`."""
    exchange = drivers.begin(describe)
    async with contextlib.AsyncExitStack() as stack:
        if exchange is None:
            yield await stack.enter_async_context(real())
            return
        stream: Any = None
        if exchange.live:
            with exchange.running():
                stream = await stack.enter_async_context(real())
            stack.callback(exchange.abandon)
            chunks = drivers.arelayed(lambda: exchange, lambda: stream)
        else:
            await drivers.asettle(exchange)
            chunks = drivers.aserved(exchange)
            if _never_opened(exchange):
                await anext(chunks)
        stack.push_async_callback(chunks.aclose)
        yield exchange.call.entered(chunks, stream)


def _never_opened(exchange: Exchange) -> bool:
    """A call that failed before its first chunk raises as the block is entered."""
    error = exchange.answer.error
    return error is not None and "partial" not in error
