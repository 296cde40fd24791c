"""What the YAML and JSON readers have in common."""

from __future__ import annotations

import math
import re
from typing import Any, NamedTuple

Path = tuple[str | int, ...]

SPECIAL = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff"
"""The characters that YAML holds only as escapes."""
WORDS = {
    **dict.fromkeys(("null", "Null", "NULL", "~", ""), None),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,4000})(\.[0-9]+)?([eE][-+]?[0-9]+)?")


class Parsed(NamedTuple):
    """The data that a YAML or JSON text holds."""

    data: Any
    typed: list[dict[str, Any]]
    """Every mapping that has a `$type`, inner ones first."""


class Malformed(Exception):
    """A text that does not parse."""

    def __init__(self, line: int | None, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def number_or_text(text: str) -> Any:
    found = _NUMBER.fullmatch(text)
    if found is None:
        return text
    if found.lastindex is None:
        return int(text)
    number = float(text)
    return number if math.isfinite(number) else text
