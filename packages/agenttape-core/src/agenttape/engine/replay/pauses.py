"""The ways in which a served call waits for its turn, in a thread or in a task."""

from __future__ import annotations

import contextlib
import threading
import time
from typing import Any, Protocol

from agenttape._own_io import own_io
from agenttape.runtime.lanes import running_loop
from agenttape.runtime.waiting import are_timers_stopped, sleep


class Pause(Protocol):
    """One wait. The schedule decides on it, and a driver carries it out."""

    def wait(self) -> None: ...

    async def await_(self) -> None: ...


class Nap:
    """Lets other threads and tasks run for this many seconds, or with 0 for one turn."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def wait(self) -> None:
        time.sleep(self._seconds)

    async def await_(self) -> None:
        if self._seconds and are_timers_stopped():
            with own_io():
                self.wait()
            await sleep(0)
        else:
            await sleep(self._seconds)


class Parking:
    """Waits until `wake` is called from any thread, but no longer than `seconds`."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._asleep = threading.Lock()
        self._asleep.acquire()
        self._future: Any = None

    def wake(self) -> None:
        with contextlib.suppress(RuntimeError):  # It is awake already, or its loop has closed.
            self._asleep.release()
            if future := self._future:
                future.get_loop().call_soon_threadsafe(self._resume)

    def wait(self) -> None:
        self._asleep.acquire(timeout=self._seconds)

    async def await_(self) -> None:
        if (loop := running_loop()) is None:
            await sleep(0)
            return
        self._future = loop.create_future()
        timer = loop.call_later(self._seconds, self._resume)
        try:
            if self._asleep.locked():
                await self._future
        finally:
            timer.cancel()

    def _resume(self) -> None:
        if not self._future.done():
            self._future.set_result(None)
