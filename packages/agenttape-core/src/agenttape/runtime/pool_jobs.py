"""The race between a pool's worker, which takes a queued job, and the program, which cancels it.

A recording names the jobs that had begun when they were cancelled. In replay the cancellation waits for those.
"""

from __future__ import annotations

import threading
import time
import weakref
from collections.abc import Callable, Iterable
from typing import Any

from agenttape.cassette.event import Event
from agenttape.tape import Tape

_MOST_SECONDS = 5.0  # The bound for a program that departs from its recording.
_local = threading.local()


class PoolJob:
    """A function that was handed to a thread pool. While it runs, it is the thread's `current_job`."""

    def __init__(self, function: Callable[..., Any], name: str | None, adopted_by: Tape | None) -> None:
        self._function: Any = function
        self.name = name
        self.adopted_by = adopted_by
        """The tape that adopted its submitter. `asyncio.to_thread` runs the job in a context that lacks it."""
        self.begun = self.cancel_requested = False

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        # The tape keeps its jobs, and must not keep what they worked on.
        function, self._function = self._function, None
        _local.job, self.begun = self, True
        try:
            return function(*args, **kwargs)
        finally:
            _local.job = None


def current_job() -> PoolJob | None:
    return getattr(_local, "job", None)


class PoolJobs:
    """The pool jobs of one run."""

    def __init__(self, recorded: Iterable[Event] = ()) -> None:
        self._of_pool: weakref.WeakKeyDictionary[Any, list[PoolJob]] = weakref.WeakKeyDictionary()
        self._due = {event.schedule["job"] for event in recorded if "job" in event.schedule}
        self._cancelled_too_late: list[str] = []

    def add(self, pool: Any, job: PoolJob) -> None:
        self._of_pool.setdefault(pool, []).append(job)

    def of(self, pool: Any) -> list[PoolJob]:
        return list(self._of_pool.get(pool, ()))

    def let_begin(self, job: PoolJob) -> None:
        """Waits for a job that is about to be cancelled, if it had begun by then in the recording."""
        deadline = time.monotonic() + _MOST_SECONDS
        while job.name in self._due and not job.begun:
            if time.monotonic() > deadline:
                self._due.clear()
            time.sleep(0.001)

    def cancelled_too_late(self, job: PoolJob) -> None:
        if job.name:
            self._cancelled_too_late.append(job.name)

    def mark(self, events: Iterable[Event]) -> None:
        """Writes the name of each job that was cancelled too late into the first event that it made."""
        names = set(self._cancelled_too_late)
        for event in events:
            if not names:
                return
            task = event.schedule.get("task", "")
            while task and task not in names:  # The job may have handed the call to a task of its own.
                task = task.rpartition("/")[0]
            if task:
                event.schedule["job"] = task
                names.remove(task)
