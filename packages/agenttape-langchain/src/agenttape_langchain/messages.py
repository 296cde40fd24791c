"""LangChain's messages as the neutral ones of a request.

A whole conversation may pass through here on every call, so the usual cases take the shortest way.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from agenttape import wire
from agenttape.adapter import Json

CALL_BLOCKS = (
    "tool_use",
    "tool_call",
    "tool_call_chunk",
    "invalid_tool_call",
    "function_call",
    "custom_tool_call",
)
"""Content blocks that repeat one of the message's tool calls."""

# Of `additional_kwargs`, providers send only these. The rest is the program's own bookkeeping.
_SENT_BACK = frozenset({"function_call", "audio", "reasoning", "tool_outputs"})
_ROLES: dict[type, str] = {HumanMessage: "user", SystemMessage: "system"}


def neutral_messages(messages: Iterable[BaseMessage], provider: str | None = None) -> list[Json]:
    found = []
    for message in messages:
        cls, fields = type(message), message.__dict__
        content = fields["content"]
        if cls is ToolMessage and type(content) is str and content and fields["status"] == "success":
            found.append({"role": "tool", "tool_call_id": fields["tool_call_id"], "content": content})
        elif (
            cls is AIMessage
            and content == ""
            and len(calls := fields["tool_calls"]) == 1
            and _is_bare(fields)
        ):
            call = calls[0]
            neutral = {"id": call["id"], "name": call["name"], "arguments": call["args"]}
            found.append({"role": "assistant", "tool_calls": [neutral]} if call["id"] else _assistant(fields))
        elif (
            cls in _ROLES
            and type(content) is str
            and content
            and not (fields["name"] or fields["additional_kwargs"])
        ):
            found.append({"role": _ROLES[cls], "content": content})
        elif cls is AIMessage or isinstance(message, AIMessage):
            found.append(_assistant(fields))
        else:
            found.append(_other(message, provider))
    return found


def _is_bare(fields: Json) -> bool:
    return not (fields["name"] or fields["invalid_tool_calls"]) and _SENT_BACK.isdisjoint(
        fields["additional_kwargs"]
    )


def neutral_calls(fields: Json) -> list[Json]:
    """The tool calls among an AI message's fields, valid or not."""
    calls = [
        {"id": call["id"], "name": call["name"], "arguments": call["args"]}
        if call.get("id") is not None
        else {"name": call["name"], "arguments": call["args"]}
        for call in fields.get("tool_calls", ())
    ]
    for call in fields.get("invalid_tool_calls", ()):
        calls.append(wire.neutral_call(call.get("id"), call.get("name"), call.get("args") or ""))
    return calls


def _assistant(fields: Json) -> Json:
    content, calls = fields["content"], neutral_calls(fields)
    message: Json = {"role": "assistant"}
    if not isinstance(content, str):
        blocks = [_sent(block) for block in content if not (calls and _type(block) in CALL_BLOCKS)]
        message = wire.anthropic_messages([{"role": "assistant", "content": blocks}])[0]
    elif content:
        message["content"] = str.__str__(content)
    if calls:
        message["tool_calls"] = calls
    if fields["name"]:
        message["name"] = fields["name"]
    for key, value in fields["additional_kwargs"].items():
        if value and key in _SENT_BACK and not (calls and key == "function_call"):
            message.setdefault("echoed", []).append({"type": key, key: value})
    return message


def _other(message: BaseMessage, provider: str | None) -> Json:
    content, more = message.content, message.additional_kwargs
    sent = {"content": str.__str__(content) if isinstance(content, str) else [*map(_sent, content)]}
    fields: Json = {"name": message.name or more.get("name"), "cache_control": more.get("cache_control")}
    if isinstance(message, ToolMessage):
        failed = provider == "anthropic" and message.status == "error"
        fields = {"role": "tool", "tool_call_id": message.tool_call_id, "is_error": failed or None}
    elif isinstance(message, HumanMessage):
        fields["role"] = "user"
    elif isinstance(message, SystemMessage):
        fields["role"] = more.get("__openai_role__", "system")
    else:
        fields["role"] = getattr(message, "role", message.type)
    return wire.chat_messages([fields | sent])[0]


def _type(block: Any) -> Any:
    return block.get("type") if isinstance(block, dict) else None


def _sent(block: Any) -> Any:
    """A block without the labels that LangChain made up for it, and with its data as a URL."""
    if not isinstance(block, dict):
        return str.__str__(block) if isinstance(block, str) else block
    sent = {key: value for key, value in block.items() if key not in ("index", "source_type")}
    if str(sent.get("id")).startswith("lc_"):
        del sent["id"]
    if "text" in sent:
        sent.setdefault("type", "text")
    key = "data" if block.get("source_type") == "base64" else "base64"
    if key in sent and "mime_type" in sent:
        sent["url"] = f"data:{sent.pop('mime_type')};base64,{sent.pop(key)}"
    return sent
