"""What the pytest plugin tells the rest of the core. Standard library only, as the plugin is."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class PytestRun:
    """The flags of a pytest run, and the test that is running."""

    def __init__(self, mode: str | None, live: str | None, locked: bool, started: float) -> None:
        self.mode = mode
        self.live = live
        self.locked = locked
        self.started = started
        self.fork: int | None = None
        self.gaps: str | None = None
        self.shared_cassettes: dict[Any, bytes] = {}
        """What each cassette that several tests record into held before the first of them."""
        self.test: Callable[[], str] | None = None
        """Gives the running test, as one would pass it to pytest."""
        self.on_tape: Callable[[Any], None] = lambda tape: None
        """Is told of each tape that closes."""
        self.on_way_in: Callable[[Any], None] = lambda way_in: None
        """Is told of each handler or processor that is made, so that it can be closed."""


current: PytestRun | None = None
