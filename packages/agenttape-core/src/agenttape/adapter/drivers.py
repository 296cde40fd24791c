"""The four drivers: call, await, iterate and async iterate. They serve every adapter.

Each takes `describe`, which makes the `Call` and is called only inside a tape, and `real`, which makes the
real call and is called only if that is to happen.
"""

from __future__ import annotations

import inspect
import time
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Generator, Iterable
from contextlib import AbstractContextManager, nullcontext
from contextvars import copy_context
from typing import Any, TypeVar, cast

from agenttape.errors import TapeError
from agenttape.tape import scope
from agenttape.tape.call import Call
from agenttape.tape.exchange import Exchange
from agenttape.tape.tape import Tape
from agenttape.tape.waiting import sleep

T = TypeVar("T")
Describe = Callable[[], Call]

__tracebackhide__ = True


def is_taping() -> bool:
    """Whether the caller is inside a tape."""
    return scope.current() is not None


def current_tape() -> Tape | None:
    """The caller's tape, if it has one."""
    frame = scope.current()
    return frame.tape if frame else None


def raise_stuck() -> None:
    """Raise the error that the caller's tape has failed with, if any: a framework may have swallowed it."""
    tape = current_tape()
    if tape and tape.error:
        raise tape.error


def untaped() -> AbstractContextManager[None]:
    """Puts a `with` block, and the threads and tasks that it starts, on no tape."""
    return scope.Entered(scope.OUTSIDE)


def refuse(what: str, fix: str = "") -> None:
    """Fail the caller's tape over something that cannot be recorded. Outside a tape this does nothing.

    Nor does it in `passthrough`, or inside a tool's body, which replay never enters.
    """
    frame = scope.current()
    if frame and frame.tape and not frame.inside and frame.tape.mode != "passthrough":
        raise frame.tape.stick(
            TapeError(f"{what} cannot be recorded or replayed, so it did not run. {fix}".strip())
        )


def begin(describe: Describe) -> Exchange | None:
    """For a seam that fits no driver: the call's exchange, or None if it is to run untouched."""
    return _begin(scope.current(), describe)


def _begin(frame: scope.Frame | None, describe: Describe) -> Exchange | None:
    if frame is None or frame.tape is None:
        return None
    try:
        described = describe()
    except TapeError as error:
        raise frame.tape.stick(error) from None
    return frame.tape.begin(described, frame.inside)


def settle(exchange: Exchange) -> None:
    """Wait until a served call's answer is due. Do this before `result()` or `chunks()`."""
    if delay := exchange.delay():
        time.sleep(delay)
    with exchange.serving():
        made = exchange.answer.produce(False) if exchange.answer.produce else exchange.answer
        exchange.accept(run_apart(made) if inspect.isawaitable(made) else made)


async def asettle(exchange: Exchange) -> None:
    # Even with no delay: a real call lets other tasks run, and can be cancelled.
    with exchange.serving():
        await sleep(exchange.delay())
        made = exchange.answer.produce(True) if exchange.answer.produce else exchange.answer
        exchange.accept(await made if inspect.isawaitable(made) else made)


def call(describe: Describe, real: Callable[[], T]) -> T:
    exchange = begin(describe)
    if exchange is None:
        return real()
    if exchange.live:
        with exchange.running():
            result = real()
        exchange.finish(result)
        if not exchange.held:
            return result
    else:
        settle(exchange)
        if patience := exchange.patience():
            time.sleep(patience)
    return cast("T", exchange.result())


async def acall(describe: Describe, real: Callable[[], Awaitable[T]]) -> T:
    exchange = begin(describe)
    if exchange is None:
        return await real()
    if exchange.live:
        with exchange.running():
            result = await real()
        exchange.finish(result)
        if not exchange.held:
            return result
    else:
        await asettle(exchange)
        if patience := exchange.patience():
            await sleep(patience)
    return cast("T", exchange.result())


def iterate(describe: Describe, real: Callable[[], Iterable[T]]) -> Generator[T, Any, Any]:
    """The stream belongs to the tape in which it was made. As with any generator, it begins at the first pull."""
    return _iterate(scope.current(), describe, real)


def _iterate(
    frame: scope.Frame | None, describe: Describe, real: Callable[[], Iterable[T]]
) -> Generator[T, Any, Any]:
    exchange = _begin(frame or scope.current(), describe)
    if exchange is None:
        return (yield from real())
    if exchange.live:
        returned = yield from _pass_through(exchange, real)
        if not exchange.held:
            return returned
    else:
        settle(exchange)
    yield from exchange.chunks()
    if exchange.fails:
        time.sleep(exchange.patience())
        raise exchange.ending()
    return exchange.returned()


def _pass_through(exchange: Exchange, real: Callable[[], Iterable[T]]) -> Generator[T, Any, Any]:
    with exchange.running():
        chunks: Any = iter(real())
    sent = None
    try:
        while True:
            try:
                with exchange.running():
                    chunk = next(chunks) if sent is None else chunks.send(sent)
            except StopIteration as stop:
                exchange.finish_stream(stop.value)
                return stop.value
            exchange.add(chunk)
            if not exchange.held:
                sent = yield chunk
    finally:
        if hasattr(chunks, "close") and not exchange.ended:
            with exchange.running():
                chunks.close()
        exchange.abandon()


def aiterate(
    describe: Describe, real: Callable[[], AsyncIterable[T] | Awaitable[AsyncIterable[T]]]
) -> AsyncGenerator[T, Any]:
    """As `iterate`. `real` may also return an awaitable of the stream."""
    return _aiterate(scope.current(), describe, real)


async def _aiterate(
    frame: scope.Frame | None, describe: Describe, real: Callable[[], Any]
) -> AsyncGenerator[Any, Any]:
    exchange = _begin(frame or scope.current(), describe)
    if exchange is None or exchange.live:
        running: Any = exchange.running if exchange else nullcontext
        with running():
            stream = real()
            chunks = aiter(await stream if inspect.isawaitable(stream) else stream)
        try:
            while True:
                try:
                    with running():
                        chunk = await anext(chunks)
                except StopAsyncIteration:
                    break
                if exchange:
                    exchange.add(chunk)
                if not (exchange and exchange.held):
                    yield chunk
            if exchange:
                exchange.finish_stream()
        finally:
            if exchange:
                exchange.abandon()
            if hasattr(chunks, "aclose"):
                with running():
                    await chunks.aclose()
        if not (exchange and exchange.held):
            return
    else:
        await asettle(exchange)
    for chunk in exchange.chunks():
        yield chunk
    if exchange.fails:
        await sleep(exchange.patience())
        raise exchange.ending()


def run_apart(awaitable: Awaitable[T]) -> T:
    """Await from sync code, whose thread may be running a loop of its own."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    async def wait() -> T:
        return await awaitable

    if asyncio._get_running_loop() is None:
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            return runner.run(wait())
    context = copy_context()
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: context.run(lambda: run_apart(awaitable))).result()
