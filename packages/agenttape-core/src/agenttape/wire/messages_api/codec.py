"""Anthropic's messages."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

from agenttape.cassette.event import Json
from agenttape.wire import finish
from agenttape.wire.llm import LlmCodec, counts_of, usage_of, with_ids
from agenttape.wire.messages import anthropic_messages
from agenttape.wire.messages_api.stream import MessagesGrammar
from agenttape.wire.neutral import neutral_call, neutral_params, neutral_request
from agenttape.wire.shape import MessagesForm
from agenttape.wire.templates.layout import REST, Blocks, Path


class _Content(Blocks):
    usual: ClassVar = {
        "text": {"type": "text", "text": REST},
        "thinking": {"type": "thinking", "thinking": REST, "signature": ""},
    }
    fresh: ClassVar = {"content": "text", "reasoning": "thinking", "tool_calls": "tool_use"}
    call_types = ("tool_use",)

    def slots(self, block: Json) -> Iterator[tuple[Path, str]]:
        if (kind := block.get("type")) in self.usual:
            yield (kind,), "content" if kind == "text" else "reasoning"

    def read_call(self, block: Json) -> tuple[Json, Any]:
        return neutral_call(block.get("id"), block.get("name"), block.get("input")), None

    def write_call(self, kind: str, call: Json, text: str) -> Json:
        return {
            "type": kind,
            "id": call.get("id", "?"),
            "name": call["name"],
            "input": call.get("arguments", {}),
        }


_CONTENT = _Content()


class Messages(LlmCodec):
    """Translates Anthropic's messages API."""

    dialect = "anthropic-messages"
    provider = "anthropic"
    conversation = "messages"
    form = MessagesForm()
    grammar = MessagesGrammar()
    owned: ClassVar = {
        "content": (("content",),),
        "reasoning": (("content",),),
        "tool_calls": (("content",),),
        "finish_reason": (("stop_reason",),),
        "model": (("model",),),
        "usage": (("usage",),),
    }

    def _request(self, request_body: Json) -> Json:
        messages = anthropic_messages(request_body.get("messages") or (), request_body.get("system"))
        params = neutral_params(request_body, ("messages", "system", "tools", "anthropic_version"))
        return neutral_request(params, request_body.get("tools"), messages)

    def _read(self, body: Json) -> Json:
        return {
            **_CONTENT.read(body["content"]),
            "finish_reason": finish.neutral(body.get("stop_reason")),
            "model": body.get("model"),
            "usage": usage_of(body.get("usage"), "input_tokens", "output_tokens"),
        }

    def _shape(self, body: Json) -> Json:
        return {"$layout": _CONTENT.extract_template(body["content"])}

    def _build(self, response: Json, request_body: Json, shape: Json, seed: str) -> Json:
        read, written = counts_of(response)
        usage: Json = {"input_tokens": read, "output_tokens": written}
        if not shape.get("$bare"):
            usage.update(
                cache_creation_input_tokens=0,
                cache_read_input_tokens=0,
                cache_creation={"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0},
                service_tier="standard",
            )
        return {
            "id": f"msg_{seed}",
            "type": "message",
            "role": "assistant",
            "model": response["model"],
            "content": _CONTENT.render_template(shape.get("$layout"), with_ids(response, "toolu_", seed)),
            "stop_reason": finish.STOP_REASONS.get(response["finish_reason"], response["finish_reason"]),
            "stop_sequence": None,
            "usage": usage,
        }
