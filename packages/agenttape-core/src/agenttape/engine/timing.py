"""Noting how a call fell among the others of its run, for the event's `schedule`."""

from __future__ import annotations

import itertools
import weakref
from typing import Any

from agenttape.cassette.event import Event
from agenttape.runtime import lanes
from agenttape.runtime.scope import ScopedTape


class Timing:
    """Counts the beginnings and ends of a run's calls, and sees which of their tasks are cancelled."""

    def __init__(self, tape: ScopedTape) -> None:
        self._tape = tape
        self._latest: Event | None = None
        self._ticks = itertools.count(1)
        self._last_call: weakref.WeakKeyDictionary[Any, Event] = weakref.WeakKeyDictionary()

    def begun(self, event: Event, *, may_vanish: bool = False) -> None:
        """An event that `may_vanish` is not the one to say that its task was cancelled afterwards."""
        event.schedule["order"] = [next(self._ticks)]
        if not (self._tape.sealed or may_vanish):
            # A task that only awaits another is cancelled with it, and outlives it.
            for task in lanes.lineage():
                if task not in self._last_call:
                    task.add_done_callback(self._task_done)
                self._last_call[task] = event

    def tick(self, event: Event) -> None:
        """The call has given its first chunk, or has ended."""
        event.schedule["order"].append(next(self._ticks))
        self._latest = event

    def job_cancelled(self) -> None:
        if self._latest and not self._tape.sealed:
            self._latest.schedule.setdefault("cancelled", "after")

    def _task_done(self, task: Any) -> None:
        event = self._last_call.pop(task, None)
        if event is None or event.abandoned or self._tape.closed:
            return
        # A framework may also stop a task by raising, before the tools that a model asked for. Asking the task
        # for its exception would silence asyncio's warning that nobody did.
        raised = getattr(task, "_exception", None) is not None and event.outcome.get("tool_calls")
        if task.cancelled() or raised:
            event.schedule.setdefault("cancelled", "after")
