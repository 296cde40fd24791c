"""Waiting: for real, or in a trial only counted."""

from __future__ import annotations

import sys
import time
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from agenttape.runtime import scope

if TYPE_CHECKING:
    from agenttape.config.faults import Fault
    from agenttape.engine.engine import Tape


@dataclass
class Trial:
    """One of many runs of a scenario. It seeds the faults of the tapes opened in it."""

    seed: int
    faults: tuple[Fault, ...]
    waits: list[float] = field(default_factory=list)
    tapes: list[Tape] = field(default_factory=list)


trial: ContextVar[Trial | None] = ContextVar("agenttape_trial", default=None)


def count_time(seconds: float) -> bool:
    """In a trial, count the time and return True: the caller does not wait."""
    tape = scope.own_tape()
    running = tape.trial if tape else trial.get()
    if running:
        running.waits.append(seconds)
    return running is not None


async def sleep(seconds: float) -> None:
    asyncio = sys.modules.get("asyncio")
    if asyncio is not None and asyncio._get_running_loop() is not None:
        await asyncio.sleep(seconds)
    elif "trio" in sys.modules:
        await sys.modules["trio"].sleep(seconds)
    elif seconds:
        time.sleep(seconds)
