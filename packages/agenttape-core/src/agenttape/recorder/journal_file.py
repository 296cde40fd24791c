"""A journal's file whose lines are written off the event loop."""

from __future__ import annotations

import contextlib
import threading
from collections import deque
from pathlib import Path

from agenttape.recorder.faults import FaultLog
from agenttape.recorder.workers import Workers
from agenttape.storage.journal import JournalFile


class QueuedJournalFile(JournalFile):
    """Queues its writes for the `workers`. After one has failed, the run does without a journal."""

    def __init__(self, cassette: Path, workers: Workers, log: FaultLog, on_loop: bool) -> None:
        """`on_loop`: the run began on an event loop, which may wait for the tape's lock while any thread writes."""
        super().__init__(cassette, shared=False)
        self._workers, self._log, self._on_loop = workers, log, on_loop
        self._queue: deque[tuple[bool, str]] = deque()
        self._writing = threading.Lock()
        self._ended = False
        self.is_used = False

    def append(self, text: str) -> None:
        self._add(False, text)

    def replace(self, text: str) -> None:
        self._add(True, text)

    def release(self) -> None:
        """The tape has closed, but the journal is its writer's until `discard` or `leave`."""

    def discard(self) -> None:
        """Deletes the journal for good. This waits for the disk."""
        self._ended = True
        with self._writing:
            self._remove()

    def leave(self) -> None:
        """Leaves the journal for `agenttape recover`, since its run could not be saved."""
        self._flush()
        super().release()

    def _add(self, replaces: bool, text: str) -> None:
        if not self._ended:
            self.is_used = True
            self._queue.append((replaces, text))
            self._workers.do(self._flush, pooled=self._on_loop)

    def _flush(self) -> None:
        with self._writing:
            try:
                while self._queue and not self._ended:
                    replaces, text = self._queue.popleft()
                    if replaces:
                        super().replace(text)
                    else:
                        super().append(text)
            except Exception as error:
                # What is there may hold a secret that this write was to take out.
                self._ended = True
                self._remove()
                self._log("a journal cannot be written, so a kill would lose its run", error)

    def _remove(self) -> None:
        self._queue.clear()
        with contextlib.suppress(OSError):
            super().delete()
        super().release()
