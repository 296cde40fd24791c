"""The threads, jobs, tasks and callbacks of tapes. While one lives, the hooks stay, so that a late call is seen."""

from __future__ import annotations

import threading
import weakref
from typing import Any

# Not a WeakSet, whose `add` costs several times as much. Each operation on a plain set is atomic.
_workers: set[weakref.ref[Any]] = set()
_drop = _workers.discard


def watch(worker: Any) -> None:
    """Notes a thread, or anything else that has a `done` method."""
    _workers.add(weakref.ref(worker, _drop))


def forget(worker: Any) -> None:
    _drop(weakref.ref(worker))


def any_alive() -> bool:
    """Whether something that a tape began or adopted is still running, or is yet to run."""
    workers = [worker for reference in _workers.copy() if (worker := reference()) is not None]
    return any(each.is_alive() if isinstance(each, threading.Thread) else not each.done() for each in workers)
