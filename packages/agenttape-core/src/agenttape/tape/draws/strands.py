"""Naming tasks, threads and pool jobs by the order of their births, which timing does not change."""

from __future__ import annotations

import itertools
import threading
import weakref
from collections.abc import Callable
from typing import Any

from agenttape.tape.lanes import running_task


class Strand:
    """`2.t0` is the first thread or job of the third task. The code that opened the tape has no name."""

    __slots__ = ("_next", "_tasks", "_threads", "name")

    def __init__(self, name: str = "") -> None:
        self.name = name
        self._tasks: list[weakref.ref[Any]] = []
        self._next = 0
        self._threads = itertools.count()

    def task(self, task: Any) -> Strand:
        # Counting starts again when none is left, so tasks that run one after another share a name,
        # however many of them a framework makes.
        while self._tasks and ((last := self._tasks[-1]()) is None or last.done()):
            self._tasks.pop()
        self._next = self._next + 1 if self._tasks else 0
        self._tasks.append(weakref.ref(task))
        return self._child(str(self._next))

    def thread(self) -> Strand:
        return self._child(f"t{next(self._threads)}")

    def _child(self, step: str) -> Strand:
        # A task that keeps handing over to a new one must not grow its name for ever.
        return Strand(f"{self.name}.{step}"[:60] if self.name else step)


class Strands:
    """The strands of one tape."""

    def __init__(self) -> None:
        self._root = Strand()
        self._born: weakref.WeakKeyDictionary[Any, Strand] = weakref.WeakKeyDictionary()
        self._local = threading.local()

    def current(self) -> Strand:
        task = running_task()
        return (
            (task is not None and self._born.get(task))
            or getattr(self._local, "job", None)
            or self._born.get(threading.current_thread())
            or self._root
        )

    def note_task(self, task: Any) -> None:
        self._born[task] = self.current().task(task)

    def note_thread(self, thread: threading.Thread) -> None:
        self._born[thread] = self.current().thread()

    def job(self, function: Callable[..., Any]) -> Callable[..., Any]:
        strand = self.current().thread()

        def job(*args: Any, **kwargs: Any) -> Any:
            self._local.job = strand
            try:
                return function(*args, **kwargs)
            finally:
                self._local.job = None

        return job
