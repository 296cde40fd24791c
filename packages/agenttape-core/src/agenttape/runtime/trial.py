"""The trial of `agenttape.trials` that is running."""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import dataclass, field

from agenttape.config.faults import Fault
from agenttape.tape import Tape


@dataclass
class Trial:
    """One of many runs of a scenario. It seeds the faults of the tapes opened in it."""

    seed: int
    faults: tuple[Fault, ...]
    waits: list[float] = field(default_factory=list)
    tapes: list[Tape] = field(default_factory=list)


trial: ContextVar[Trial | None] = ContextVar("agenttape_trial", default=None)
