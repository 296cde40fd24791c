"""A recorded JWT keeps its header and claims, so that the program can read them. Its signature is replaced."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from agenttape.cassette.stored import MAX_DEPTH, TAG

_SIGNED = re.compile(r"(eyJ[\w-]++)\.(eyJ[\w-]++)\.([\w-]++)", re.ASCII)


class Token(NamedTuple):
    header: str
    claims: str
    signature: str

    def redacted(self, number: int, redact: Callable[[Any], Any]) -> str:
        """Spells the token as a placeholder. The new signature is base64 too, since libraries decode it."""
        header, claims = (_redacted_segment(segment, redact) for segment in (self.header, self.claims))
        return f"{header}.{claims}.redacted-{number:06}_"


def parse(text: str) -> Token | None:
    """Returns the parts of a signed JWT. An unsigned one is all secret, so it does not count."""
    if not (found := _SIGNED.fullmatch(text)):
        return None
    try:
        for segment in found.group(1, 2):
            text = json.dumps(_decoded(segment))
            # Claims are redacted as a stored value is, so they must not pass for a typed or too deep one.
            if TAG in text or text.count("{") + text.count("[") > MAX_DEPTH:
                return None
    except (ValueError, RecursionError):
        return None
    return Token(*found.groups())


def _decoded(segment: str) -> Any:
    return json.loads(base64.urlsafe_b64decode(segment + "=="))


def _redacted_segment(segment: str, redact: Callable[[Any], Any]) -> str:
    fields = _decoded(segment)
    clean = redact(fields)
    if clean == fields:
        return segment
    return base64.urlsafe_b64encode(json.dumps(clean, separators=(",", ":")).encode()).decode().rstrip("=")
