"""Puts together a call whose arguments Vertex AI streams piece by piece, as `partialArgs`."""

from __future__ import annotations

import re
from typing import Any

from agenttape.cassette.event import Json

_STEP = re.compile(r"""\.([^.\[]+)|\[(\d+)\]|\[['"](.*?)['"]\]""")


def is_piece(part: Json) -> bool:
    """Whether a part begins or continues such a call."""
    call = part.get("functionCall")
    return isinstance(call, dict) and bool(call.get("willContinue") or call.get("partialArgs"))


class PartialCall:
    """Gathers the pieces of one call. `part` is what they add up to so far."""

    def __init__(self) -> None:
        self.part: Json = {"functionCall": {"args": {}}}
        self.is_open = True

    def add(self, part: Json) -> None:
        call, piece = self.part["functionCall"], dict(part["functionCall"])
        self.is_open = bool(piece.pop("willContinue", False))
        call["args"] = {**call["args"], **piece.pop("args", {})}
        for argument in piece.pop("partialArgs", ()):
            path = [
                int(index) if index else key or quoted
                for key, index, quoted in _STEP.findall(argument["jsonPath"])
            ]
            values = (argument[key] for key in ("stringValue", "numberValue", "boolValue") if key in argument)
            if argument.keys() - {"jsonPath", "willContinue"}:
                call["args"] = _with_value(call["args"], path, next(values, None))
        self.part.update(part, functionCall={**call, **piece})


def _with_value(held: Any, path: list[str | int], value: Any) -> Any:
    """A copy with the value at a path. A text is added to the one that stands there."""
    if not path:
        return held + value if isinstance(held, str) and isinstance(value, str) else value
    step = path[0]
    if isinstance(step, str):
        return {**(held or {}), step: _with_value((held or {}).get(step), path[1:], value)}
    items = list(held or ())
    if step == len(items):
        items.append(None)
    items[step] = _with_value(items[step], path[1:], value)
    return items
