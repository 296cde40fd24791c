"""Stored values as text: for comparing, for hashing and for messages."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

canonical: Callable[[Any], str] = json.JSONEncoder(
    sort_keys=True, ensure_ascii=False, separators=(",", ":"), check_circular=False
).encode
"""Equal for equal stored values, whatever their key order; 1, 1.0 and true differ."""

_JWT = r"eyJ(?:(?<![\w-]...)|(?<=\\[nrt]...)|(?<=%[0-9A-F]{2}...))[\w-]++\.eyJ[\w-]++\.redacted-0*"
PLACEHOLDER = re.compile(rf"(?:<redacted:|{_JWT})(\d{{1,9}})[>_]", re.ASCII)
"""What stands for a secret: `<redacted:1>`, or a JWT whose signature is `redacted-000001_`."""
UNNUMBERED = "<redacted>"

_UNPRINTABLE = re.compile(r"[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def digest(text: str, size: int = 16) -> bytes:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=size).digest()


def brief(value: Any, width: int = 120) -> str:
    """A value on one line, with nothing in it that a terminal would obey."""
    text = json.dumps(value, ensure_ascii=False, default=repr)
    if len(text) > width:
        text = text[: width - 3] + "..."
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def dotted(path: Iterable[str | int]) -> str:
    """A path into a value, spelt as `Match` takes it."""
    steps = (
        f"[{step}]" if isinstance(step, int) else f".{step}" if step.isidentifier() else f"[{brief(step)}]"
        for step in path
    )
    return "".join(steps).removeprefix(".")


def split(text: str, lengths: Iterable[int] | None) -> list[str]:
    """Cut a text into a stream's pieces. A text that was edited keeps as many of the cuts as fit."""
    pieces, at = [], 0
    for length in lengths or ():
        if length and at >= len(text):
            continue
        pieces.append(text[at : at + length])
        at += length
    if at < len(text):
        last = next((i for i in reversed(range(len(pieces))) if pieces[i]), None)
        if last is None:
            pieces.append(text)
        else:
            pieces[last] += text[at:]
    return pieces


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a stored value with each of its texts changed."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: map_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    return value


def texts_in(value: Any) -> Iterator[str]:
    """Yields each text in a stored value, and each key."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from value
        for item in value.values():
            yield from texts_in(item)
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)


def unnumbered(stored: Any) -> Any:
    """Without the numbers of its placeholders, which depend on the run and are no part of the content."""
    return map_text(stored, lambda text: PLACEHOLDER.sub(UNNUMBERED, text))
