"""Counting the times that a program gave up waiting."""

from __future__ import annotations

from collections.abc import Hashable

Wait = frozenset[Hashable]
"""Each thing that is waited for, paired with the site in the code that waits."""


class GiveUps:
    """The expired timeouts and cancelled jobs of one run."""

    def __init__(self) -> None:
        self._expired: list[Wait] = []
        self._given_up: set[Hashable] = set()

    @property
    def count(self) -> int:
        return len(self._expired)

    def waiting(self, wait: Wait) -> None:
        self._given_up -= wait

    def expired(self, wait: Wait) -> None:
        self._expired.append(wait)
        self._given_up |= wait

    def since(self, count: int) -> int:
        """How many followed the first `count`. A site that went back to the same thing was only polling."""
        return sum(wait <= self._given_up for wait in self._expired[count:])
