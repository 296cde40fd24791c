"""Naming tasks, threads and pool jobs by the order of their births, which timing does not change."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from agenttape.runtime.lanes import running_task


class TaskPath:
    """`ask-2/work-0` is the first `work` that the third `ask` started. The code that opened the tape has no name.

    Each function is counted apart, so that the tasks and threads which libraries start now and then, such as
    to close a client that was collected, shift nothing.
    """

    __slots__ = ("_counts", "_tasks", "name")

    def __init__(self, name: str = "") -> None:
        self.name = name
        self._tasks: dict[str, list[weakref.ref[Any]]] = {}
        self._counts: dict[str, int] = {}

    def task(self, task: Any) -> TaskPath:
        work = _name(task.get_coro())
        earlier = self._tasks.setdefault(work, [])
        while earlier and ((last := earlier[-1]()) is None or last.done()):
            earlier.pop()
        if not earlier:  # Tasks that run one after another share a name, however many a framework makes.
            self._counts.pop(work, None)
        earlier.append(weakref.ref(task))
        return self.child(work)

    def child(self, work: str) -> TaskPath:
        number = self._counts[work] = self._counts.get(work, -1) + 1
        # A task that keeps handing over to a new one must not grow its name for ever.
        return TaskPath(f"{self.name}/{work}-{number}".lstrip("/")[:300])


def _name(work: Any) -> str:
    name = getattr(work, "__name__", None)
    return name.strip("<>_") if isinstance(name, str) else type(work).__name__


_request: ContextVar[tuple[TaskPaths, TaskPath] | None] = ContextVar("agenttape_request", default=None)


class TaskPaths:
    """The task paths of one tape."""

    def __init__(self) -> None:
        self._root = TaskPath()
        self._born: weakref.WeakKeyDictionary[Any, TaskPath] = weakref.WeakKeyDictionary()
        self._local = threading.local()

    def current(self) -> TaskPath:
        task = running_task()
        return (
            (task is not None and self._born.get(task))
            or getattr(self._local, "job", None)
            or self._of_request()
            or self._born.get(threading.current_thread())
            or self._root
        )

    def begin_request(self, name: str) -> None:
        """Names the running task after the request that it serves, with its tasks and jobs that have no name."""
        path = self._born[running_task()] = self._root.child(name)
        _request.set((self, path))

    def _of_request(self) -> TaskPath | None:
        request = _request.get()
        return request[1] if request and request[0] is self else None

    def note_task(self, task: Any) -> None:
        self._born[task] = self.current().task(task)

    def note_thread(self, thread: threading.Thread) -> None:
        self._born[thread] = self.current().child(_name(getattr(thread, "_target", None) or thread))

    def job(self, function: Callable[..., Any]) -> tuple[Callable[..., Any], str]:
        """A function that runs the job under a name of its own, and that name."""
        path = self.current().child(_name(function))

        def job(*args: Any, **kwargs: Any) -> Any:
            self._local.job = path
            try:
                return function(*args, **kwargs)
            finally:
                self._local.job = None

        return job, path.name
