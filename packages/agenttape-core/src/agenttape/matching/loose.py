"""Matches that equal keys miss: a secret that this run does not know to be one, a result in another style."""

from __future__ import annotations

import re
from typing import Any

from agenttape.cassette.render import AnyStyle
from agenttape.cassette.text import PLACEHOLDER
from agenttape.matching.keys import as_data

_WORD = re.compile(r"<redacted:\d+>|[^\s&\"',;<>(){}\[\]]*")


def fits(recorded: Any, now: Any, secrets: list[str]) -> bool:
    """Whether two reduced requests match. The words that stood where a placeholder does go to `secrets`."""
    if isinstance(recorded, dict) and isinstance(now, dict):
        return recorded.keys() == now.keys() and all(
            fits(recorded[key], now[key], secrets) for key in recorded
        )
    if isinstance(recorded, list) and isinstance(now, list):
        return len(recorded) == len(now) and all(
            fits(a, b, secrets) for a, b in zip(recorded, now, strict=True)
        )
    if not (isinstance(recorded, str) and isinstance(now, str)):
        return type(recorded) is type(now) and recorded == now
    if recorded == now or (type(recorded) is AnyStyle and as_data(recorded) == as_data(now)):
        return True
    return _fits_around_secrets(PLACEHOLDER.split(recorded)[::2], now, secrets)


def _fits_around_secrets(parts: list[str], now: str, secrets: list[str]) -> bool:
    if len(parts) < 2 or not now.startswith(parts[0]):
        return False
    at = len(parts[0])
    for index, part in enumerate(parts[1:], 2):
        end = len(now) - len(part) if index == len(parts) else now.find(part, at)
        if end < at or not now.startswith(part, end) or not _WORD.fullmatch(now, at, end):
            return False
        secrets.append(now[at:end])
        at = end + len(part)
    return True
