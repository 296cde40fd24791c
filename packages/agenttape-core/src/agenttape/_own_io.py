"""Keeps the tape's own file work from counting as the program's."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def own_io() -> Iterator[None]:
    """Hides the running event loop from a block that touches files and runs none of the program's code.

    A detector of blocking calls, such as the one in `langgraph dev`, would otherwise raise into the program.
    The work cannot be left to a thread, because a call must be on disk before its result is handed on.
    """
    asyncio = sys.modules.get("asyncio")
    loop = asyncio._get_running_loop() if asyncio else None
    if asyncio is None or loop is None:
        yield
        return
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio._set_running_loop(loop)
