"""`Limits`: the bounds on a run."""

from __future__ import annotations

from dataclasses import dataclass

from agenttape.errors import UsageError


@dataclass(frozen=True)
class Limits:
    """Bounds on a run, in every mode. None switches one off."""

    repeats: int | None = 10
    """How often a cycle of the same calls with the same results may go round."""
    calls: int | None = 10_000
    """How many calls a run may make."""

    def __post_init__(self) -> None:
        for name, value in (("repeats", self.repeats), ("calls", self.calls)):
            if value is not None and (type(value) is not int or value < 1):
                raise UsageError(f"{name} must be a whole number, 1 or more, or None; not {value!r}")
