"""Holding back a call that the recording never got to make, because its task was cancelled first.

Replay is faster, so it can reach that call before the cancellation comes.
"""

from __future__ import annotations

import sys
import time
from typing import Any, NoReturn

from agenttape.cassette.event import Event
from agenttape.engine.answers import Answer
from agenttape.errors import TapeError
from agenttape.runtime import lanes
from agenttape.runtime.pool_jobs import PoolJob, current_job
from agenttape.runtime.waiting import sleep


class LateCancels:
    """Gives a miss time to be cancelled, but only where the cassette says that a cancellation followed."""

    def __init__(self) -> None:
        self._expected: list[list[Any]] = []
        self._expects_cancelled_job = False
        self._seconds = 1.0
        self.held: list[TapeError] = []
        """The misses that are waiting. Each fails the run unless it is cancelled."""

    def begun(self, origin: Event) -> None:
        # The program's own timer may have been set at any time since the run began.
        self._seconds += (origin.duration_ms or 0) / 1000
        if origin.schedule.get("cancelled") == "after":
            self._expected.append(lanes.lineage())
            self._expects_cancelled_job |= current_job() is not None

    def hold(self, miss: TapeError) -> Answer | None:
        """An answer that raises the miss unless it is cancelled. None if no cancellation is expected."""
        if self._expects_cancelled_job and not lanes.running_loop() and (job := current_job()):
            return self._hold_job(miss, job)
        self._expected = [tasks for tasks in self._expected if not any(task.cancelled() for task in tasks)]
        if not any(task in tasks for tasks in self._expected for task in lanes.lineage()):
            return None

        async def wait() -> NoReturn:
            try:
                await sleep(self._seconds)
            finally:
                self.held.remove(miss)
            raise miss

        def produce(awaited: bool) -> Any:
            if not awaited:
                raise miss
            return wait()

        self.held.append(miss)
        return Answer(produce=produce)

    def _hold_job(self, miss: TapeError, job: PoolJob) -> Answer:
        """A worker has taken a job that was cancelled in its queue when recording. It ends as cancelled too."""

        def produce(awaited: bool) -> NoReturn:
            deadline = time.monotonic() + self._seconds
            while not job.cancel_requested and time.monotonic() < deadline:
                time.sleep(0.001)
            self.held.remove(miss)
            raise sys.modules["concurrent.futures"].CancelledError if job.cancel_requested else miss

        self.held.append(miss)
        return Answer(produce=produce)
