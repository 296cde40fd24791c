"""`Limits`: the bounds on a run."""

from __future__ import annotations

from dataclasses import dataclass

from agenttape.errors import UsageError


class _Default(int):
    """The `repeats` of a user who wrote none. It equals its number, and outlives `dataclasses.replace`."""


_REPEATS = _Default(10)


@dataclass(frozen=True)
class Limits:
    """Bounds on a run, in every mode. None switches one off."""

    repeats: int | None = _REPEATS
    """How often a cycle of the same calls with the same results may go round.

    By default, plain HTTP may repeat freely and one prompt may be sampled 100 times. A given value holds for all.
    """
    calls: int | None = 10_000
    """How many calls a run may make."""

    def __post_init__(self) -> None:
        for name, value in (("repeats", self.repeats), ("calls", self.calls)):
            if value is not None and (type(value) not in (int, _Default) or value < 1):
                raise UsageError(f"{name} must be a whole number, 1 or more, or None; not {value!r}")


def has_default_repeats(limits: Limits) -> bool:
    """Whether the user has left `repeats` alone."""
    return isinstance(limits.repeats, _Default)
