"""Requests to an MCP server as events: a tool's call is a `tool` event, and any other an `rpc` event."""

from __future__ import annotations

import copy
import json
import re
import sys
from typing import Any

from agenttape.adapter import Call, Json
from agenttape_openai_agents.llm_call import adapter_native, with_adapter_native
from agenttape_openai_agents.objects import to_json
from agenttape_openai_agents.tool_invocation import ToolInvocation

# The SDK names a server after its command or URL, which differ from machine to machine.
_MADE_UP_NAME = re.compile(r"(stdio|sse|streamable_http): ")


def _build(type_name: str, value: Any) -> Any:
    return getattr(sys.modules["mcp.types"], type_name).model_validate(value)


class McpRequest(Call):
    """Describes a request that calls no tool. `result_type` names the MCP class of its result."""

    def __init__(self, server: Any, method: str, result_type: str, params: Json | None = None) -> None:
        made_up = _MADE_UP_NAME.match(server.name)
        given = {name: value for name, value in to_json(params or {}).items() if value is not None}
        super().__init__(
            "rpc", method, {"params": {"server": made_up[1] if made_up else server.name, **given}}
        )
        self._result_type = result_type

    def dump(self, result: Any) -> Json:
        return {"result": to_json(result)}

    def load(self, response: Json) -> Any:
        return None if response.get("result") is None else _build(self._result_type, response["result"])


class ToolListing(McpRequest):
    """The SDK lists a server's tools before every turn. A list that has not changed is not stored again."""

    def __init__(self, server: Any, last_listing: Json) -> None:
        super().__init__(server, "tools/list", "Tool")
        self._last_listing, self._previous_tools = last_listing, last_listing.get("tools")

    def dump(self, result: Any) -> Json:
        # An object of the program's own subclass is kept as one.
        plain = sys.modules["mcp.types"].Tool
        tools = [copy.deepcopy(tool) if plain in type(tool).__mro__[1:] else to_json(tool) for tool in result]
        self._last_listing["tools"] = tools
        return {"result": "unchanged" if tools == self._previous_tools else {"tools": tools}}

    def load(self, response: Json) -> Any:
        if isinstance(response.get("result"), dict):
            self._last_listing["tools"] = response["result"].get("tools")
        return [_build("Tool", copy.deepcopy(tool)) for tool in self._last_listing.get("tools") or ()]


class McpToolInvocation(ToolInvocation):
    """Describes a call of an MCP tool. An answer of one text is stored as that text, like any tool's."""

    may_rerun = False

    def dump(self, result: Any) -> Json:
        rest = to_json(result)
        blocks = rest.pop("content", [])
        if len(blocks) != 1 or blocks[0].keys() - {"type"} != {"text"}:
            return with_adapter_native({"result": blocks}, {**rest, "blocks": True})
        text = blocks[0]["text"]
        for form, structured in _structures(text).items():
            if rest.get("structuredContent") == structured:
                rest["structured"] = form
                del rest["structuredContent"]
        return with_adapter_native({"result": text}, rest)

    def load(self, response: Json) -> Any:
        rest, result = adapter_native(response), response.get("result")
        if rest.pop("blocks", False) and isinstance(result, list):
            return _build("CallToolResult", {**rest, "content": result})
        text = result if isinstance(result, str) else json.dumps(result, default=str)
        form = rest.pop("structured", None)
        if form not in (None, "text", "json", "wrapped json"):
            raise ValueError(f"{form!r} is no form of structured content")
        if (structured := _structures(text).get(form)) is not None:
            rest["structuredContent"] = structured
        return _build("CallToolResult", {**rest, "content": [{"type": "text", "text": text}]})


def _structures(text: str) -> Json:
    """Lists the forms in which a server's structured content repeats its text."""
    forms: Json = {"text": {"result": text}}
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return forms
    return forms | {"json": value, "wrapped json": {"result": value}} if value is not None else forms
