"""Waiting: for real, or in a trial only counted."""

from __future__ import annotations

import sys
import time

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


async def sleep(seconds: float) -> None:
    if running_loop():
        await sys.modules["asyncio"].sleep(seconds)
    elif "trio" in sys.modules:
        await sys.modules["trio"].sleep(seconds)
    elif seconds:
        time.sleep(seconds)
