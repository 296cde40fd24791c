"""`Tape`: what a test sees of its run."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from agenttape.cassette.run import Run
from agenttape.config.gaps import Gap
from agenttape.config.options import Options
from agenttape.errors import TapeError, shown
from agenttape.redaction import Redactor

if TYPE_CHECKING:
    from agenttape.drift import Diff


class Tape(Run):
    """One run. Its `events` are the calls made so far, whether real or served.

    `use_cassette`, `use_script` and the `tape` fixture give one. The engine subclasses it.
    """

    options: Options
    """Its arguments, after flags, variables and settings were applied."""
    outer: Tape | None = None
    """The tape inside which this one was opened."""
    redactor: Redactor
    """Replaces the secrets in what the run stores and reports."""
    gaps: list[Gap]
    """What the tape cannot vouch for, each cause once. Those that `allow_gaps` accepts are left out."""
    closed = False
    """Whether the run has ended."""
    error: TapeError | None = None
    """The first error, which every later call raises again."""

    @property
    def path(self) -> Path | None:
        """The cassette's file. A script has none."""
        return self.options.path

    @functools.cached_property
    def mode(self) -> str:
        """The mode in force. `once` has become `record` or `replay`."""
        return self.options.mode

    @functools.cached_property
    def sealed(self) -> bool:
        """Whether every call is compared with a recording, and none can run for real."""
        return self.mode == "replay" and not self.options.partial

    @property
    def label(self) -> str:
        """How messages name this tape."""
        return shown(self.path) if self.path else "the script"

    @property
    def drift(self) -> Diff:
        """How this run differs from the cassette that it started from. False if it does not."""
        raise NotImplementedError

    def stick(self, error: TapeError) -> TapeError:
        """For adapters: fails the tape, unless it has failed already. Returns the error to raise."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<Tape {self.label}: {self.mode}>"
