"""Requests to an MCP server as events: a tool's call is a `tool` event, and any other an `rpc` event."""

from __future__ import annotations

import json
import re
import sys
from typing import Any

from agenttape.adapter import Call, Json
from agenttape_openai_agents.llm_call import own_native, with_own_native
from agenttape_openai_agents.objects import plain
from agenttape_openai_agents.tool_call import ToolCall

# The SDK names a server after its command or URL, which differ from machine to machine.
_MADE_UP_NAME = re.compile(r"(stdio|sse|streamable_http): ")


def _build(type_name: str, value: Any) -> Any:
    return getattr(sys.modules["mcp.types"], type_name).model_validate(value)


class Request(Call):
    """`answer` names the MCP type of the result."""

    def __init__(self, server: Any, method: str, answer: str, params: Json | None = None) -> None:
        made_up = _MADE_UP_NAME.match(server.name)
        given = {name: value for name, value in plain(params or {}).items() if value is not None}
        super().__init__(
            "rpc", method, {"params": {"server": made_up[1] if made_up else server.name, **given}}
        )
        self._answer = answer

    def dump(self, result: Any) -> Json:
        return {"result": plain(result)}

    def load(self, response: Json) -> Any:
        return None if response.get("result") is None else _build(self._answer, response["result"])


class Listing(Request):
    """The SDK lists a server's tools before every turn. A list that has not changed is not stored again."""

    def __init__(self, server: Any, known: Json) -> None:
        super().__init__(server, "tools/list", "Tool")
        self._known, self._before = known, known.get("tools")

    def dump(self, result: Any) -> Json:
        tools = self._known["tools"] = plain(result)
        return {"result": "unchanged" if tools == self._before else {"tools": tools}}

    def load(self, response: Json) -> Any:
        if isinstance(response.get("result"), dict):
            self._known["tools"] = response["result"].get("tools")
        return [_build("Tool", tool) for tool in self._known.get("tools") or ()]


class McpToolCall(ToolCall):
    """The `result` of a tool that answers with one text is that text, as it is for any other tool."""

    def dump(self, result: Any) -> Json:
        rest = plain(result)
        blocks = rest.pop("content", [])
        if len(blocks) != 1 or blocks[0].keys() - {"type"} != {"text"}:
            return with_own_native({"result": blocks}, {**rest, "blocks": True})
        text = blocks[0]["text"]
        for way, structured in _structures(text).items():
            if rest.get("structuredContent") == structured:
                rest["structured"] = way
                del rest["structuredContent"]
        return with_own_native({"result": text}, rest)

    def load(self, response: Json) -> Any:
        rest, result = own_native(response), response.get("result")
        if rest.pop("blocks", False) and isinstance(result, list):
            return _build("CallToolResult", {**rest, "content": result})
        text = result if isinstance(result, str) else json.dumps(result, default=str)
        way = rest.pop("structured", None)
        if way not in (None, "text", "json", "wrapped json"):
            raise ValueError(f"{way!r} is no form of structured content")
        if (structured := _structures(text).get(way)) is not None:
            rest["structuredContent"] = structured
        return _build("CallToolResult", {**rest, "content": [{"type": "text", "text": text}]})


def _structures(text: str) -> Json:
    """The ways in which a server's structured content repeats its text."""
    ways: Json = {"text": {"result": text}}
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return ways
    return ways | {"json": value, "wrapped json": {"result": value}} if value is not None else ways
