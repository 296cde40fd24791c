"""Google's generateContent and streamGenerateContent."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar
from urllib.parse import unquote

from agenttape.cassette.event import Json
from agenttape.wire import call_ids, finish, patch, sse
from agenttape.wire.framing import Framing
from agenttape.wire.gemini_api import framings
from agenttape.wire.gemini_api.request import GeminiForm, count_calls, neutral_request
from agenttape.wire.gemini_api.stream import GeminiGrammar
from agenttape.wire.llm import LlmCodec, counts_of, usage_of
from agenttape.wire.neutral import neutral_call
from agenttape.wire.templates.layout import REST, Blocks, Path

_MODEL = re.compile(
    r"(?:/publishers/(?!google/)(?P<publisher>[^/]+))?/models/(?P<model>.+)|(?P<own>(?:tunedModels/|endpoints/)?[^/]*)$"
)
_ALT = re.compile(r"(?:^|&)(?:\$|%24)?alt=([^&]*)")
_PARTS: Path = ("candidates", 0, "content", "parts")
_REASONS = {"stop": "STOP", "tool_calls": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}
_FILTERS = (
    *("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR"),
    *("IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION"),
)
_NEUTRAL_REASONS = {"MAX_TOKENS": "length", **dict.fromkeys(_FILTERS, "content_filter")}
_STATUS_NAMES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ABORTED",
    429: "RESOURCE_EXHAUSTED",
    499: "CANCELLED",
    500: "INTERNAL",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


class _Parts(Blocks):
    """Gemini's parts have no `type`. Those that hold neutral fields are given one for the layout."""

    usual: ClassVar = {
        "text": {"type": "text", "text": REST},
        "thought": {"type": "thought", "text": REST, "thought": True},
    }
    fresh: ClassVar = {"content": "text", "reasoning": "thought", "tool_calls": "call"}
    call_types = ("call",)

    def slots(self, block: Json) -> Iterator[tuple[Path, str]]:
        if (kind := block.get("type")) in self.usual:
            yield ("text",), "content" if kind == "text" else "reasoning"

    def read_call(self, block: Json) -> tuple[Json, Any]:
        call = block["functionCall"]
        arguments = call.get("args") or {}
        if not isinstance(arguments, dict):
            raise TypeError("a call's arguments are an object")
        return neutral_call(call.get("id"), call.get("name"), arguments), None

    def write_call(self, kind: str, call: Json, text: str) -> Json:
        written = {"name": call["name"], "args": call.get("arguments", {})}
        if call.get("id") is not None and not call_ids.is_numbered(call["id"]):
            written["id"] = call["id"]
        return {"type": kind, "functionCall": written}


_LAYOUT = _Parts()


def _blocks(body: Json) -> list[Json]:
    """The parts of the first candidate, as the layout's blocks."""
    blocks = []
    for part in patch.dig(body, _PARTS) or ():
        if "type" in part:
            raise ValueError("a part has no type")
        if isinstance(part.get("functionCall"), dict):
            part = {"type": "call", **part}
        elif isinstance(part.get("text"), str):
            part = {"type": "thought" if part.get("thought") else "text", **part}
        blocks.append(part)
    return blocks


class Gemini(LlmCodec):
    """Translates Google's generateContent API. The neutral fields hold the first candidate."""

    dialect = "gemini"
    provider = "gemini"
    in_format_1 = False
    conversation = "contents"
    form = GeminiForm()
    grammar = GeminiGrammar()
    owned: ClassVar = {
        "content": (_PARTS,),
        "reasoning": (_PARTS,),
        "tool_calls": (_PARTS,),
        "finish_reason": (("candidates", 0, "finishReason"),),
        "model": (("modelVersion",),),
        "usage": (("usageMetadata",),),
    }

    def with_path(self, body: Json, path: str) -> Json:
        path, _, query = path.partition("?")
        resource, _, method = path.rstrip("/").rpartition(":")
        found = _MODEL.search(resource)
        assert found
        name = "/".join(filter(None, found.group("publisher", "model", "own")))
        # Keys of these names in the body itself are compared, as any unknown key is.
        asked = {f"{key} in the body" if key in ("model", "stream") else key: body[key] for key in body}
        asked.update(model=unquote(name), stream=method == "streamGenerateContent")
        if asked["stream"] and "sse" not in _ALT.findall(query):
            asked["$array"] = True
        return asked

    def framing(self, asked: Json) -> Framing:
        return framings.ARRAY if asked.get("$array") else framings.EVENTS

    def dump_request(
        self, asked: Json, path: str = "", headers: Mapping[str, str] | None = None
    ) -> tuple[str, str, Json]:
        # The path has named the model already, and `alt` only chooses the framing.
        return super().dump_request(asked, "?" + _ALT.sub("", path.partition("?")[2]), headers)

    def _request(self, request_body: Json) -> Json:
        return neutral_request(request_body, self.dialect)

    def dump_reply(self, body: Any, asked: Json) -> Json:
        return _with_numbered_calls(super().dump_reply(body, asked), asked)

    def dump_stream(self, events: Iterable[Json | sse.Event], asked: Json, *, partial: bool = False) -> Json:
        return _with_numbered_calls(super().dump_stream(events, asked, partial=partial), asked)

    def error_body(self, error: Json) -> Any:
        if error.get("body") is not None:
            return error["body"]
        status = error.get("status") or 500
        message = error.get("message") or error.get("type") or f"HTTP {status}"
        inner = {"code": status, "message": message, "status": _STATUS_NAMES.get(status, "UNKNOWN")}
        if seconds := patch.dig(error, ("headers", "retry-after")):
            inner["details"] = [
                {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{seconds}s"}
            ]
        return {"error": inner}

    def _read(self, body: Json) -> Json:
        fields = _LAYOUT.read(_blocks(body))
        reason = patch.dig(body, ("candidates", 0, "finishReason"))
        if reason == "STOP":
            reason = finish.implied(fields)
        elif reason is None and patch.dig(body, ("promptFeedback", "blockReason")):
            reason = "content_filter"
        usage = usage_of(body.get("usageMetadata"), "promptTokenCount", "candidatesTokenCount")
        # Other providers count reasoning as output, and Google bills it so.
        thoughts = patch.dig(body, ("usageMetadata", "thoughtsTokenCount"))
        if type(thoughts) is int and thoughts > 0:
            usage["output_tokens"] = usage.get("output_tokens", 0) + thoughts
        return {
            **fields,
            "finish_reason": _NEUTRAL_REASONS.get(reason, reason),
            "model": body.get("modelVersion"),
            "usage": usage,
        }

    def _shape(self, body: Json) -> Json:
        return {"$layout": _LAYOUT.extract_template(_blocks(body))}

    def _build(self, response: Json, request_body: Json, shape: Json, seed: str) -> Json:
        reason = _REASONS.get(finish.neutral(response["finish_reason"]), response["finish_reason"])
        calls = response.get("tool_calls") or []
        whole_calls = [call for call in calls if not isinstance(call.get("arguments"), str)]
        if len(whole_calls) < len(calls) and reason == "STOP":
            reason = "MALFORMED_FUNCTION_CALL"  # Gemini withholds a call whose arguments it cannot parse.
        blocks = _LAYOUT.render_template(shape.get("$layout"), {**response, "tool_calls": whole_calls})
        parts = [{key: value for key, value in block.items() if key != "type"} for block in blocks]
        candidate: Json = {"content": {"parts": parts, "role": "model"}, "finishReason": reason}
        read, written = counts_of(response)
        usage: Json = {
            "promptTokenCount": read,
            "candidatesTokenCount": written,
            "totalTokenCount": read + written,
        }
        if cached := (response.get("usage") or {}).get("cached_input_tokens"):
            usage["cachedContentTokenCount"] = cached
        if not shape.get("$bare"):
            candidate["index"] = 0
            usage["promptTokensDetails"] = [{"modality": "TEXT", "tokenCount": read}]
        return {
            "candidates": [candidate],
            "usageMetadata": usage,
            "modelVersion": response["model"],
            "responseId": seed,
        }


def _with_numbered_calls(response: Json, request_body: Json) -> Json:
    calls = response.get("tool_calls") or ()
    if all("id" in call for call in calls):
        return response
    numbered = enumerate(calls, count_calls(request_body) + 1)
    return {**response, "tool_calls": [{"id": call_ids.numbered(n), **call} for n, call in numbered]}
