"""How a request departs from its API's usual form, in the ways that the neutral form would hide.

The neutral form reads every provider's spelling alike, also one that this provider refuses. Each departure is a
phrase in the request's `shape`. Cassettes hold these phrases, so they are never reworded.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import Any

from agenttape.cassette.event import Json
from agenttape.wire.neutral import TEXT_TYPES

# The blocks that the neutral form translates. Any other is compared as it is.
_TRANSLATED = (*TEXT_TYPES, "image_url", "input_image", "image", "file", "input_file", "document", "tool_use")
_THINKING = ("thinking", "redacted_thinking")


class Form:
    """The usual form of one API's requests. The base class finds no departure."""

    def of_request(self, body: Json) -> Iterator[str]:
        """The departures that `of_messages` cannot see. This stays quick however long the conversation is."""
        return iter(())

    def of_messages(self, messages: Any) -> Iterator[str]:
        """The departures in a conversation, or in a part of one that begins after a prompt or a tool's result."""
        return iter(())

    def of_tools(self, tools: Any) -> Iterator[str]:
        """The departures in the tools' definitions."""
        for tool in _mappings(tools):
            if not self._is_usual_tool(tool):
                yield "a tool is not defined in this API's form"

    def _is_usual_tool(self, tool: Json) -> bool:
        return True


class ChatForm(Form):
    """The form of OpenAI's chat completions."""

    def of_request(self, body: Json) -> Iterator[str]:
        yield from self.of_tools(body.get("tools"))
        if body.get("stream_options") and not body.get("stream"):
            yield "stream_options is given without stream"

    def _is_usual_tool(self, tool: Json) -> bool:
        kind = tool.get("type")
        if kind not in ("function", "custom"):
            return kind is not None
        inner = tool.get(kind)
        outside = tool.keys() & {"name", "description", "parameters", "input_schema", "strict"}
        return isinstance(inner, dict) and "input_schema" not in inner and not outside

    def of_messages(self, messages: Any) -> Iterator[str]:
        for message in _mappings(messages):
            calls, content = message.get("tool_calls"), message.get("content")
            if content is not None or message.get("role") != "assistant":
                yield from _of_content(content, ("text", "image_url", "file"))
            elif not any(message.get(key) for key in ("tool_calls", "function_call", "refusal", "audio")):
                yield "content is missing"
            if calls == []:
                yield "tool_calls is an empty list"
            for call in _mappings(calls):
                kind = "custom" if call.get("custom") else "function"
                if call.get("type") != kind:
                    yield "a tool call has no type, or the wrong one"
                if kind == "function":
                    yield from _of_arguments(call.get("function") or {})


class ResponsesForm(Form):
    """The form of OpenAI's Responses API."""

    def of_request(self, body: Json) -> Iterator[str]:
        yield from self.of_tools(body.get("tools"))
        if not isinstance(body.get("instructions") or "", str):
            yield "instructions is not a string"
        items = _mappings(body.get("input"))
        call_ids = {
            kind: {item.get("call_id") for item in items if item.get("type") == kind}
            for kind in ("custom_tool_call", "function_call")
        }
        for item in items:
            other = _OTHER_CALL.get(item.get("type") or "")
            if other and item.get("call_id") in call_ids[other]:
                yield "an output is not of its call's type"

    def of_tools(self, tools: Any) -> Iterator[str]:
        yield from super().of_tools(tools)
        for tool in _mappings(tools):
            # Everywhere else a tool without `strict` is not strict, so that is what the neutral form says.
            if tool.get("type") == "function" and "name" in tool and tool.get("strict") is None:
                yield f"the tool {tool['name']} omits strict, which makes it strict"

    def _is_usual_tool(self, tool: Json) -> bool:
        return "type" in tool and not tool.keys() & {"function", "custom", "input_schema"}

    def of_messages(self, messages: Any) -> Iterator[str]:
        items = _mappings(messages)
        for item, following in pairwise([*items, {"role": "user"}]):
            kind, role = item.get("type") or "message", item.get("role")
            if role:
                usual = ("output_text",) if role == "assistant" else _INPUT_BLOCKS
                yield from _of_content(item.get("content"), usual)
                if kind != "message":
                    yield "a message has another type than message"
            elif kind == "function_call":
                yield from _of_arguments(item)
            elif kind == "custom_tool_call" and not isinstance(item.get("input"), str):
                yield "a custom tool call's input is not a string"
            elif kind in _OTHER_CALL:
                yield from _of_content(item.get("output"), _INPUT_BLOCKS)
            elif kind == "reasoning" and _ends_a_reply(following):
                yield "a reasoning item is the last of its reply"


_INPUT_BLOCKS = ("input_text", "input_image", "input_file")
_OTHER_CALL = {"function_call_output": "custom_tool_call", "custom_tool_call_output": "function_call"}


def _ends_a_reply(item: Json) -> bool:
    return item.get("role") not in (None, "assistant") or item.get("type") in _OTHER_CALL


class MessagesForm(Form):
    """The form of Anthropic's messages."""

    def of_request(self, body: Json) -> Iterator[str]:
        yield from self.of_tools(body.get("tools"))
        if body.get("system"):
            yield from self._of_blocks(body["system"], ("text",))
        messages = body.get("messages")
        if isinstance(messages, list) and any(m.get("role") == "system" for m in _mappings(messages[:1])):
            yield "the first message has the role system"

    def _is_usual_tool(self, tool: Json) -> bool:
        return tool.get("type") != "function" and not tool.keys() & {"function", "custom", "parameters"}

    def of_messages(self, messages: Any) -> Iterator[str]:
        for message in _mappings(messages):
            content = message.get("content")
            if message.get("role") == "assistant":
                yield from self._of_blocks(content, ("text", "tool_use"))
                yield from self._of_reply(_mappings(content))
            else:
                yield from self._of_blocks(content, ("text", "image", "document"))
                yield from self._of_results(_mappings(content))

    def _of_blocks(self, content: Any, usual: Collection[str]) -> Iterator[str]:
        yield from _of_content(content, usual)
        if any(block.get("type") == "text" and not block.get("text") for block in _mappings(content)):
            yield "a text block is empty"

    def _of_reply(self, blocks: list[Json]) -> Iterator[str]:
        kinds = [block.get("type") for block in blocks]
        thinks_at = next((at for at, kind in enumerate(kinds) if kind in _THINKING), 0)
        if "tool_use" in kinds[:thinks_at]:
            yield "a tool_use comes before the thinking"
        if any(
            block.get("type") == "tool_use" and not isinstance(block.get("input"), dict) for block in blocks
        ):
            yield "a tool_use's input is not an object"

    def _of_results(self, blocks: list[Json]) -> Iterator[str]:
        are_results = [block.get("type") == "tool_result" for block in blocks]
        if are_results != sorted(are_results, reverse=True):
            yield "another block comes before a tool_result"
        for block in blocks:
            if block.get("type") == "tool_result" and block.get("content") is not None:
                yield from _of_content(block["content"], ("text", "image", "document"))


def _mappings(items: Any) -> list[Json]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list | tuple) else []


def _of_arguments(call: Json) -> Iterator[str]:
    if not isinstance(call.get("arguments"), str) or "input" in call:
        yield "a tool call's arguments are not a string"


def _of_content(content: Any, usual: Collection[str]) -> Iterator[str]:
    """`usual` has those of the translated blocks that may stand here."""
    if isinstance(content, str):
        return
    if not isinstance(content, list | tuple):
        yield "content is missing" if content is None else "content is neither a string nor a list"
        return
    for block in content:
        if not isinstance(block, dict):
            yield "a content block is not an object"
        elif (kind := block.get("type")) in _TRANSLATED and kind not in usual:
            yield f"a block of the type {kind} stands where this API has none"
        elif kind in ("image_url", "input_image") and block.get("image_url") is not None:
            if isinstance(block["image_url"], dict) != (kind == "image_url"):
                yield "an image's address is not in this API's form"
        elif kind in ("image", "document", "file") and "url" in block:
            yield "an image's or a file's address is not in this API's form"


def with_shape(request: Json, departures: Iterable[str]) -> Json:
    """The request with these departures as its `shape`, or with no such key if there are none."""
    shaped = {key: value for key, value in request.items() if key != "shape"}
    if phrases := sorted(set(departures)):
        shaped["shape"] = phrases
    return shaped
