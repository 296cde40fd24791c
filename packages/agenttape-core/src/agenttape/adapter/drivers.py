"""The drivers, one for each kind of function: call, await, iterate and async iterate. They serve every adapter.

Each takes `describe`, which makes the `Call` and is called only inside a tape, and `real`, which makes the
real call and is called only if that is to happen.
"""

from __future__ import annotations

import sys
import time
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar, cast

from agenttape.adapter.adapter_errors import InvalidCall, failed_description
from agenttape.adapter.relay import Relay
from agenttape.cassette.raised import raise_with_context
from agenttape.engine.answers import Answer
from agenttape.engine.call import Call
from agenttape.engine.engine import Engine
from agenttape.engine.exchange import Exchange
from agenttape.errors import TapeError
from agenttape.runtime import lanes, scope
from agenttape.runtime.waiting import sleep
from agenttape.tape import Tape

T = TypeVar("T")
Describe = Callable[[], Call | None]

__tracebackhide__ = True

_noticed: ContextVar[list[Call] | None] = ContextVar("agenttape_noticed_calls", default=None)


def is_taping() -> bool:
    """Whether the caller is inside a tape."""
    return scope.current() is not None


def may_intervene() -> bool:
    """Whether the caller is inside a tape that may change how it runs, as by hiding a cache. A Recorder may not."""
    frame = scope.current()
    return bool(frame and frame.tape and not (frame.tape.passive or frame.tape.has_let_go))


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

    Nor does it in `passthrough`, under a Recorder, or inside a tool's body, which replay never enters.
    """
    tape = scope.responsible()
    if tape and tape.mode != "passthrough":
        raise tape.stick(
            TapeError(f"{what} cannot be recorded or replayed, so it did not run. {fix}".strip())
        )


def plumbing(call_id: str | None, name: str | None = None) -> None:
    """Says that the framework has answered a model's tool call by itself, as it does a handoff or bad arguments.

    No body ran, so the missing `tool` event is no gap. Give the tool's `name` too: Gemini's calls may have no id,
    and the one that a framework then makes up is not on the tape.
    """
    tape = cast("Engine | None", current_tape())
    if tape and (call_id or name):
        with tape.lock:
            tape.call_gaps.plumbing(call_id, name)


@contextmanager
def noticing_calls() -> Iterator[list[Call]]:
    """Lists the calls that a `with` block and its tasks make. Those of code that runs beside it are left out."""
    outer, calls = _noticed.get(), list[Call]()
    token = _noticed.set(calls)
    try:
        yield calls
    finally:
        _noticed.reset(token)
        if outer is not None:
            outer += calls


def begin(describe: Describe) -> Exchange | None:
    """For a seam that fits no driver: the call's exchange, or None if it is to run untouched."""
    return _begin(scope.current(), describe)


def _begin(frame: scope.Frame | None, describe: Describe) -> Exchange | None:
    if frame is None or frame.tape is None:
        return None
    if frame.tape.closed and frame.tape.has_let_go:
        # The call runs whatever happens here. It is described only for the warning.
        with suppress(Exception):
            if late := describe():
                cast("Engine", frame.tape).begin(late, frame)
        return None
    try:
        described = unless_it_fails(describe, frame) if frame.tape.passive else describe()
    except TapeError as error:
        raise frame.tape.stick(error) from None
    except InvalidCall as invalid:
        raise invalid.__cause__ or invalid from None
    except Exception as error:
        raise failed_description(frame.tape, error) from error
    if described is None:
        return None
    if (noticed := _noticed.get()) is not None:
        noticed.append(described)
    return cast("Engine", frame.tape).begin(described, frame)


def unless_it_fails(describe: Callable[[], T], frame: scope.Frame | None = None) -> T | None:
    """Describes a call. If that fails under a Recorder, it is logged, and None lets the call run untouched."""
    tape = frame.tape if frame else scope.passive_tape()
    if tape is None or not tape.passive:
        return describe()
    try:
        return describe()
    except InvalidCall:
        return None
    except Exception as error:
        tape.note_fault("a call is not recorded, because describing it failed", error)
        return None


def settle(exchange: Exchange) -> None:
    """Wait until a served call's answer is due. Do this before `result()` or `chunks()`."""
    if exchange.is_plain() and exchange.ends_at_once():
        return
    exchange.prepare()
    if delay := exchange.delay():
        time.sleep(delay)
    with exchange.serving():
        with closing(exchange.turns(awaited=False)) as pauses:
            for pause in pauses:
                pause.wait()
        made = exchange.answer.produce(False) if exchange.answer.produce else exchange.answer
        exchange.accept(made if isinstance(made, Answer) else run_apart(made))
        list(exchange.redo())


async def asettle(exchange: Exchange) -> None:
    """As `settle`, in async code."""
    # Even with no delay it sleeps: a real call lets other tasks run, and can be cancelled.
    if is_plain := exchange.is_plain():
        await sleep(0)
        if exchange.ends_at_once():
            return
    exchange.prepare()
    with exchange.serving():
        if exchange.outlived_cancellation and lanes.running_loop():
            with suppress(sys.modules["asyncio"].CancelledError):
                await sleep((exchange.answer.duration_ms or 0) / 1000 + 1)
        elif not is_plain:
            await sleep(exchange.delay())
        with closing(exchange.turns()) as pauses:
            for pause in pauses:
                await pause.await_()
        made = exchange.answer.produce(True) if exchange.answer.produce else exchange.answer
        exchange.accept(made if isinstance(made, Answer) else await made)
        for effect in exchange.redo(awaited=True):
            await effect


def call(describe: Describe, real: Callable[[], T]) -> T:
    """Serve a call, or make it and record it."""
    exchange = begin(describe)
    if exchange is None:
        return real()
    if exchange.live:
        try:
            with exchange.running():
                result = real()
        except StopIteration as error:  # To `running` it is the end of a stream; here it is an error.
            exchange.fail(error)
            raise
        exchange.finish(result)
        if not exchange.held:
            return result
    else:
        settle(exchange)
        # A thread cannot be cancelled: this call was still running when its recording ended.
        if exchange.answer.abandoned:
            deadline = time.monotonic() + exchange.patience()
            while not exchange.tape.closed and time.monotonic() < deadline:
                time.sleep(0.005)
    return cast("T", exchange.result())


async def acall(describe: Describe, real: Callable[[], Awaitable[T]]) -> T:
    """As `call`, for one that is awaited."""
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
    if not exchange.live:
        settle(exchange)
        return (yield from served(exchange))
    with exchange.running():
        stream = real()
    return (yield from recorded(exchange, stream))


def recorded(exchange: Exchange, stream: Iterable[T]) -> Generator[T, Any, Any]:
    """Passes a real stream on, and records it."""
    returned = yield from _Recorder(exchange).over(stream)
    exchange.finish_stream(returned)
    return (yield from served(exchange)) if exchange.held else returned


def served(exchange: Exchange) -> Generator[Any, Any, Any]:
    """The stream of a call that has its answer."""
    try:
        for chunk in exchange.chunks():
            if (yield chunk) is not None:
                _Recorder(exchange).sending()
    except GeneratorExit:
        exchange.close()
        raise
    if exchange.fails:
        time.sleep(exchange.patience())
        raise_with_context(exchange.ending())
    return exchange.returned()


def aiterate(
    describe: Describe, real: Callable[[], AsyncIterable[T] | Awaitable[AsyncIterable[T]]]
) -> AsyncGenerator[T, Any]:
    """As `iterate`. `real` may also return an awaitable of the stream."""
    frame = scope.current()
    return arelayed(lambda: _begin(frame or scope.current(), describe), real)


def arelayed(
    get_exchange: Callable[[], Exchange | None],
    real: Callable[[], AsyncIterable[T] | Awaitable[AsyncIterable[T]]],
) -> AsyncGenerator[T, Any]:
    """Serves an async stream, or passes the real one on and records it."""
    relay = _Recorder(None)

    async def open_stream() -> AsyncIterable[T]:
        exchange = relay.exchange = get_exchange()
        if exchange and not exchange.live:
            await asettle(exchange)
            return aserved(exchange)
        with relay.around():
            made = real()
            stream = made if isinstance(made, AsyncIterable) else await made
            if not (exchange and exchange.held):
                return stream
            async for chunk in stream:
                exchange.add(chunk)
        exchange.finish_stream()
        return aserved(exchange)

    return relay.aover(open_stream, relay.done)


async def aserved(exchange: Exchange) -> AsyncGenerator[Any, Any]:
    """As `served`, in async code."""
    try:
        for chunk in exchange.chunks():
            yield chunk
    except GeneratorExit:
        exchange.close()
        raise
    if exchange.fails:
        await sleep(exchange.patience())
        raise_with_context(exchange.ending())


class _Recorder(Relay):
    """Tells a live exchange how its stream goes."""

    def __init__(self, exchange: Exchange | None) -> None:
        super().__init__(
            lambda: self.exchange.running() if self.exchange and self.exchange.live else nullcontext()
        )
        self.exchange = exchange

    def passing(self, chunk: Any) -> bool:
        if self.exchange is None or not self.exchange.live or self.exchange.ended:
            return True
        self.exchange.add(chunk)
        return not self.exchange.held

    def sending(self) -> None:
        if self.exchange and self.exchange.tape.passive:
            self.exchange.give_up("a value was sent into the generator")
        elif self.exchange and self.exchange.tape.mode != "passthrough":
            name = self.exchange.call.name
            raise self.exchange.tape.stick(
                TapeError(f"a value sent into the generator {name} cannot be recorded")
            )

    def leaving(self) -> None:
        if self.exchange:
            self.exchange.abandon()

    @contextmanager
    def closing(self) -> Iterator[None]:
        if self.exchange:
            self.exchange.begin_closing()
        try:
            yield
        finally:
            self.leaving()

    def done(self) -> None:
        if self.exchange and self.exchange.live:
            self.exchange.finish_stream()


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
