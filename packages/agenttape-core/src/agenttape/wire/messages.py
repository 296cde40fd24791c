"""A request's conversation, from each API's shape to neutral messages. These share values: do not change them."""

from __future__ import annotations

import functools
from collections.abc import Container, Iterable, Mapping
from typing import Any

from agenttape.cassette.event import Json
from agenttape.wire.neutral import TEXT_TYPES, neutral_call, neutral_message, rest

# Labels that the provider made up for a reply, and what the SDKs' helpers add to one.
_INCIDENTAL = frozenset(
    {"type", "id", "status", "index", "logprobs", "parsed", "parsed_output", "parsed_arguments"}
)
_TEXT_KEYS = _INCIDENTAL | {"text"}
_MESSAGE_KEYS = _INCIDENTAL | {"role", "content"}
_CHAT_KEYS = _MESSAGE_KEYS | {"name", "tool_calls"}
_CHAT_CALL_KEYS = _INCIDENTAL | {"function", "custom"}
_CALL_KEYS = _INCIDENTAL | {"call_id", "name", "arguments", "input"}
_TOOL_KEYS = frozenset({"role", "tool_call_id", "content"})
_CLIENT_ITEMS = ("_output", "_response", "_trigger")


class _Reply:
    """An earlier reply as it is sent back, gathered into the message that its response stands for."""

    __slots__ = ("calls", "echoed", "native", "text")

    def __init__(self) -> None:
        self.text = ""
        self.calls: list[Json] = []
        self.echoed: list[Json] = []
        self.native: Json = {}

    def extras(self, mapping: Mapping[str, Any], known: Container[str]) -> None:
        for key, value in mapping.items():
            if key in known or not value or (key == "caller" and value == {"type": "direct"}):
                continue
            if key in ("cache_control", "prefix"):
                self.native[key] = value
            else:
                self.echoed.append({"type": key, key: value})

    def content(self, content: Any) -> None:
        if isinstance(content, str):
            self.text += content
            return
        for block in [content] if isinstance(content, Mapping) else content or ():
            if isinstance(block, str):
                self.text += block
            elif block.get("type") in TEXT_TYPES:
                self.text += block.get("text") or ""
                self.extras(block, _TEXT_KEYS)
            elif block.get("type") == "tool_use":
                self.calls.append(neutral_call(block.get("id"), block.get("name"), block.get("input")))
                self.extras(block, _CALL_KEYS)
            else:
                self.echo(block)

    def echo(self, block: Mapping[str, Any]) -> None:
        self.echoed.append({"type": "unknown", **rest(block)})

    def message(self, name: Any = None) -> Json:
        message: Json = {"role": "assistant"}
        if self.text:
            message["content"] = self.text
        if self.calls:
            message["tool_calls"] = self.calls
        if name or self.echoed or self.native:
            message.update(rest({"name": name, "echoed": self.echoed, "native": self.native}))
        return message


_parsed_call = functools.lru_cache(maxsize=2048)(neutral_call)


def known_call(id: Any, name: Any, text: Any) -> Json | None:
    """As `neutral_call`, for a usual call in a conversation, which is sent again at every step. Do not change it."""
    usual = type(id) is type(name) is type(text) is str and len(text) < 4096
    return _parsed_call(id, name, text) if usual else None


def _sent_call(id: Any, holder: Mapping[str, Any]) -> Json | None:
    return known_call(id, holder.get("name"), holder.get("arguments"))


def _is_text(value: Any) -> bool:
    return type(value) is str and value != ""


def chat_call(call: Mapping[str, Any]) -> Json:
    """One of a chat message's `tool_calls`."""
    if custom := call.get("custom"):
        return {**neutral_call(call.get("id"), custom.get("name"), ""), "arguments": custom.get("input", "")}
    function = call.get("function") or {}
    return neutral_call(call.get("id"), function.get("name"), function.get("arguments", ""))


def responses_call(item: Mapping[str, Any]) -> Json:
    """A `function_call` or `custom_tool_call` item."""
    call = neutral_call(item.get("call_id"), item.get("name"), item.get("arguments", ""))
    return {**call, "arguments": item["input"]} if "input" in item else call


def chat_messages(messages: Iterable[Mapping[str, Any]]) -> list[Json]:
    """The `messages` of OpenAI's chat completions."""
    found = []
    for message in messages:
        role = message.get("role")
        if role == "tool" and message.keys() == _TOOL_KEYS and all(map(_is_text, message.values())):
            found.append(
                {"role": role, "tool_call_id": message["tool_call_id"], "content": message["content"]}
            )
        elif role == "assistant":
            reply = _Reply()
            reply.content(message.get("content"))
            for call in message.get("tool_calls") or ():
                function = call.get("function") or {}
                reply.calls.append(_sent_call(call.get("id"), function) or chat_call(call))
                reply.extras(call, _CHAT_CALL_KEYS)
            reply.extras(message, _CHAT_KEYS)
            found.append(reply.message(message.get("name")))
        else:
            more = {key: message[key] for key in ("tool_call_id", "name") if key in message}
            native = rest(message, ("role", "content", "tool_call_id", "name"))
            found.append(neutral_message(role, message.get("content"), native, **more))
    return found


def responses_messages(
    items: str | Iterable[Mapping[str, Any]] | None, instructions: Any = None
) -> list[Json]:
    """The `input` and `instructions` of OpenAI's responses. The items of one reply become one message."""
    found = [neutral_message("system", instructions)] if instructions else []
    if isinstance(items, str):
        return [*found, neutral_message("user", items)]
    reply = None
    for item in items or ():
        kind, role = item.get("type") or "message", item.get("role")
        if role == "assistant" or not (role or kind.endswith(_CLIENT_ITEMS)):
            reply = reply or _Reply()
            if role:
                reply.content(item.get("content"))
                reply.extras(item, _MESSAGE_KEYS)
            elif kind in ("function_call", "custom_tool_call"):
                reply.calls.append(_sent_call(item.get("call_id"), item) or responses_call(item))
                reply.extras(item, _CALL_KEYS)
            else:
                reply.echo(item)
            continue
        if reply:
            found.append(reply.message())
            reply = None
        if role:
            found.append(neutral_message(role, item.get("content"), rest(item, _MESSAGE_KEYS)))
        else:
            plain = kind in ("function_call_output", "custom_tool_call_output")
            native = rest(item, ("call_id", "output", "id", *(("type", "status") if plain else ())))
            found.append(
                neutral_message("tool", item.get("output"), native, tool_call_id=item.get("call_id"))
            )
    return [*found, reply.message()] if reply else found


def anthropic_messages(messages: Iterable[Mapping[str, Any]], system: Any = None) -> list[Json]:
    """The `messages` and `system` of Anthropic's messages. Each tool result becomes a message of its own."""
    found = [neutral_message("system", system)] if system else []
    for message in messages:
        role, content = message.get("role"), message.get("content")
        if role == "assistant":
            reply = _Reply()
            reply.content(content)
            reply.extras(message, _MESSAGE_KEYS)
            found.append(reply.message())
            continue
        native = rest(message, ("role", "content"))
        if isinstance(content, (list, tuple)) and content:
            results = [block for block in content if _is_result(block)]
            found += map(_result, results)
            content = [block for block in content if not _is_result(block)]
            if not content and not native:
                continue
        found.append(neutral_message(role, content, native))
    return found


def _is_result(block: Any) -> bool:
    return isinstance(block, Mapping) and block.get("type") == "tool_result"


def _result(block: Mapping[str, Any]) -> Json:
    native = {k: v for k, v in block.items() if v and k not in ("type", "tool_use_id", "content")}
    return neutral_message("tool", block.get("content"), native, tool_call_id=block.get("tool_use_id"))
