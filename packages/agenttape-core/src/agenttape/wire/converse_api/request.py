"""A Converse request, from Bedrock's shape to the neutral one.

What is not in that shape raises, and the codec then stores the whole body as it is.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from agenttape.cassette.event import Json
from agenttape.wire.neutral import neutral_call, neutral_message, rest
from agenttape.wire.shape import Form

_INFERENCE = ("maxTokens", "temperature", "topP", "stopSequences")
_as_text = json.JSONEncoder(ensure_ascii=False, default=str).encode


def neutral_request(body: Json) -> Json:
    """`body` has been through the codec's `with_path`. Its settings join those of `inferenceConfig` in `params`."""
    fields = {
        key: value for key, value in body.items() if value is not None and key not in ("model", "stream")
    }
    if fields.keys() & {*_INFERENCE, "toolChoice"}:
        raise ValueError("a setting stands outside the object that it belongs in")
    system, messages = _listed(fields.pop("system", [])), _listed(fields.pop("messages", []))
    inference, tool_config = {**fields.pop("inferenceConfig", {})}, {**fields.pop("toolConfig", {})}
    tools = [_tool(tool) for tool in _listed(tool_config.pop("tools", []))]
    params = {key: inference.pop(key, None) for key in _INFERENCE}
    params["toolChoice"] = tool_config.pop("toolChoice", None)
    params = {**rest({**params, "inferenceConfig": inference, "toolConfig": tool_config}), **fields}
    found = [neutral_message("system", [_block(block) for block in system])] if system else []
    for message in messages:
        found += _messages(message)
    return {**rest({"params": params, "tools": tools}), "messages": found}


def is_client_call(block: Json) -> bool:
    """Whether a block asks the program to run a tool. Bedrock runs a `server_tool_use` by itself."""
    call = block.get("toolUse")
    return isinstance(call, dict) and call.get("type") in (None, "tool_use")


def _listed(value: Any) -> list[Json]:
    if not isinstance(value, list | tuple) or not all(isinstance(item, dict) for item in value):
        raise TypeError("the API takes a list of objects here")
    return list(value)


def _tool(tool: Json) -> Json:
    if tool.keys() != {"toolSpec"}:
        name = tool["systemTool"].get("name") if "systemTool" in tool else None
        return {"name": str(name or min(tool)), "native": tool}
    spec = {**tool["toolSpec"]}
    neutral = {"name": spec.pop("name", None) or "tool", "description": spec.pop("description", None)}
    schema = spec.get("inputSchema")
    if isinstance(schema, dict) and schema.keys() == {"json"} and isinstance(schema["json"], dict):
        neutral["parameters"] = spec.pop("inputSchema")["json"]
    if not spec.get("strict"):
        spec.pop("strict", None)
    return rest({**neutral, "native": spec})


def _is_text(block: Json) -> bool:
    return block.keys() == {"text"} and isinstance(block["text"], str)


def _block(block: Json) -> Json:
    """Each of Bedrock's blocks has one key, which says what it is."""
    if _is_text(block):
        return {"type": "text", **block}
    if block.keys() in ({"image"}, {"document"}):
        [(kind, fields)] = block.items()
        source = fields.get("source")
        if isinstance(source, dict) and source.keys() == {"bytes"} and not fields.keys() & {"type", "url"}:
            return _attachment(kind, {**fields})
    kind = min(block, default="empty")
    if len(block) == 1 and kind not in ("type", "text", "image", "document", "file"):
        return {"type": kind, **block}
    return {"type": f"{kind} block", "block": block}  # The neutral form gives those names a meaning.


def _attachment(kind: str, fields: Json) -> Json:
    data, media = fields.pop("source")["bytes"], "application/octet-stream"
    if kind == "image":
        media = f"image/{fields.pop('format', '')}"
    elif fields.get("format") == "pdf":
        media = f"application/{fields.pop('format')}"
    return {"type": "image" if kind == "image" else "file", "url": f"data:{media};base64,{data}", **fields}


def _messages(message: Json) -> list[Json]:
    """Each tool result becomes a message of its own."""
    role, blocks = message.get("role"), _listed(message.get("content"))
    native = rest(message, ("role", "content"))
    if role == "assistant":
        return [_reply(blocks, native)]
    if role not in ("user", "system"):
        raise ValueError("the API has no such role")
    found = [_result(block["toolResult"]) for block in blocks if block.keys() == {"toolResult"}]
    others = [_block(block) for block in blocks if block.keys() != {"toolResult"}]
    return [*found, neutral_message(role, others, native)] if others or native or not found else found


def _reply(blocks: list[Json], native: Json) -> Json:
    """An earlier reply as it is sent back. What its response holds only under `native` is `echoed`."""
    text, calls, echoed = "", [], []
    for block in blocks:
        if _is_text(block):
            text += block["text"]
        elif len(block) == 1 and is_client_call(block):
            call = block["toolUse"]
            calls.append(neutral_call(call.get("toolUseId"), call.get("name"), call.get("input")))
            if more := rest(call, ("toolUseId", "name", "input", "type")):
                echoed.append({"type": "toolUse", "toolUse": more})
        else:
            cited = block.get("citationsContent", {}).get("content", ())
            text += "".join(part.get("text", "") for part in cited)
            echoed.append({"type": min(block, default="empty"), "block": block})
    fields = {"content": text, "tool_calls": calls, "echoed": echoed, "native": native}
    return {"role": "assistant", **rest(fields)}


def _result(result: Json) -> Json:
    native = rest(result, ("toolUseId", "content"))
    if native.get("status") in ("success", "error") and native.pop("status") == "error":
        native["is_error"] = True
    blocks = _listed(result.get("content"))
    content: Any = [_block(block) for block in blocks]
    if [block.keys() for block in blocks] == [{"json"}]:
        content, native["json"] = _as_text(blocks[0]["json"]), True
    return neutral_message("tool", content, native, tool_call_id=result.get("toolUseId"))


class ConverseForm(Form):
    """The form of Bedrock's Converse requests."""

    def of_request(self, body: Json) -> Iterator[str]:
        if body.get("toolConfig") is not None and not body["toolConfig"].get("tools"):
            yield "toolConfig has no tools"
        if {"text": ""} in (body.get("system") or ()):
            yield "a text block is empty"
        if any(message.get("role") == "system" for message in (body.get("messages") or [])[:1]):
            yield "the first message has the role system"

    def of_messages(self, messages: Any) -> Iterator[str]:
        messages = _listed(messages or [])
        if any(one.get("role") == other.get("role") for one, other in pairwise(messages)):
            yield "two messages in a row have the same role"
        for message in messages:
            blocks = _listed(message.get("content"))
            if {"text": ""} in blocks:
                yield "a text block is empty"
            if message.get("role") == "assistant":
                yield from self._of_reply(blocks)
            elif (results := ["toolResult" in block for block in blocks]) != sorted(results, reverse=True):
                yield "another block comes before a toolResult"

    def _of_reply(self, blocks: list[Json]) -> Iterator[str]:
        thinks_at = next((at for at, block in enumerate(blocks) if "reasoningContent" in block), 0)
        if any(map(is_client_call, blocks[:thinks_at])):
            yield "a toolUse comes before the reasoning"
        if any(
            is_client_call(block) and not isinstance(block["toolUse"].get("input"), dict) for block in blocks
        ):
            yield "a toolUse's input is not an object"
