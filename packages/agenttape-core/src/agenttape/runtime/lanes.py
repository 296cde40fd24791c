"""Lanes: the tasks, threads and pool jobs within which the program has fixed the order of calls."""

from __future__ import annotations

import itertools
import sys
import threading
import weakref
from typing import Any

_clock = itertools.count(1)
_local = threading.local()
_of_task: weakref.WeakKeyDictionary[Any, Lane] = weakref.WeakKeyDictionary()


class Lane:
    """One task, thread or pool job. Its calls come in an order that the program fixed."""

    __slots__ = ("used_at",)

    def __init__(self) -> None:
        self.used_at = 0


class Job:
    """Gives a pool job a lane of its own, apart from the other jobs of its worker."""

    def __enter__(self) -> None:
        self._before = getattr(_local, "lane", None)
        _local.lane = Lane()

    def __exit__(self, *_: Any) -> None:
        _local.lane = self._before


def running_loop() -> Any:
    """The caller's asyncio loop, or None."""
    asyncio = sys.modules.get("asyncio")
    return asyncio and asyncio._get_running_loop()


def running_task() -> Any:
    """The caller's asyncio or trio task, or None."""
    asyncio = sys.modules.get("asyncio")
    if loop := asyncio and asyncio._get_running_loop():
        return asyncio.current_task(loop)
    trio = sys.modules.get("trio")
    try:
        return trio and trio.lowlevel.current_task()
    except RuntimeError:
        return None


def lineage() -> list[Any]:
    """The caller's asyncio task, the task that made it, and so on while they run."""
    tasks: list[Any] = []
    task = running_loop() and running_task()
    while task and not task.done() and len(tasks) < 16:
        tasks.append(task)
        parent = getattr(task, "_agenttape_birth", (None,))[0]
        task = parent and parent()
    return tasks


def cancel_requests() -> int:
    """How often the caller's asyncio task has been told to cancel."""
    task = running_loop() and running_task()
    return task.cancelling() if task else 0


def note_birth(task: Any) -> None:
    # On the task itself: frameworks make a dozen tasks a step, and a weak mapping costs several times as much.
    parent = running_task()
    task._agenttape_birth = (parent and weakref.ref(parent), next(_clock))


def current() -> Lane:
    lane = _lane(running_task())
    lane.used_at = next(_clock)
    return lane


def _lane(task: Any) -> Lane:
    if task is None:
        if getattr(_local, "lane", None) is None:
            _local.lane = Lane()
        return _local.lane  # type: ignore[no-any-return]
    if task not in _of_task:
        _of_task[task] = _borrowed(task) or Lane()
    return _of_task[task]


def _borrowed(task: Any) -> Lane | None:
    """Frameworks wrap single calls in tasks. One that its maker does nothing but await is in the maker's lane.

    This reads private parts of asyncio. Where they are absent, less order is enforced, and nothing else.
    """
    reference, born = getattr(task, "_agenttape_birth", (None, 0))
    parent = reference and reference()
    callbacks = getattr(task, "_callbacks", None) or ()
    if parent is None:
        awaited = any(getattr(each[0], "__name__", "") == "_run_until_complete_cb" for each in callbacks)
    else:
        waiter = getattr(parent, "_fut_waiter", None)
        awaited = waiter is task or list(getattr(waiter, "_children", ())) == [task]
        # Before Python 3.12, wait_for waits on a future that a callback of the task releases.
        awaited |= waiter is not None and any(getattr(each[0], "args", ()) == (waiter,) for each in callbacks)
    if not awaited:
        return None
    lane = _lane(parent)
    return lane if lane.used_at < born else None
