"""OpenAI's responses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

from agenttape.cassette.event import Json
from agenttape.wire import finish
from agenttape.wire.llm import CREATED, LlmCodec, counts_of, usage_of, with_ids
from agenttape.wire.messages import responses_call, responses_messages
from agenttape.wire.neutral import neutral_params, neutral_request
from agenttape.wire.patch import dig
from agenttape.wire.responses_api.stream import ResponsesGrammar
from agenttape.wire.shape import ResponsesForm
from agenttape.wire.templates.layout import REST, Blocks, Path

_STATUSES = ("failed", "cancelled", "queued", "incomplete")
_ID_PREFIXES = {"message": "msg", "reasoning": "rs", "function_call": "fc", "custom_tool_call": "ctc"}
# A reply repeats the request's settings, with these for the ones that were not given.
_REQUIRED: Json = {
    "instructions": None,
    "metadata": {},
    "parallel_tool_calls": True,
    "previous_response_id": None,
    "tool_choice": "auto",
    "tools": [],
}
_SETTINGS: Json = {
    **_REQUIRED,
    "background": False,
    "frequency_penalty": 0.0,
    "max_output_tokens": None,
    "max_tool_calls": None,
    "moderation": None,
    "presence_penalty": 0.0,
    "prompt_cache_key": None,
    "prompt_cache_retention": None,
    "reasoning": {"effort": None, "summary": None},
    "safety_identifier": None,
    "service_tier": "default",
    "store": True,
    "temperature": 1.0,
    "text": {"format": {"type": "text"}, "verbosity": "medium"},
    "top_logprobs": 0,
    "top_p": 1.0,
    "truncation": "disabled",
    "user": None,
}


class _Output(Blocks):
    usual: ClassVar = {
        "message": {
            "id": "",
            "type": "message",
            "status": "completed",
            "role": "assistant",
            "content": [{"type": "output_text", "text": REST, "annotations": [], "logprobs": []}],
        },
        "reasoning": {"id": "", "type": "reasoning", "summary": []},
    }
    fresh: ClassVar = {
        "content": "message",
        "reasoning": {"type": "reasoning", "summary": [{"type": "summary_text", "text": REST}]},
        "tool_calls": "function_call",
    }
    call_types = ("function_call", "custom_tool_call")

    def slots(self, block: Json) -> Iterator[tuple[Path, str]]:
        if block.get("type") in self.usual:
            field = "content" if block["type"] == "message" else "reasoning"
            for key in ("summary", "content"):
                yield from (((key, number, "text"), field) for number in range(len(block.get(key) or ())))

    def read_call(self, block: Json) -> tuple[Json, Any]:
        return responses_call(block), block.get("arguments")

    def write_call(self, kind: str, call: Json, text: str) -> Json:
        key = "arguments" if kind == "function_call" else "input"
        return {
            "id": "",
            "type": kind,
            "status": "completed",
            "call_id": call.get("id", "?"),
            "name": call["name"],
            key: text,
        }


_OUTPUT = _Output()


class Responses(LlmCodec):
    """Translates OpenAI's Responses API."""

    dialect = "openai-responses"
    provider = "openai"
    conversation = "input"
    form = ResponsesForm()
    grammar = ResponsesGrammar()
    owned: ClassVar = {
        "content": (("output",),),
        "reasoning": (("output",),),
        "tool_calls": (("output",),),
        "finish_reason": (("status",), ("incomplete_details",)),
        "model": (("model",),),
        "usage": (("usage",),),
    }

    def _request(self, request_body: Json) -> Json:
        messages = responses_messages(request_body.get("input"), request_body.get("instructions"))
        params = neutral_params(request_body, ("input", "instructions", "tools"))
        return neutral_request(params, request_body.get("tools"), messages)

    def _read(self, body: Json) -> Json:
        status = body.get("status")
        reason = dig(body, ("incomplete_details", "reason")) or (status if status in _STATUSES else None)
        return {
            **_OUTPUT.read(body["output"]),
            "finish_reason": finish.neutral(reason),
            "model": body.get("model"),
            "usage": usage_of(body.get("usage"), "input_tokens", "output_tokens"),
        }

    def _shape(self, body: Json) -> Json:
        return {"$layout": _OUTPUT.extract_template(body["output"])}

    def _outdated_fields(self, body: Any, response: Json, request_body: Json, fields: Any) -> list[str]:
        # This API has no word for why a complete reply ended.
        if response["finish_reason"] in ("stop", "tool_calls"):
            response = {**response, "finish_reason": finish.implied(response)}
        return super()._outdated_fields(body, response, request_body, fields)

    def _build(self, response: Json, request_body: Json, shape: Json, seed: str) -> Json:
        output = [
            {**item, "id": f"{_ID_PREFIXES.get(item['type'], 'item')}_{seed}{number}"}
            if item.get("id") == ""
            else item
            for number, item in enumerate(
                _OUTPUT.render_template(shape.get("$layout"), with_ids(response, "call_", seed))
            )
        ]
        reason = response["finish_reason"]
        status = "completed" if reason in ("stop", "tool_calls") else reason if reason in _STATUSES else None
        read, written = counts_of(response)
        body = {
            "id": f"resp_{seed}",
            "object": "response",
            "created_at": CREATED,
            "status": status or "incomplete",
            "error": None,
            "incomplete_details": None
            if status
            else {"reason": finish.INCOMPLETE_REASONS.get(reason, reason)},
            "model": response["model"],
            "output": output,
            "usage": {
                "input_tokens": read,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": written,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": read + written,
            },
        }
        for key, default in (_REQUIRED if shape.get("$bare") else _SETTINGS).items():
            value = default if request_body.get(key) is None else request_body[key]
            merged = isinstance(default, dict) and isinstance(value, dict)
            body[key] = {**default, **value} if merged else value
        if not shape.get("$bare"):
            body["tool_usage"] = _no_tool_usage()
        return body


def _no_tool_usage() -> Json:
    image_gen: Json = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}
    image_gen.update(
        {f"{side}_tokens_details": {"image_tokens": 0, "text_tokens": 0} for side in ("input", "output")}
    )
    return {"image_gen": image_gen, "web_search": {"num_requests": 0}}
