"""Telling the user about placeholders: what a recording redacted, and why a replayed program choked on one."""

from __future__ import annotations

import traceback
from collections.abc import Iterable
from typing import Any

from agenttape.cassette.text import PLACEHOLDER
from agenttape.text import printable

_MOST_NAMES = 12
_LONGEST_NAME = 60
_MOST_ITEMS = 200
_MARK = "stands for a secret that was redacted"


def summary(names: Iterable[str]) -> str:
    """Words the line that names what was redacted."""
    names = list(dict.fromkeys(names))
    line = "redacted: " + ", ".join(printable(name[:_LONGEST_NAME]) for name in names[:_MOST_NAMES])
    return f"{line} and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else line


def explain(error: BaseException, cassette: str) -> None:
    """Adds a note to an error of a replayed program, if a placeholder is its likely cause."""
    if any(_MARK in str(note) for note in getattr(error, "__notes__", ())):
        return
    if placeholder := _placeholder_behind(error):
        BaseException.add_note(
            error,
            f"AgentTape: {placeholder} {_MARK} from {cassette}. In replay the program gets this in its place. "
            'If the value is no secret, exempt its field with redact=["!NAME"] and record again. If the program '
            "must parse it, type a made-up value into the cassette.",
        )


def _placeholder_behind(error: BaseException) -> str | None:
    """Looks in the message and, since base64 and others do not quote their input, where the error was raised."""
    seen: set[int] = set()
    cause: BaseException | None = error
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        if found := _placeholder_in(cause.args, 2):
            return found
        frames = [frame for frame, _ in traceback.walk_tb(cause.__traceback__)]
        is_about_a_value = isinstance(cause, ValueError | ArithmeticError | IndexError)
        if frames and is_about_a_value and (found := _placeholder_in(dict(frames[-1].f_locals), 3)):
            return found
        if isinstance(cause, ValueError) and (found := _placeholder_in(_message(cause), 0)):
            return found
        cause = cause.__cause__ or cause.__context__
    return None


def _message(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error))


def _placeholder_in(value: Any, depth: int) -> str | None:
    """Only built-in values are read, so that no code of the program runs."""
    if type(value) is bytes:
        value = value.decode("latin-1")
    if type(value) is str:
        found = PLACEHOLDER.search(value) if "redacted" in value else None
        if found is None:
            return None
        return found[0] if found[0].startswith("<") else f"the JWT signature {found[0].rpartition('.')[2]}"
    if type(value) is dict:
        value = list(value.values())
    if depth and type(value) in (list, tuple):
        return next(filter(None, (_placeholder_in(item, depth - 1) for item in value[:_MOST_ITEMS])), None)
    return None
