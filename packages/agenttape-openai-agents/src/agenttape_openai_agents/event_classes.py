"""The classes of a custom model's streamed events, where they are not the Responses API's standard ones.

The runner tells events apart by class, so a beta event that came back as a standard one would be acted on.
"""

from __future__ import annotations

import importlib
from types import SimpleNamespace
from typing import Any

from openai.types.responses import ResponseStreamEvent
from pydantic import BaseModel

from agenttape.adapter import Json, openai_object

_BETA = "openai.types.beta."
_LOOK_ALIKE = "object"


def note_class(classes: dict[str, str], event: object, stored: Json) -> None:
    """Adds an event's class to `classes`, unless it is a standard one."""
    kind = event.__class__
    if kind.__module__.startswith(_BETA):
        classes[_place(stored)] = f"{kind.__module__}:{kind.__name__}"
    elif not isinstance(event, BaseModel) and hasattr(event, "type"):
        classes[_place(stored)] = _LOOK_ALIKE


def build_event(classes: dict[str, str] | None, stored: Json) -> Any:
    """Builds an event as the class that was noted for it."""
    name = classes.get(_place(stored)) if classes else None
    if name is None:
        return openai_object(ResponseStreamEvent, stored)
    if name == _LOOK_ALIKE:
        standard = openai_object(ResponseStreamEvent, stored)
        return SimpleNamespace(**{field: getattr(standard, field) for field in stored})
    module, _, class_name = name.partition(":")
    if not module.startswith(_BETA):
        raise ValueError(f"{name!r} is no class of a beta event")
    return openai_object(getattr(importlib.import_module(module), class_name), stored)


def _place(stored: Json) -> str:
    """Names an event by its type and its item. Its position would change when the reply's text is edited."""
    return f"{stored.get('type')} {stored.get('output_index', '')}".rstrip()
