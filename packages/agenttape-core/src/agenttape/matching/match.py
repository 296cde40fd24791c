"""`Match`: how strictly a run is held to its cassette."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from agenttape.errors import UsageError
from agenttape.matching.rules import Rules

Rule = str | re.Pattern[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Match:
    """How strictly a run is held to its cassette. A path is a JSONPath into an event's `request`."""

    order: Literal["strict", "any"] = "strict"
    """`"strict"` enforces the order that the program fixed."""
    unplayed: Literal["error", "allow"] = "error"
    """What an event that the run never asked for is."""
    ignore: Sequence[str] = ()
    """Paths that are not compared."""
    fuzzy: Mapping[str, Rule] = field(default_factory=dict)
    """Paths compared by shape: `"uuid"`, `"timestamp"`, a compiled pattern, or a JSON Schema."""
    portable: bool = False
    """Compare only the conversation and the tool calls, so that another framework can replay the cassette."""

    def __post_init__(self) -> None:
        if self.order not in ("strict", "any"):
            raise UsageError(f'order must be "strict" or "any", not {self.order!r}')
        if self.unplayed not in ("error", "allow"):
            raise UsageError(f'unplayed must be "error" or "allow", not {self.unplayed!r}')
        if not isinstance(self.portable, bool):
            raise UsageError(f"portable must be True or False, not {self.portable!r}")
        if not isinstance(self.fuzzy, Mapping):
            raise UsageError(f"fuzzy must map paths to rules, not be {self.fuzzy!r}")
        if not isinstance(self.ignore, list | tuple):
            many = isinstance(self.ignore, Iterable) and not isinstance(self.ignore, str)
            object.__setattr__(self, "ignore", list(self.ignore) if many else [self.ignore])
        Rules(self.ignore, self.fuzzy)
