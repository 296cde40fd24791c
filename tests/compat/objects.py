"""Writes any result as JSON that keeps its exact types, so that two versions' results can be compared."""

import dataclasses
import enum
import json
import re
import uuid
from collections import deque

from pydantic import BaseModel

# The frameworks draw new ids for runs and nodes each time, and no cassette keeps those.
_DRAWN_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ERROR_FIELDS = ("status_code", "body", "code", "param", "type", "request_id", "errno", "order_id")
_LINE = 160


def describe(value):
    """JSON's own values stand as they are. Any other becomes a mapping whose `$class` names its class."""
    cls = type(value)
    if cls is str:
        return _DRAWN_ID.sub("<uuid>", value)
    if value is None or cls in (bool, int, float):
        return value
    if cls is list:
        return [describe(item) for item in value]
    if cls is dict and all(type(key) is str for key in value):
        return {key: describe(item) for key, item in value.items()}
    return {"$class": _class_name(cls), **describe(_fields(value))}


def _class_name(cls):
    # A public class of ours may move between private modules.
    module = cls.__module__.partition(".")[0] if cls.__module__.startswith("agenttape") else cls.__module__
    module = module.replace("pathlib._local", "pathlib")  # Python 3.13 defines the paths there.
    return f"{module}:{cls.__qualname__}".removeprefix("builtins:")


def _fields(value):
    if isinstance(value, BaseModel):
        return _model_fields(value)
    if isinstance(value, BaseException):
        fields = {name: getattr(value, name) for name in _ERROR_FIELDS if hasattr(value, name)}
        return {"message": str(value), **fields}
    if dataclasses.is_dataclass(value):
        # A field that a later version adds, with its default, changes nothing for an old program.
        fields = [field for field in dataclasses.fields(value) if not field.name.startswith("_")]
        return {f.name: getattr(value, f.name) for f in fields if not _is(getattr(value, f.name), f.default)}
    if isinstance(value, enum.Enum):
        return {"value": value.value}
    if isinstance(value, uuid.UUID):
        return {"hex": value.hex}
    if isinstance(value, dict):
        return {"items": [list(pair) for pair in value.items()]}
    if isinstance(value, set | frozenset):
        return {"items": sorted(value)}
    if isinstance(value, list | tuple | deque):
        return {"items": list(value)}
    return {"text": repr(value) if isinstance(value, bytes | bytearray) else str(value)}


def _model_fields(model):
    fields = dict(iter(model))  # A field named `keys` would pass for a mapping's method.
    if type(model).__module__.startswith(("openai.", "anthropic.")):
        # These SDKs tell a field that was sent from one that was not.
        sent = model.model_fields_set | set(model.model_extra or ())
        fields = {name: item for name, item in fields.items() if name in sent}
        if request_id := getattr(model, "_request_id", None):
            fields["_request_id"] = request_id
        return fields
    for name, field in type(model).model_fields.items():
        default = field.default_factory() if field.default_factory in (dict, list) else field.default
        if name in fields and _is(fields[name], default):
            del fields[name]
    return fields


def _is(value, default):
    return type(value) is type(default) and value == default


def as_text(described, indent=""):
    """Lays out JSON with sorted keys and each small part on one line. Unlike `==`, it tells 1 from 1.0."""
    line = json.dumps(described, sort_keys=True)
    if len(indent + line) <= _LINE or not isinstance(described, dict | list):
        return line
    inner = indent + " "
    if isinstance(described, list):
        rows = [inner + as_text(item, inner) for item in described]
    else:
        rows = [f"{inner}{json.dumps(key)}: {as_text(described[key], inner)}" for key in sorted(described)]
    return "\n".join([line[0], ",\n".join(rows), indent + line[-1]])
