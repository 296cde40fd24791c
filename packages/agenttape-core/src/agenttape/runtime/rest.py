"""Telling whether the rest of a program has come to rest, so that only a call's end or a timer can move it on."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterable

from agenttape.runtime.lanes import running_loop

SEES_RUNNABLE_THREADS = sys.platform == "linux"
"""Elsewhere a thread that waits for a core looks like one that sleeps, so it has to be watched for a while."""


class ThreadWatch:
    """Notes where some threads stand, to tell later whether any has moved or is about to."""

    def __init__(self, threads: Iterable[threading.Thread]) -> None:
        self._threads = list(threads)
        self._places = self._look()

    def __bool__(self) -> bool:
        return any(self._places) or any(map(_is_starting, self._threads))

    def at_rest(self) -> bool:
        # Reading a thread's state gives up the GIL, so a thread that was waiting for it shows too.
        return not any(map(_is_runnable, self._threads)) and self._look() == self._places

    def _look(self) -> list[tuple[int, int] | None]:
        frames = sys._current_frames()
        tops = (frames.get(thread.ident or 0) for thread in self._threads)
        return [frame and (id(frame.f_code), frame.f_lasti) for frame in tops]


def _is_starting(thread: threading.Thread) -> bool:
    """Whether a thread has been started and has yet to run. Until then it has no frame, and no id to look up."""
    return thread.ident is None and thread in threading.enumerate()


def _is_runnable(thread: threading.Thread) -> bool:
    if _is_starting(thread):
        return True
    if not (SEES_RUNNABLE_THREADS and thread.native_id):
        return False
    try:
        descriptor = os.open(f"/proc/self/task/{thread.native_id}/stat", os.O_RDONLY | os.O_NONBLOCK)
        try:
            status = os.read(descriptor, 512)
        finally:
            os.close(descriptor)
    except OSError:  # The thread has ended.
        return False
    return status.rpartition(b") ")[2][:1] in (b"R", b"D")


def loop_is_idle() -> bool | None:
    """Whether the caller's event loop has nothing else ready to run. None if that cannot be seen."""
    ready = getattr(running_loop(), "_ready", None)
    return None if ready is None else not ready
