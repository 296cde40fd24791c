"""OpenAI's chat completions, and the providers that copy them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

from agenttape.cassette.event import Json
from agenttape.wire.chat_api.stream import ChatGrammar
from agenttape.wire.llm import CREATED, LlmCodec, counts_of, usage_of, with_ids
from agenttape.wire.messages import chat_call, chat_messages
from agenttape.wire.neutral import neutral_params, neutral_request
from agenttape.wire.patch import dig
from agenttape.wire.shape import ChatForm
from agenttape.wire.templates.layout import REST, Blocks, Path

_MESSAGE = ("choices", 0, "message")


class _Calls(Blocks):
    fresh: ClassVar = {"tool_calls": "function"}
    call_types = ("function", "custom")

    def type_of(self, block: Json) -> Any:
        return "custom" if block.get("type") == "custom" else "function"

    def read_call(self, block: Json) -> tuple[Json, Any]:
        return chat_call(block), dig(block, ("function", "arguments"))

    def write_call(self, kind: str, call: Json, text: str) -> Json:
        inner = {"name": call["name"], "input" if kind == "custom" else "arguments": text}
        return {"id": call.get("id", "?"), "type": kind, kind: inner}


class _Content(Blocks):
    """Mistral's reasoning models answer with a list of blocks."""

    usual: ClassVar = {
        "text": {"type": "text", "text": REST},
        "thinking": {"type": "thinking", "thinking": [{"type": "text", "text": REST}]},
    }
    fresh: ClassVar = {"content": "text"}

    def slots(self, block: Json) -> Iterator[tuple[Path, str]]:
        if block.get("type") == "text":
            yield ("text",), "content"
        elif block.get("type") == "thinking" and isinstance(block.get("thinking"), list):
            yield from ((("thinking", n, "text"), "reasoning") for n in range(len(block["thinking"])))


_CALLS, _CONTENT = _Calls(), _Content()


class Chat(LlmCodec):
    """Translates chat completions. The neutral fields describe the first choice."""

    dialect = "openai-chat"
    provider = "openai"
    conversation = "messages"
    form = ChatForm()
    grammar = ChatGrammar()
    owned: ClassVar = {
        "content": ((*_MESSAGE, "content"),),
        "reasoning": ((*_MESSAGE, "reasoning_content"),),
        "tool_calls": ((*_MESSAGE, "tool_calls"),),
        "finish_reason": (("choices", 0, "finish_reason"),),
        "model": (("model",),),
        "usage": (("usage",),),
    }

    def _request(self, request_body: Json) -> Json:
        messages = chat_messages(request_body.get("messages") or ())
        return neutral_request(
            neutral_params(request_body, ("messages", "tools")), request_body.get("tools"), messages
        )

    def _read(self, body: Json) -> Json:
        message = dig(body, _MESSAGE) or {}
        content = message.get("content")
        texts = _CONTENT.read(content) if isinstance(content, list) else {"content": content}
        return {
            "content": texts["content"],
            "reasoning": texts.get("reasoning") or message.get(_reasoning_key(message)),
            "tool_calls": [chat_call(call) for call in message.get("tool_calls") or ()],
            "finish_reason": dig(body, ("choices", 0, "finish_reason")),
            "model": body.get("model"),
            "usage": usage_of(body.get("usage"), "prompt_tokens", "completion_tokens"),
        }

    def _shape(self, body: Json) -> Json:
        message = dig(body, _MESSAGE)
        shape = {
            "$layout": _CALLS.extract_template(message.get("tool_calls") or []),
            "$reasoning": _reasoning_key(message),
        }
        if isinstance(message.get("content"), list):
            shape["$content"] = _CONTENT.extract_template(message["content"])
            if _CONTENT.read(message["content"])["reasoning"]:
                shape["$reasoning"] = "content"
        return shape

    def _build(self, response: Json, request_body: Json, shape: Json, seed: str) -> Json:
        full = not shape.get("$bare")
        message = {"role": "assistant", "content": response.get("content") or None}
        if "$content" in shape:
            message["content"] = _CONTENT.render_template(shape["$content"], response)
        elif not response.get("content") and not response.get("tool_calls"):
            message["content"] = ""
        if response.get("reasoning") and (key := shape.get("$reasoning", "reasoning_content")) != "content":
            message[key] = response["reasoning"]
        if response.get("tool_calls"):
            message["tool_calls"] = _CALLS.render_template(
                shape.get("$layout"), with_ids(response, "call_", seed)
            )
        choice = {"index": 0, "message": message, "finish_reason": response["finish_reason"]}
        body = {
            "id": f"chatcmpl-{seed}",
            "object": "chat.completion",
            "created": CREATED,
            "model": response["model"],
            "choices": [choice],
        }
        read, written = counts_of(response)
        usage: Json = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        if full or response.get("usage"):
            body["usage"] = usage
        if full:
            message.update(refusal=None, annotations=[])
            choice["logprobs"] = None
            usage["prompt_tokens_details"] = {"cached_tokens": 0, "audio_tokens": 0}
            kinds = ("reasoning", "audio", "accepted_prediction", "rejected_prediction")
            usage["completion_tokens_details"] = {f"{kind}_tokens": 0 for kind in kinds}
            body.update(service_tier="default", system_fingerprint=None)
        return body


def _reasoning_key(message: Json) -> str:
    return (
        "reasoning"
        if message.get("reasoning") and not message.get("reasoning_content")
        else "reasoning_content"
    )
