"""What the source of an imported event could not hold, and how a request looks without it.

An event's `lacks` is a list of the words that docs/importing.md explains.
"""

from __future__ import annotations

import ast
import json
import warnings
from collections.abc import Collection, Container
from typing import Any

from agenttape.cassette.event import FORMAT_2_KEYS, Json

RESULT_TYPES = "result_types"
"""It marks a tool event that was derived from a conversation."""
FRAMEWORK_CALLS = "framework_calls"
"""It marks an event that was seen on the wire, beneath any framework."""

COMMON_PARAMS = (
    *("temperature", "top_p", "top_k", "max_tokens", "stop", "seed", "n"),
    *("frequency_penalty", "presence_penalty"),
)
"""The parameters for which OpenTelemetry's conventions have an attribute."""

_PARAM_NAMES = {
    "max_completion_tokens": "max_tokens",
    "max_output_tokens": "max_tokens",
    "stop_sequences": "stop",
}
_MESSAGE_EXTRAS = ("name", "echoed", "native")


def without(request: Json, lacks: Collection[str], held_params: Container[str] = ()) -> Json:
    """Returns a request without the parts in `lacks`. The `held_params` are those that the source does have."""
    dropped = [key for key in (*FORMAT_2_KEYS, "tools", "native") if key in lacks]
    kept = {key: value for key, value in request.items() if key not in dropped}
    if isinstance(kept.get("params"), dict):
        kept["params"] = _params(kept["params"], lacks, held_params)
    if "strict" in lacks and kept.get("tools"):
        kept["tools"] = [_drop(tool, ("native",)) for tool in kept["tools"]]
    if "message_extras" in lacks and kept.get("messages"):
        kept["messages"] = [_drop(message, _MESSAGE_EXTRAS) for message in kept["messages"]]
    return kept


def in_common_names(params: Json) -> Json:
    """Returns parameters under the names that a trace has for them, whichever API they are for."""
    named = {_PARAM_NAMES.get(name, name): value for name, value in params.items() if value is not None}
    if isinstance(named.get("stop"), str):
        named["stop"] = [named["stop"]]
    if named.get("n") == 1:  # A trace leaves the default out.
        del named["n"]
    return named


def parsed_result(text: str) -> Any:
    """Returns the value that a tool's result spells in JSON or as Python prints it, or else the text."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for parse in (json.loads, ast.literal_eval):
            try:
                value = parse(text)
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
            # Python reads `1, 2` and `1_000` too, but never prints them.
            if parse is json.loads or repr(value) == text:
                return value
    return text


def _params(params: Json, lacks: Collection[str], held: Container[str]) -> Json:
    if "other_params" in lacks:
        named = in_common_names(params)
        params = {name: value for name, value in named.items() if name in COMMON_PARAMS or name in held}
    return {name: value for name, value in params.items() if f"params.{name}" not in lacks}


def _drop(item: Any, keys: Collection[str]) -> Any:
    return {key: value for key, value in item.items() if key not in keys} if isinstance(item, dict) else item
