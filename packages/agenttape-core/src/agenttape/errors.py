"""The errors that AgentTape raises."""

from __future__ import annotations

import os
from typing import NamedTuple

from agenttape._own_io import own_io


class TapeError(Exception):
    """The base of AgentTape's errors. The first one in a tape is raised again by every later call."""

    __module__ = "agenttape"


class Miss(NamedTuple):
    """What pytest's summary needs to know of a run that departed from its cassette."""

    edit: str
    """Equal for the misses that one change causes."""
    lines: list[str]
    """What differs, in the words of the error."""
    path: str
    live: str | None
    """The value of `--tape-live` with which a run takes the change in, if there is one."""
    unlock: str | None
    """What must be done first, if tapes are locked."""


class MismatchError(TapeError):
    """The program made a call that the cassette or script does not hold."""

    __module__ = "agenttape"
    _miss: Miss | None = None


class UnplayedError(MismatchError):
    """The run ended with recorded events that it never asked for."""

    __module__ = "agenttape"


class LoopError(MismatchError):
    """The run passed one of its `Limits`."""

    __module__ = "agenttape"


class CassetteError(TapeError):
    """A cassette is missing, invalid or too new, or a value cannot be recorded."""

    __module__ = "agenttape"


class NetworkBlockedError(TapeError):
    """The program opened a connection during replay."""

    __module__ = "agenttape"


class GapError(TapeError):
    """The run has a gap, something that the tape cannot vouch for, and `gaps` is `"error"`."""

    __module__ = "agenttape"


class UsageError(TapeError, ValueError):
    """An argument or a setting is wrong."""

    __module__ = "agenttape"


class TapeWarning(UserWarning):
    """Something that fails no run but that its author should know."""

    __module__ = "agenttape"


@own_io()
def shown(path: str | os.PathLike[str]) -> str:
    """A path as messages give it: relative to the working directory when it lies below it."""
    try:
        relative = os.path.relpath(path)
    except (OSError, ValueError):
        return os.fspath(path)
    return os.fspath(path) if relative.startswith(os.pardir) else relative


def file_error(path: str | os.PathLike[str], line: int | None, cause: str) -> CassetteError:
    """The error for a fault in a file."""
    return CassetteError(f"{shown(path)}, line {line}: {cause}" if line else f"{shown(path)}: {cause}")
