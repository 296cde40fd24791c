"""`create_agent` names a response format that has no title at random. On the tape, such names are numbered."""

from __future__ import annotations

import re
from typing import Any

from agenttape.adapter import Json

_PREFIX = "response_format_"
_GENERATED = re.compile(rf"\b{_PREFIX}[0-9a-f]{{4}}\b")
_OF_ANOTHER_AGENT = f"{_PREFIX}0000"


def is_generated(name: object) -> bool:
    """Whether a tool's name is one of these, as LangChain made it or as it is numbered."""
    return isinstance(name, str) and _GENERATED.fullmatch(name) is not None


class GeneratedNames:
    """Translates between the names in one request and their numbered forms, which are as long."""

    def __init__(self, request: Json) -> None:
        offered = [tool.get("name") for tool in request.get("tools", ())]
        names = _GENERATED.findall(repr([offered, request.get("params")]))
        self._numbered = {
            name: f"{_PREFIX}{number:04}" for number, name in enumerate(dict.fromkeys(names), 1)
        }
        self._real = {numbered: name for name, numbered in self._numbered.items()}
        self.found = bool(names)

    def numbered(self, value: Json) -> Json:
        """Returns a request or a response as it is stored."""
        return _renamed(value, self._numbered, _OF_ANOTHER_AGENT) if self.found else value

    def real(self, response: Json) -> Json:
        """Returns a stored response with the names that this run's agent listens for."""
        return _renamed(response, self._real, None) if self.found else response


def _renamed(value: Any, names: dict[str, str], otherwise: str | None) -> Any:
    if isinstance(value, str):
        if _PREFIX not in value:
            return value
        return _GENERATED.sub(lambda found: names.get(found[0], otherwise or found[0]), value)
    if isinstance(value, dict):
        return {key: _renamed(item, names, otherwise) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, names, otherwise) for item in value]
    return value
