"""`freeze`: the times, UUIDs and random numbers that the user's code drew, given back in replay."""

from __future__ import annotations

from agenttape.cassette.event import Json
from agenttape.cassette.run import Cassette
from agenttape.tape.patches import Patches


def install(patches: Patches) -> None:
    """Hook the clock, uuid4 and random, for as long as any tape is open."""


class Draws:
    """The draws of one tape."""

    def __init__(self, kinds: frozenset[str], recorded: Cassette | None) -> None:
        self.kinds = kinds

    def open(self) -> None:
        """The tape opens."""

    def go_live(self) -> None:
        """From now on, values are real: a tape that extends its cassette has made a live call."""

    def export(self) -> tuple[Json, str | None]:
        """This run's `draws` and `utc_offset`."""
        return {}, None

    def close(self) -> None:
        """The tape closes."""
