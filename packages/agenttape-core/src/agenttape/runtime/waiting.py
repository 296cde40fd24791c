"""Waiting: for real, or in a trial only counted."""

from __future__ import annotations

import sys
import time
from types import BuiltinFunctionType

from agenttape.runtime import scope
from agenttape.runtime.lanes import running_loop
from agenttape.runtime.trial import trial


def count_time(seconds: float) -> bool:
    """In a trial, count the time and return True: the caller does not wait."""
    tape = scope.own_tape()
    running = tape.trial if tape else trial.get()
    if running:
        running.waits.append(seconds)
    return running is not None


def now() -> float:
    """Seconds on a clock that goes on while freezegun has stopped the program's."""
    return time.clock_gettime(time.CLOCK_MONOTONIC) if sys.platform != "win32" else time.perf_counter()


def are_timers_stopped() -> bool:
    """Whether an event loop's timers may never fire, because the clock that it reads has been replaced."""
    return not isinstance(time.monotonic, BuiltinFunctionType)


async def sleep(seconds: float) -> None:
    if running_loop():
        await sys.modules["asyncio"].sleep(seconds)
    elif "trio" in sys.modules:
        await sys.modules["trio"].sleep(seconds)
    elif seconds:
        time.sleep(seconds)
