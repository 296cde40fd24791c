"""Tying code that carries no tape to the replay that adopted it, so that it cannot go live afterwards.

The tie is on the task or pool job. A thread that is older than the tape is never tied: it goes on to other work.
"""

from __future__ import annotations

import sys
import threading
import weakref
from types import FrameType
from typing import Any, NamedTuple

from agenttape.runtime import lanes, workers
from agenttape.runtime.pool_jobs import current_job
from agenttape.tape import Tape

# The modules whose `run` method is a pool's worker, and has the running job's future at hand.
_POOLS = ("concurrent.futures.thread", "anyio._backends._asyncio")
# anyio runs all tests and fixtures in one task, which is to them what a thread is.
_TEST_RUNNER = "_run_tests_and_fixtures"


class _Tie(NamedTuple):
    tape: Tape
    lasting: bool
    """Whether the code began during the replay. Otherwise it may be a worker that serves one tape after another."""


_ties: weakref.WeakKeyDictionary[Any, _Tie] = weakref.WeakKeyDictionary()
_young_threads: weakref.WeakKeyDictionary[threading.Thread, Tape] = weakref.WeakKeyDictionary()
_tasks_of_recordings: weakref.WeakKeyDictionary[Any, Tape] = weakref.WeakKeyDictionary()


def tie(worker: Any, tape: Tape) -> None:
    """Ties a task or thread that begins on a replay's behalf."""
    if not _is_test_runner(worker):
        _ties[worker] = _Tie(tape, lasting=not isinstance(worker, threading.Thread))
        workers.watch(worker)


def note_thread(thread: threading.Thread, tape: Tape) -> None:
    """Notes a thread that begins during a replay, as a server's does for one request. A call will tie it."""
    _young_threads[thread] = tape


def note_task(task: Any, recording: Tape) -> None:
    """Notes a task that a replay would tie, so that the recording can warn of a call that it makes too late."""
    if not _is_test_runner(task):
        _tasks_of_recordings[task] = recording
        workers.watch(task)


def recording_of_caller() -> Tape | None:
    if (job := current_job()) and job.adopted_by:
        return job.adopted_by
    task = lanes.running_task() if _tasks_of_recordings else None
    return None if task is None else _tasks_of_recordings.get(task)


def adopt(tape: Tape) -> None:
    """Ties the caller to the tape on which it is making a call, if that is a replay."""
    if not tape.options.offline:
        _ties.pop(threading.current_thread(), None)
        return
    worker = _current_worker()
    tied = _ties.get(worker)
    if (tied and not tied.tape.closed) or _is_test_runner(worker):
        return
    if tied or not isinstance(worker, threading.Thread) or _young_threads.get(worker) is tape:
        _ties[worker] = _Tie(tape, lasting=False)
        workers.watch(worker)


def tape_of_caller(open_tapes: list[Any]) -> Tape | None:
    """The replay that the caller is tied to, unless that has ended and one of the open tapes may take over."""
    if (job := current_job()) and job.adopted_by and job.adopted_by.options.offline:
        return job.adopted_by
    if not _ties:
        return None
    worker = _current_worker()
    tied = _ties.get(worker)
    if tied is None:
        return None
    may_move = isinstance(worker, threading.Thread) or all(tape.options.offline for tape in open_tapes)
    if tied.tape.closed and open_tapes and may_move and not tied.lasting:
        return None
    return tied.tape


def release_caller(tape: Tape) -> None:
    """Frees the code that closes a tape: it knows that the tape has ended."""
    if _ties and (tied := _ties.get(worker := _current_worker())) and tied.tape is tape:
        del _ties[worker]
        workers.forget(worker)


def _current_worker() -> Any:
    """The running task, or else the future of the running pool job, or else the thread."""
    task = lanes.running_task()
    if hasattr(task, "done"):
        return task
    # The job may be older than every hook, so only the stack tells of it.
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if frame.f_code.co_name == "run" and frame.f_globals.get("__name__") in _POOLS:
            values = frame.f_locals
            if future := values.get("future") or getattr(values.get("self"), "future", None):
                return future
        frame = frame.f_back
    return threading.current_thread()


def _is_test_runner(worker: Any) -> bool:
    return hasattr(worker, "get_coro") and getattr(worker.get_coro(), "__name__", "") == _TEST_RUNNER
