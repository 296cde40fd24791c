"""The OpenAI client's objects, as the JSON that they stand for."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import Any

from openai import NotGiven, Omit
from pydantic import BaseModel

from agenttape.adapter import Json

OMITTED = (Omit, NotGiven)
_SCALARS = frozenset({str, int, float, bool, type(None)})
_MAX_DEPTH = 20


def to_json(value: Any) -> Any:
    """Returns a value as the client would send it: models become mappings, and what is omitted is gone."""
    if type(value) in _SCALARS:
        return value
    if type(value) is dict or (type(value) is not list and isinstance(value, Mapping)):
        return {
            key: item if type(item) is str else to_json(item)
            for key, item in value.items()
            if not isinstance(item, OMITTED)
        }
    if isinstance(value, (list, tuple)):
        return [to_json(item) for item in value]
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_unset=True, by_alias=True, warnings=False)
    return str.__str__(value) if isinstance(value, str) else value


def _with_look_alikes(value: Any, depth: int = 0) -> Any:
    """A custom client may answer with objects that only have the attributes of the real ones."""
    if type(value) in _SCALARS or depth > _MAX_DEPTH:
        return value
    if isinstance(value, list):
        return [_with_look_alikes(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {key: _with_look_alikes(item, depth + 1) for key, item in value.items()}
    if callable(value) or isinstance(value, Enum) or not hasattr(value, "__dict__"):
        return value
    attributes = {name: getattr(value, name) for name in dir(value) if not name.startswith("_")}
    data = {name: item for name, item in attributes.items() if not callable(item)}
    return _with_look_alikes(to_json(data), depth + 1)


def as_sent(reply: object) -> Json:
    """Returns a reply or an event as the API sent it. The client has made floats of its whole seconds."""
    stored: Json = to_json(reply)
    if not isinstance(reply, BaseModel):
        stored = _with_look_alikes(stored)
    if isinstance(stored, dict) and isinstance(body := stored.get("response", stored), dict):
        for key in ("created_at", "completed_at"):
            if type(body.get(key)) is float and body[key].is_integer():
                body[key] = int(body[key])
    return stored
