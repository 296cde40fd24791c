"""What the YAML and JSON readers have in common."""

from __future__ import annotations

from typing import Any, NamedTuple

Path = tuple[str | int, ...]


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
