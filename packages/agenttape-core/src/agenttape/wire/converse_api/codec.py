"""Bedrock's Converse and ConverseStream."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, ClassVar

from agenttape.cassette.event import Json
from agenttape.wire import failures, finish, patch, sse
from agenttape.wire.converse_api import frames
from agenttape.wire.converse_api.request import ConverseForm, is_client_call, neutral_request
from agenttape.wire.converse_api.service import Bedrock
from agenttape.wire.converse_api.stream import CONTENT, ConverseGrammar
from agenttape.wire.framing import Framing
from agenttape.wire.llm import counts_of, usage_of, with_ids
from agenttape.wire.neutral import neutral_call
from agenttape.wire.templates.grammar import ENVELOPE
from agenttape.wire.templates.layout import REST, Blocks, Path

_REASONING = ("reasoningContent", "reasoningText", "text")
_CITED = ("citationsContent", "content")
_FILTERED = ("content_filtered", "guardrail_intervened")
_REASONS = {**finish.STOP_REASONS, "content_filter": "content_filtered"}
_CACHE_COUNTS = [f"cache{way}InputToken{end}" for way in ("Read", "Write") for end in ("s", "Count")]
_PADDING = "p"


class _Content(Blocks):
    """Bedrock's blocks have no `type`. Those that hold neutral fields are given one for the layout."""

    usual: ClassVar = {
        "text": {"type": "text", "text": REST},
        "reasoning": {"type": "reasoning", "reasoningContent": {"reasoningText": {"text": REST}}},
        "cited": {"type": "cited", "citationsContent": {"content": [{"text": REST}]}},
    }
    fresh: ClassVar = {"content": "text", "reasoning": "reasoning", "tool_calls": "call"}
    call_types = ("call",)

    def slots(self, block: Json) -> Iterator[tuple[Path, str]]:
        kind = block.get("type")
        if kind == "text":
            yield ("text",), "content"
        elif kind == "reasoning":
            yield _REASONING, "reasoning"
        elif kind == "cited":
            for at in range(len(patch.dig(block, _CITED))):
                yield (*_CITED, at, "text"), "content"

    def read_call(self, block: Json) -> tuple[Json, Any]:
        call = block["toolUse"]
        if not isinstance(call.get("input"), dict | str):
            raise TypeError("a call's input is an object, or text that is not valid JSON")
        return neutral_call(call.get("toolUseId"), call.get("name"), call["input"]), None

    def write_call(self, kind: str, call: Json, text: str) -> Json:
        written = {"toolUseId": call.get("id", "?"), "name": call["name"], "input": call.get("arguments", {})}
        return {"type": kind, "toolUse": written}


_LAYOUT = _Content()


def _typed_blocks(body: Json) -> list[Json]:
    blocks = []
    for block in body["output"]["message"]["content"]:
        if "type" in block:
            raise ValueError("a block has no type")
        if is_client_call(block):
            block = {"type": "call", **block}
        elif isinstance(block.get("text"), str):
            block = {"type": "text", **block}
        elif isinstance(patch.dig(block, _REASONING), str):
            block = {"type": "reasoning", **block}
        elif isinstance(patch.dig(block, _CITED), list):
            block = {"type": "cited", **block}
        blocks.append(block)
    return blocks


class Converse(Bedrock):
    """Translates Bedrock's Converse API."""

    dialect = "bedrock-converse"
    conversation = "messages"
    form = ConverseForm()
    grammar = ConverseGrammar()
    owned: ClassVar = {
        "content": (CONTENT,),
        "reasoning": (CONTENT,),
        "tool_calls": (CONTENT,),
        "finish_reason": (("stopReason",),),
        "usage": (("usage",),),
    }

    def framing(self, asked: Json) -> Framing:
        return frames.EVENTS

    def _request(self, request_body: Json) -> Json:
        return neutral_request(request_body)

    def _read(self, body: Json) -> Json:
        reason = body.get("stopReason")
        return {
            **_LAYOUT.read(_typed_blocks(body)),
            "finish_reason": "content_filter" if reason in _FILTERED else finish.neutral(reason),
            "model": None,
            "usage": usage_of(body.get("usage"), "inputTokens", "outputTokens"),
        }

    def _shape(self, body: Json) -> Json:
        return {"$layout": _LAYOUT.extract_template(_typed_blocks(body))}

    def _build(self, response: Json, request_body: Json, shape: Json, seed: str) -> Json:
        read, written = counts_of(response)
        usage = {"inputTokens": read, "outputTokens": written, "totalTokens": read + written}
        cached = {} if shape.get("$bare") else dict.fromkeys(_CACHE_COUNTS, 0)
        blocks = _LAYOUT.render_template(shape.get("$layout"), with_ids(response, "tooluse_", seed))
        content = [{key: value for key, value in block.items() if key != "type"} for block in blocks]
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": _REASONS.get(response["finish_reason"], response["finish_reason"]),
            "usage": {**usage, **cached, "serverToolUsage": {}},
            "metrics": {"latencyMs": 0},
        }

    def _parse(self, event: Json | sse.Event) -> Json:
        if isinstance(event, dict):
            return event
        payload = frames.json_of(event)
        if (
            not (isinstance(payload, dict) and event.event)
            or patch.is_mark(event.event)
            or event.event == ENVELOPE
        ):
            return {ENVELOPE: {key: value for key, value in event._asdict().items() if value is not None}}
        # Bedrock pads each event to a random length, and no client reads the padding.
        return {event.event: {key: value for key, value in payload.items() if key != _PADDING}}

    def _render(self, event: Json) -> sse.Event:
        [(name, payload)] = event.items()
        return sse.Event(**payload) if name == ENVELOPE else sse.Event(json.dumps(payload, default=str), name)

    def dump_error_event(self, event: sse.Event) -> Json | None:
        if not frames.is_failure(event):
            return None
        body = frames.json_of(event)
        return {"message": failures.message_of(body) or "The stream failed.", "body": body}

    def load_error_event(self, error: Json) -> sse.Event:
        return super().load_error_event(error)._replace(event=f"{frames.EXCEPTION}modelStreamErrorException")
