"""Reading a pipe line by line from asyncio, on any platform and whatever the pipe is."""

from __future__ import annotations

import asyncio
import contextlib
import os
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
                while data := os.read(descriptor, 1 << 16):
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
