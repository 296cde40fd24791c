"""What every command prints with: safe text, colour on a terminal only, progress, and exit codes."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from agenttape.errors import CassetteError, shown
from agenttape.text import printable

FINDING = 1
WRONG_CALL = 2

_QUIET_SECONDS = 0.5
_T = TypeVar("_T")
_STYLES: dict[str, dict[str, Any]] = {
    "heading": {"bold": True},
    "dim": {"dim": True},
    **{role: {"fg": "red"} for role in ("failed", "cause")},
    **{role: {"fg": "red"} for role in ("breaking", "removed", "error", "invalid", "secret", "unreadable")},
    **{role: {"fg": "green"} for role in ("compatible", "added", "tool", "result")},
    **{role: {"fg": "cyan"} for role in ("wording", "user")},
    **{role: {"fg": "magenta"} for role in ("llm", "assistant", "calls")},
    **{role: {"fg": "yellow"} for role in ("stale", "edited", "mark")},
}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class Failure(click.ClickException):
    """Ends the command with one message and no traceback."""

    exit_code = WRONG_CALL

    def __init__(self, message: str) -> None:
        super().__init__(printable(message, lines=True))


class Found(Failure):
    """The command worked, and what it found is the message."""

    exit_code = FINDING


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror and isinstance(error.filename, str | os.PathLike):
        return f"{shown(error.filename)}: {error.strerror}"
    if isinstance(error, CassetteError):  # It may quote the file.
        from agenttape.redaction import Redactor

        return Redactor().text(str(error))
    return str(error)


def say(text: str = "", *, err: bool = False) -> None:
    """Print text whose recorded parts are already `printable`. Colour reaches only a terminal."""
    click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


def say_json(value: Any) -> None:
    """As ASCII, so that no terminal obeys any of it."""
    click.echo(json.dumps(value, indent=2, default=str))


def progress(items: Sequence[_T], label: str) -> Iterator[_T]:
    """The items. Once the work has taken a while, a terminal shows a count on standard error."""
    began, drawn = time.monotonic(), False
    try:
        for done, item in enumerate(items):
            if time.monotonic() - began >= _QUIET_SECONDS and sys.stderr.isatty():
                click.echo(f"\r{label} {done + 1}/{len(items)}", err=True, nl=False)
                drawn = True
            yield item
    finally:
        if drawn:
            click.echo("\r\x1b[K", err=True, nl=False)


def paint(role: str, text: str) -> str:
    """Text in the colour of its role, if the role has one."""
    return click.style(text, **_STYLES[role]) if role in _STYLES else text


def file_settings(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Returns the settings of the project that holds this file, or else the working directory's."""
    from agenttape.config.settings import settings

    return settings(Path(os.path.abspath(path)), Path.cwd())
