"""The threads, jobs, tasks and callbacks of tapes. While one lives, the hooks stay, so that a late call is seen."""

from __future__ import annotations

import threading
import weakref
from typing import Any

_workers: weakref.WeakSet[Any] = weakref.WeakSet()
_lock = threading.RLock()


def watch(worker: Any) -> None:
    """Notes a thread, or anything else that has a `done` method."""
    with _lock:
        _workers.add(worker)


def forget(worker: Any) -> None:
    with _lock:
        _workers.discard(worker)


def any_alive() -> bool:
    """Whether something that a tape began or adopted is still running, or is yet to run."""
    with _lock:
        workers = list(_workers)
    return any(each.is_alive() if isinstance(each, threading.Thread) else not each.done() for each in workers)
