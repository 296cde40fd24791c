"""Noticing that the program gives up waiting: a timeout expires, or a pool job is cancelled.

A call that was still running then must still be running in replay, where it takes no time.
"""

from __future__ import annotations

import math
import sys
import threading
import time
from collections.abc import Collection, Iterable
from types import FrameType, ModuleType
from typing import Any

from agenttape.runtime import lanes, rest, scope
from agenttape.runtime.give_ups import GiveUps, Wait
from agenttape.runtime.patches import Patches

_WAITING_MODULES = (
    "threading",
    "queue",
    "concurrent.",
    "asyncio.",
    "multiprocessing.",
    "agenttape.",
    "anyio.",
    "contextlib",
)
_TAKES_RESULT = "_result_or_cancel"


def install(patches: Patches) -> None:
    patches.wrap(threading.Condition, "wait", _condition_wait)
    patches.wrap(threading.Thread, "join", _join)
    patches.when_imported(
        "concurrent.futures._base", lambda base: patches.wrap(base.Future, "cancel", _cancel)
    )
    patches.when_imported(
        "concurrent.futures.thread",
        lambda pools: patches.wrap(pools.ThreadPoolExecutor, "shutdown", _shutdown),
    )
    patches.when_imported("asyncio", lambda asyncio: _asyncio(patches, asyncio))
    patches.when_imported("anyio._backends._asyncio", lambda backend: _anyio(patches, backend.CancelScope))


def give_up() -> None:
    """Notes that the caller has stopped waiting for a job."""
    if noted := _give_ups():
        noted.expired(frozenset([object()]))


def _give_ups() -> GiveUps | None:
    """Those of the tape that the caller carries. Waits inside a real call are not repeated by replay."""
    frame = scope.variable.get()
    return frame.tape.give_ups if frame and frame.tape and not frame.inside else None


def _begin_wait(timeout: float | None, awaited: Iterable[object]) -> tuple[GiveUps, Wait] | None:
    """Notes that the caller waits with a timeout, for what, and at which line of its code."""
    if not timeout or (noted := _give_ups()) is None:
        return None
    caller: FrameType = sys._getframe(1)
    while caller.f_back and str(caller.f_globals.get("__name__")).startswith(_WAITING_MODULES):
        if caller.f_code.co_name == "wait" and caller.f_globals["__name__"] == "concurrent.futures._base":
            awaited = caller.f_locals.get("fs", awaited)  # It makes a new condition each time.
        caller = caller.f_back
    site = (threading.get_ident(), caller.f_code, caller.f_lineno)
    wait = frozenset((site, id(each)) for each in awaited)
    noted.waiting(wait)
    return noted, wait


def _expired(wait: tuple[GiveUps, Wait] | None) -> None:
    if wait:
        wait[0].expired(wait[1])


def _condition_wait(original: Any) -> Any:
    """Events, queues and futures all wait through a condition."""

    def wait(condition: Any, timeout: float | None = None) -> Any:
        begun = _begin_wait(timeout, [condition])
        notified = original(condition, timeout)
        if not notified:
            _expired(begun)
        return notified

    return wait


def _join(original: Any) -> Any:
    def join(thread: threading.Thread, timeout: float | None = None) -> None:
        begun = _begin_wait(timeout, [thread])
        original(thread, timeout)
        if begun and thread.is_alive():
            _expired(begun)

    return join


def _cancel(original: Any) -> Any:
    """asyncio cancels a pool's future when its own is cancelled, as by `wait_for`."""

    def cancel(future: Any) -> Any:
        job, frame = getattr(future, "_agenttape_job", None), scope.variable.get()
        tape = frame.tape if frame else None
        if job and tape and not future.done():
            tape.pool_jobs.let_begin(job)
            if tape.mode == "replay":
                _let_workers_start(future, tape)
        unfinished, cancelled = not future.done(), original(future)
        if unfinished:
            give_up()
            if job:
                job.cancel_requested = True
            if job and tape and cancelled:
                tape.job_cancelled()
        # `Executor.map` also cancels each job whose result it has taken, and that is no race.
        if (
            job
            and tape
            and not cancelled
            and (unfinished or sys._getframe(1).f_code.co_name != _TAKES_RESULT)
        ):
            tape.pool_jobs.cancelled_too_late(job)
        return cancelled

    return cancel


def _shutdown(original: Any) -> Any:
    """With `cancel_futures`, a pool empties its queue, and leaves the jobs that have begun alone."""

    def shutdown(pool: Any, wait: bool = True, *, cancel_futures: bool = False) -> Any:
        if not (cancel_futures and (tape := scope.own_tape())):
            return original(pool, wait, cancel_futures=cancel_futures)
        jobs = tape.pool_jobs.of(pool)
        for job in jobs:
            tape.pool_jobs.let_begin(job)
        original(pool, False, cancel_futures=True)
        for job in jobs:
            if not job.cancel_requested or job.begun:
                tape.pool_jobs.cancelled_too_late(job)
            job.cancel_requested = True
        return original(pool, wait)

    return shutdown


def _let_workers_start(future: Any, tape: scope.ScopedTape) -> None:
    """A worker that is just becoming free takes this job or not by chance. In replay it always gets to."""
    deadline = time.monotonic() + 1
    while not (future.running() or future.done()) and time.monotonic() < deadline:
        with tape.lock:
            others = set(tape.threads) - {threading.current_thread()}
        if rest.ThreadWatch(others).at_rest():
            return
        time.sleep(0.0002)


def _asyncio(patches: Patches, asyncio: ModuleType) -> None:
    def is_timer(task: Any) -> bool:
        """Racing a call against a task that only sleeps is another way to write a timeout."""
        return isinstance(task, asyncio.Task) and getattr(task.get_coro(), "__qualname__", None) == "sleep"

    def waiting(original: Any) -> Any:
        async def wait(tasks: Any, *, timeout: float | None = None, **how: Any) -> Any:
            awaited = tasks if isinstance(tasks, Collection) else [None]
            timers = [each for each in awaited if is_timer(each)]
            begun = _begin_wait(math.inf if timers else timeout, awaited)
            done, pending = await original(tasks, timeout=timeout, **how)
            waits_for_all = how.get("return_when", "ALL_COMPLETED") == "ALL_COMPLETED"
            if pending and (waits_for_all or done.issubset(timers)):
                _expired(begun)
            return done, pending

        return wait

    def completing(original: Any) -> Any:
        def as_completed(fs: Any, *, timeout: float | None = None) -> Any:
            is_many = isinstance(fs, Iterable) and not asyncio.isfuture(fs)
            if timeout and is_many and _give_ups() and (loop := lanes.running_loop()):
                fs = [asyncio.ensure_future(each) for each in set(fs)]
                # It waits a turn, so that asyncio's timer is set first, and expires first.
                loop.call_soon(_watch_deadline, timeout, fs, _begin_wait(timeout, fs))
            return original(fs, timeout=timeout)

        return as_completed

    def shielding(original: Any) -> Any:
        def shield(arg: Any) -> Any:
            outer = original(arg)
            if begun := _begin_wait(math.inf, [arg]):
                outer.add_done_callback(lambda future: _expired(begun) if future.cancelled() else None)
            return outer

        return shield

    patches.wrap(asyncio, "wait", waiting)
    patches.wrap(asyncio, "as_completed", completing)
    patches.wrap(asyncio, "shield", shielding)
    patches.wrap(asyncio.Timeout, "__aenter__", _timeout_enter)
    patches.wrap(asyncio.Timeout, "__aexit__", _timeout_exit)
    if sys.version_info < (3, 12):  # Later, it is made of a Timeout.
        patches.wrap(asyncio, "wait_for", _wait_for)


def _watch_deadline(timeout: float, futures: list[Any], begun: tuple[GiveUps, Wait] | None) -> None:
    """Notes the wait as expired unless all the futures end in time."""
    pending = set(futures)
    timer = lanes.running_loop().call_later(timeout, lambda: _expired(begun) if pending else None)

    def ended(future: Any) -> None:
        pending.discard(future)
        if not pending:
            timer.cancel()

    for future in futures:
        future.add_done_callback(ended)


def _anyio(patches: Patches, cancel_scope: type) -> None:
    """`move_on_after` and `fail_after` are cancel scopes with a deadline."""
    waits: dict[int, tuple[GiveUps, Wait]] = {}

    def entering(original: Any) -> Any:
        def enter(block: Any) -> Any:
            if block.deadline != math.inf and (begun := _begin_wait(math.inf, [lanes.running_task()])):
                waits[id(block)] = begun
            return original(block)

        return enter

    def leaving(original: Any) -> Any:
        def leave(block: Any, *exception: Any) -> Any:
            begun, loop = waits.pop(id(block), None), lanes.running_loop()
            if begun and loop and block.cancel_called and loop.time() >= block.deadline:
                _expired(begun)
            return original(block, *exception)

        return leave

    patches.wrap(cancel_scope, "__enter__", entering)
    patches.wrap(cancel_scope, "__exit__", leaving)


# The next three wrappers stay out of tracebacks. A library that strips its frames from one, to hide the
# credentials in their locals, stops at the first frame that it does not know.


def _timeout_enter(original: Any) -> Any:
    def enter(timeout: Any) -> Any:
        timeout._agenttape_wait = _begin_wait(timeout.when(), [lanes.running_task()])
        return original(timeout)

    return enter


def _timeout_exit(original: Any) -> Any:
    def leave(timeout: Any, *exception: Any) -> Any:
        if timeout.expired():
            _expired(getattr(timeout, "_agenttape_wait", None))
        return original(timeout, *exception)

    return leave


def _wait_for(original: Any) -> Any:
    async def wait_for(fut: Any, timeout: float | None) -> Any:
        begun = _begin_wait(timeout, [lanes.running_task()])
        try:
            return await original(fut, timeout)
        except BaseException as error:
            # An error that the awaited call raised itself has no cancellation as its cause.
            cancelled = isinstance(error.__cause__, sys.modules["asyncio"].CancelledError)
            if cancelled and isinstance(error, TimeoutError):
                _expired(begun)
            if error.__traceback__:
                BaseException.with_traceback(error, error.__traceback__.tb_next)
            raise

    return wait_for
