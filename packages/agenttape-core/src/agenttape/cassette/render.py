"""A tool's stored result as the text that frameworks put into the next prompt.

This works on the stored form alone: no class is looked up, so none of the user's code runs.
"""

from __future__ import annotations

import json
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.values import TAG, BadValue, decode

STYLES = ("json", "str", "compact_json", "ascii_json")


class AnyStyle(str):
    """A result's text where the cassette does not say how it was written, so that any style matches."""


def render(result: Any, style: str = "json") -> str:
    if isinstance(result, str) and style != "ascii_json":
        return result
    if style == "str":
        try:
            return str(decode(result, _Lookalike))
        except BadValue:
            pass
    separators = (",", ":") if style == "compact_json" else None
    return json.dumps(untyped(result), ensure_ascii=style == "ascii_json", separators=separators)


def untyped(stored: Any) -> Any:
    """A stored value with each typed wrapper replaced by its content."""
    if isinstance(stored, list):
        return [untyped(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if TAG not in stored:
        return {key: untyped(item) for key, item in stored.items()}
    return untyped(stored.get("value"))


class _Lookalike:
    """Prints as an instance of the stored class does by default."""

    def __init__(self, stored: Json) -> None:
        self.tag = stored[TAG]
        self.name = str(stored.get("class")).rpartition(":")[2]
        self.member = stored.get("name")
        self.value = decode(stored.get("value"), _Lookalike)
        if self.tag != "dataclass":
            self.name = self.name.rpartition(".")[2]

    def _fields(self, separator: str) -> str:
        fields = self.value if isinstance(self.value, dict) else {}
        return separator.join(f"{name}={item!r}" for name, item in fields.items())

    def __repr__(self) -> str:
        if self.tag == "enum":
            return f"<{self.name}.{self.member}: {self.value!r}>"
        return repr(self.value) if self.tag == "subclass" else f"{self.name}({self._fields(', ')})"

    def __str__(self) -> str:
        if self.tag == "enum":
            return f"{self.name}.{self.member}"
        if self.tag == "pydantic":
            return self._fields(" ")
        return str(self.value) if self.tag == "subclass" else repr(self)
