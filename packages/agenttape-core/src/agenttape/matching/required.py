"""A JSON Schema's `required` is a set. Frameworks build it from one, so its order changes from run to run."""

from __future__ import annotations

from typing import Any

from agenttape.cassette.event import Json

# Keywords whose keys are the user's own names, each with a schema.
_NAMED_SCHEMAS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
# Keywords that hold the user's data, in which `required` is a key like any other.
_DATA = ("const", "default", "enum", "example", "examples")
_COMBINING = ("allOf", "anyOf", "oneOf")
_SCHEMA_HOLDERS = ("parameters", "schema", "input_schema", "output_schema")


def with_sorted_required(value: Any, holder: str = "") -> Any:
    """A part of a model request, with `required` sorted in every schema that it holds."""
    if isinstance(value, list):
        return [with_sorted_required(item) for item in value]
    if not isinstance(value, dict):
        return value
    if holder in _SCHEMA_HOLDERS or _looks_like_schema(value):
        return _schema(value)
    return {key: with_sorted_required(item, key) for key, item in value.items()}


def _looks_like_schema(value: Json) -> bool:
    if value.get("type") in ("object", "array", "OBJECT", "ARRAY"):
        return True
    return isinstance(value.get("properties"), dict) or any(key in value for key in _COMBINING)


def _schema(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_schema(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    result: Json = {}
    for keyword, item in schema.items():
        if keyword == "required" and isinstance(item, list) and all(type(name) is str for name in item):
            result[keyword] = sorted(item)
        elif keyword in _NAMED_SCHEMAS and isinstance(item, dict):
            result[keyword] = {name: _schema(inner) for name, inner in item.items()}
        elif keyword in _DATA:
            result[keyword] = item
        else:
            result[keyword] = _schema(item)
    return result
