"""Counting the times that a program gave up waiting."""

from __future__ import annotations

from collections.abc import Hashable


class GiveUps:
    """The expired timeouts and cancelled jobs of one run, each with the site in the code that waited."""

    def __init__(self) -> None:
        self._sites: list[Hashable] = []
        self._given_up: set[Hashable] = set()

    @property
    def count(self) -> int:
        return len(self._sites)

    def waiting(self, site: Hashable) -> None:
        self._given_up.discard(site)

    def expired(self, site: Hashable) -> None:
        self._sites.append(site)
        self._given_up.add(site)

    def since(self, count: int) -> int:
        """How many followed the first `count`. A site that went back to waiting was only polling."""
        return sum(site in self._given_up for site in self._sites[count:])
