"""`Match`: how strictly a run is held to its cassette."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from agenttape.errors import UsageError
from agenttape.matching.rules import Rules

Rule = str | re.Pattern[str] | Mapping[str, Any] | Callable[[Any, Any], object]

_TOOLS = re.compile(r"(?:tool|retrieval)(?::.+)?")
_HEADER = re.compile(r"[A-Za-z][\w.-]*")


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
    """Paths compared by a rule: `"uuid"`, `"timestamp"`, a compiled pattern, a JSON Schema, or a
    function `(recorded, now) -> bool`."""
    portable: bool = False
    """Compare only the conversation and the tool calls, so that another framework can replay the cassette."""
    headers: Sequence[str] = ()
    """Request headers to store and compare. `Range`, `X-Amz-Target` and `Last-Event-ID` always are."""
    nearest: Sequence[str] = ()
    """Under `live` or `fork`: tools, such as `"tool:search_*"`, whose new calls get the closest recorded result."""

    @property
    def compared_headers(self) -> frozenset[str]:
        """The names of all headers that count, in lower case."""
        return frozenset(name.lower() for name in (*self.headers, "Range", "X-Amz-Target", "Last-Event-ID"))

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
        names = [self.headers] if isinstance(self.headers, str) else self.headers
        if not (isinstance(names, list | tuple) and all(_HEADER.fullmatch(str(name)) for name in names)):
            raise UsageError(f"headers must be a list of headers' names, not {self.headers!r}")
        if names is not self.headers:
            object.__setattr__(self, "headers", names)
        selectors = [self.nearest] if isinstance(self.nearest, str) else self.nearest
        if not (
            isinstance(selectors, list | tuple) and all(_TOOLS.fullmatch(str(each)) for each in selectors)
        ):
            raise UsageError(f'nearest selects tools, as in ["tool:search_*"]; not {self.nearest!r}')
        if selectors is not self.nearest:
            object.__setattr__(self, "nearest", selectors)
        Rules(self.ignore, self.fuzzy)
