"""The five parts of a configuration, in one form whatever they were given as."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from agenttape.cassette.event import Json
from agenttape.errors import UsageError
from agenttape.wire import neutral_params, neutral_tool

PARTS = ("model", "params", "system_prompt", "tools", "config")
FRACTIONS = ("temperature", "top_p", "frequency_penalty", "presence_penalty")
COMMON_PARAMS = (*FRACTIONS, "top_k", "max_tokens", "seed", "stop", "reasoning_effort", "tool_choice")

_SYNONYMS = {
    "max_completion_tokens": "max_tokens",
    "max_output_tokens": "max_tokens",
    "stop_sequences": "stop",
}


def normal(given: Mapping[str, Any]) -> Json:
    """The parts that are given. One that is None is not held, while an empty one says that there is none."""
    parts = {name: given[name] for name in PARTS if given.get(name) is not None}
    for name in ("model", "system_prompt"):
        if name in parts:
            if not isinstance(parts[name], str):
                raise UsageError(f"a snapshot's {name} must be text, not a {type(parts[name]).__name__}")
            parts[name] = str.__str__(parts[name])
    if "params" in parts:
        params = neutral_params(_fields("params", parts["params"]))
        parts["params"] = {
            _SYNONYMS.get(key, key): float(value) if key in FRACTIONS and type(value) is int else value
            for key, value in params.items()
        }
    if "tools" in parts:
        if isinstance(parts["tools"], str | Mapping) or not isinstance(parts["tools"], Iterable):
            raise UsageError(f"a snapshot's tools must be a list, not a {type(parts['tools']).__name__}")
        parts["tools"] = [definition(tool) for tool in parts["tools"]]
        names = [tool["name"] for tool in parts["tools"]]
        for name in names:
            if not isinstance(name, str) or names.count(name) > 1:
                raise UsageError(f"each tool needs a name of its own, unlike {name!r}")
    if "config" in parts:
        parts["config"] = _fields("config", parts["config"])
    return parts


def definition(tool: Any) -> Json:
    """A tool as `{name, description, parameters}`: from a provider's shape, a MockTool or a function."""
    if isinstance(tool, str):
        return {"name": tool}
    if isinstance(tool, Mapping):
        native = tool.get("native")
        rest = {key: value for key, value in tool.items() if key != "native"}
        return neutral_tool(rest) | ({"native": native} if native else {})
    if hasattr(tool, "name") and hasattr(tool, "parameters"):
        return neutral_tool({key: getattr(tool, key, None) for key in ("name", "description", "parameters")})
    if not inspect.isroutine(tool):
        raise UsageError(
            f"a {type(tool).__name__} is not a tool's definition: give a mapping or a function, or take the "
            "snapshot from the agent"
        )
    from pydantic import TypeAdapter

    try:
        schema = TypeAdapter(tool).json_schema()
    except Exception as error:
        raise UsageError(f"the parameters of {tool.__name__} have no JSON Schema: give a mapping") from error
    return neutral_tool({"name": tool.__name__, "description": inspect.getdoc(tool), "parameters": schema})


def _fields(part: str, value: Any) -> Json:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(type(value), "model_fields"):
        value = dict(value)
    if not isinstance(value, Mapping) or not all(isinstance(key, str) and key != "$type" for key in value):
        raise UsageError(
            f"a snapshot's {part} must map names to values, and a {type(value).__name__} does not"
        )
    return dict(value)
