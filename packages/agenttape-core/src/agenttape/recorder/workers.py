"""The threads that do a Recorder's disk work, so that no event loop has to."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from agenttape.adapter.drivers import untaped
from agenttape.runtime import lanes

_MOST_WAITING = 1000


class Workers:
    """Runs jobs on no tape: in a pool if asked to or if the caller runs an event loop, and otherwise at once."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._process = 0
        self._pool: ThreadPoolExecutor | None = None
        self._waiting: set[Future[None]] = set()

    @property
    def is_behind(self) -> bool:
        """Whether so many jobs wait, as on a disk that hangs, that memory would grow with more."""
        return self._process == os.getpid() and len(self._waiting) > _MOST_WAITING

    def do(self, job: Callable[[], None], *, pooled: bool = False) -> Future[None] | None:
        """Returns the job's future, or None if it is done. The job handles its own errors."""
        with untaped():
            if pooled or lanes.running_loop():
                try:
                    return self._submit(job)
                except RuntimeError:  # The interpreter is shutting down, or has no thread to spare.
                    pass
            job()
            return None

    def _submit(self, job: Callable[[], None]) -> Future[None]:
        if self._pool is None or self._process != os.getpid():  # Threads do not survive a fork.
            self._pool = ThreadPoolExecutor(self._threads, "agenttape-recorder")
            self._process, self._waiting = os.getpid(), set()
        future = self._pool.submit(job)
        self._waiting.add(future)
        future.add_done_callback(self._waiting.discard)
        return future


async def wait_for(future: Future[None] | None, seconds: float) -> None:
    """Gives a job some time. It goes on if that runs out, or if the caller is cancelled."""
    if future is not None:
        import asyncio

        with untaped():
            await asyncio.wait([asyncio.wrap_future(future)], timeout=seconds)
