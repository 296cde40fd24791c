"""MCP's `tools/call`, to and from the `tool` event of docs/format.md. Any transport can use these.

They work on top of `rpc`: `answered` is always the `response` that an `rpc` event would have.
"""

from __future__ import annotations

import json
from typing import Any

from agenttape.cassette.event import Json
from agenttape.protocols import http_json
from agenttape.protocols.rpc import INTERNAL_ERROR, dump_meta

_MODERN = "io.modelcontextprotocol/protocolVersion"


def is_tool_call(payload: Any) -> bool:
    if not (isinstance(payload, dict) and payload.get("method") == "tools/call" and "id" in payload):
        return False
    params = payload.get("params")
    return isinstance(params, dict) and isinstance(params.get("name"), str) and bool(params["name"])


def dump_request(payload: Json) -> tuple[str, Json]:
    """The tool's name and the event's request."""
    params = payload["params"]
    request = {"arguments": params.get("arguments") or {}, **dump_meta(payload)}
    rest = {key: value for key, value in params.items() if key not in ("name", "arguments", "_meta")}
    return params["name"], {**request, "native": {"mcp": rest}} if rest else request


def dump_response(answered: Json) -> Json:
    """The `result` is the tool's text where that is all its content; otherwise MCP's whole result."""
    own: Json = {"messages": answered["messages"]} if "messages" in answered else {}
    response: Json = {}
    if "result" in answered:
        result = response["result"] = answered["result"]
        if (text := _only_text(result)) is None:
            own["whole"] = True
        else:
            response["result"] = text
            rest = {key: value for key, value in result.items() if key != "content"}
            for form, value in _structured(text).items():
                if json.dumps(value) == json.dumps(rest.get("structuredContent")):
                    own["structured"] = form
                    del rest["structuredContent"]
                    break
            own |= {"rest": rest} if rest else {}
    return {**response, "native": {**answered.get("native", {}), "mcp": own}}


def load_response(response: Json, payload: Json) -> Json:
    """`answered`, for a response that may be recorded, edited, typed or scripted."""
    native = dict(response.get("native") or {})
    own = native.pop("mcp", None)
    answered: Json = {"native": native, "messages": (own or {}).get("messages")}
    if own is not None and "result" not in response:
        return answered
    value = response.get("result", response.get("items"))
    if (own or {}).get("whole") and isinstance(value, dict):
        return {**answered, "result": value}
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    result: Json = {"content": [{"type": "text", "text": text}]}
    if own is None or own.get("whole"):
        # A client insists on structured content from a tool that has an output schema.
        result["structuredContent"] = value if isinstance(value, dict) else {"result": value}
        if isinstance(value, dict) and isinstance(value.get("content"), list):
            result = dict(value)
    elif "structured" in own:
        result["structuredContent"] = _structured(text).get(own["structured"], {"result": text})
    meta = payload["params"].get("_meta")
    if isinstance(meta, dict) and _MODERN in meta:
        result.setdefault("resultType", "complete")
    return {**answered, "result": result | (own or {}).get("rest", {})}


def dump_error(answered: Json) -> Json | None:
    """The `error`, if the server answered with one of JSON-RPC's. A result with `isError` is a result."""
    if "error" not in answered:
        return None
    body = answered["error"]
    message = body.get("message") if isinstance(body, dict) else None
    if isinstance(message, str):
        body = {key: value for key, value in body.items() if key != "message"}
    error = {"message": message if isinstance(message, str) else "", "body": body}
    return {**error, "native": answered["native"]} if answered.get("native") else error


def load_error(error: Json) -> Json:
    """`answered`, for an `error` that may be recorded, typed, or an injected fault."""
    body, message = error.get("body"), error.get("message") or error.get("type") or ""
    own = body if isinstance(body, dict) and "code" in body else {"code": INTERNAL_ERROR}
    return {"error": {"code": own["code"], "message": message, **own}, "native": error.get("native")}


def _only_text(result: Any) -> str | None:
    match result:
        case {"content": [{"type": "text", "text": str(text), **more}]} if not more:
            return text
    return None


def _structured(text: str) -> Json:
    """The usual ways in which `structuredContent` repeats the text."""
    value = http_json.parse(text.encode("utf-8", "replace"))
    parsed = {} if value in (http_json.ABSENT, None) else {"value": {"result": value}, "object": value}
    return {"text": {"result": text}, **parsed}
