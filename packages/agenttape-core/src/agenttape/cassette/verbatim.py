"""Storing a message or a tool definition that does not have the format's usual shape.

A program may send anything, such as a message with no role. It is stored as `{verbatim: ...}`, so that the file
still loads and a mistake in an edited one is still an error.
"""

from __future__ import annotations

from typing import Any

from agenttape.cassette.event import Json

KEY = "verbatim"

_MESSAGE: dict[str, Any] = {
    "role": str,
    "content": (str, list, dict),
    "tool_calls": list,
    "tool_call_id": str,
    "name": str,
    "echoed": list,
    "native": object,
}
_TOOL_CALL: dict[str, Any] = {
    "id": (str, type(None)),
    "name": str,
    "arguments": (dict, str),
    "native": object,
}
_TOOL: dict[str, Any] = {"name": str, "description": str, "parameters": dict, "native": object}


def is_usual(message: Json) -> bool:
    """Whether a message can be stored as it is."""
    return _fits(message, _MESSAGE, "role") and all(
        _fits(call, _TOOL_CALL, "name") for call in message.get("tool_calls", ())
    )


def wrap_tools(tools: list[Any]) -> list[Json]:
    return [tool if _fits(tool, _TOOL, "name") else {KEY: tool} for tool in tools]


def unwrap_tools(tools: list[Json]) -> list[Any]:
    return [tool.get(KEY, tool) for tool in tools]


def _fits(value: Any, types: dict[str, Any], required: str) -> bool:
    if not (isinstance(value, dict) and required in value):
        return False
    return all(key in types and isinstance(item, types[key]) for key, item in value.items())
