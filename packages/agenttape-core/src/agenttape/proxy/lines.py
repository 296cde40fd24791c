"""Reading and writing a pipe line by line from asyncio, on any platform and whatever the pipe is."""

from __future__ import annotations

import asyncio
import contextlib
import os
import queue
import select
import threading
from collections.abc import AsyncIterator

LONGEST = 64 << 20


async def lines(descriptor: int) -> AsyncIterator[bytes | None]:
    """Each line that is not blank, without its ending. None stands for one over the limit."""
    loop = asyncio.get_running_loop()
    arrived: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        # Not through a file object, whose lock this thread would still hold when the interpreter ends.
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            with contextlib.suppress(OSError):
                while data := _read(descriptor):
                    loop.call_soon_threadsafe(arrived.put_nowait, data)
            for data in (b"\n", b""):
                loop.call_soon_threadsafe(arrived.put_nowait, data)

    threading.Thread(target=read, daemon=True).start()
    line = bytearray()
    while data := await arrived.get():
        *ended, rest = data.split(b"\n")
        for piece in ended:
            line += piece
            if len(line) > LONGEST:
                yield None
            elif line.strip():
                yield bytes(line.strip())
            line.clear()
        if len(line) <= LONGEST:
            line += rest


class Writer:
    """Writes from a thread, so that a reader which stalls cannot keep a signal from being heard."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._loop = descriptor, asyncio.get_running_loop()
        self._due: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._written = asyncio.Event()
        threading.Thread(target=self._write_all, daemon=True).start()

    def write(self, line: bytes) -> None:
        self._due.put(line + b"\n")

    async def close(self) -> None:
        """Wait until all is written, or the reader has gone."""
        self._due.put(b"")
        await self._written.wait()

    def _write_all(self) -> None:
        while data := memoryview(self._due.get()):
            with contextlib.suppress(OSError):  # The reader has gone.
                while data:
                    try:
                        data = data[os.write(self._descriptor, data) :]
                    except BlockingIOError:
                        select.select([], [self._descriptor], [])
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._written.set)


def _read(descriptor: int) -> bytes:
    while True:
        try:
            return os.read(descriptor, 1 << 16)
        except BlockingIOError:  # Whoever made the pipe may have left it non-blocking.
            select.select([descriptor], [], [])
