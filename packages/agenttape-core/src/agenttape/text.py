"""Text for people to read: safe in a terminal, with plain counts and durations."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable

_UNSAFE = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_IN_TEXT, _IN_LINE = re.compile(f"[{_UNSAFE}]"), re.compile(f"[\t\n{_UNSAFE}]")


def printable(text: str, *, lines: bool = False) -> str:
    """Control characters written out as escapes. With `lines`, line ends and tabs stay."""
    return (_IN_TEXT if lines else _IN_LINE).sub(lambda found: ascii(found[0])[1:-1], text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(ms: float) -> str:
    return f"{ms:.0f} ms" if ms < 999.5 else f"{ms / 1000:,.1f} s"


def suggest(word: str, known: Iterable[str]) -> str:
    """Offers the closest known word for a misspelt one, or else lists them all."""
    known = list(known)
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f"did you mean {close[0]}?" if close else f"use one of {', '.join(known)}"
