"""A model call, described as the body of a request to one of OpenAI's two APIs."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, cast

from agents import ModelSettings
from openai.types.chat import ChatCompletionChunk
from openai.types.responses import ResponseStreamEvent

from agenttape import wire
from agenttape.adapter import Call, Json, current_tape
from agenttape.clients import sdk_memo
from agenttape.runtime.scope import ScopedTape
from agenttape_openai_agents.objects import OMITTED, as_sent, to_json
from agenttape_openai_agents.tool_calls import safe_tools

StreamEvent = ChatCompletionChunk | ResponseStreamEvent

DIALECT = "openai-agents"
"""The key under `native` for what the SDK adds to a provider's reply."""

SENT_SETTINGS = [
    field.name
    for field in dataclasses.fields(ModelSettings)
    if field.name not in {*wire.transport.OF_CLIENT, "preserve_raw_usage", "extra_args"}
]
"""The fields of `ModelSettings` that reach the model under their own names."""

# The keywords of `create` that are no part of its body. Cassettes hold every other key of `extra_args`.
_REQUEST_OPTIONS = frozenset({"extra_headers", "extra_query", "extra_body", "timeout"})


def body_of(arguments: Mapping[str, Any]) -> Json:
    """Returns the request body for the arguments of `create`. The conversation in it is not copied."""
    merged = {**arguments, **(arguments.get("extra_body") or {})}
    return {
        key: value if key in ("input", "messages") else to_json(value)
        for key, value in merged.items()
        if not isinstance(value, OMITTED) and key not in _REQUEST_OPTIONS
    }


def adapter_native(stored: Json) -> Json:
    """Returns this adapter's part of a response's or an error's `native`. Raises if that is damaged."""
    return {**(stored.get("native") or {}).get(DIALECT, {})}


def with_adapter_native(stored: Json, own: Json) -> Json:
    return {**stored, "native": {**stored.get("native", {}), DIALECT: own}} if own else stored


class LlmCall(Call):
    """Describes a model call by its request's body, and translates its stream with that API's codec."""

    provider = "openai"

    def __init__(self, codec: wire.Codec, request_body: Json) -> None:
        self.codec, self.request_body = codec, request_body
        self.failed = False
        request = _remembered(codec, request_body)
        self.constant_messages = request is not None
        request = request or codec.dump_request(_as_compared(request_body))[2]
        if "params" in request:
            request["params"] = _normalized(request["params"], chat=codec is wire.CHAT)
        super().__init__(codec.kind, str(to_json(request_body.get("model")) or "default"), request)
        self.safe_tools = safe_tools()

    def keep(self, chunk: StreamEvent) -> Json:
        return as_sent(chunk)

    def dump_stream(self, kept: list[Json]) -> Json:
        return self.codec.dump_stream(kept, self.request_body, partial=self.failed)

    def load_stream(self, response: Json) -> Iterator[StreamEvent]:
        return self.events(response, self.codec.load_stream(response, self.request_body))

    def load_partial(self, response: Json) -> Iterator[StreamEvent]:
        if adapter_native(response).get("unanswered"):
            return iter(())
        return self.events(response, self.codec.load_stream(response, self.request_body, partial=True))

    def events(self, response: Json, events: list[Json]) -> Iterator[StreamEvent]:
        """Builds the objects that the program gets for a served stream's events."""
        raise NotImplementedError

    def is_whole(self, kept: list[Json]) -> bool:
        return self.codec.is_whole(kept, self.request_body)

    def dump_error(self, error: BaseException) -> Json:
        self.failed = True
        return super().dump_error(error)


def _remembered(codec: wire.Codec, body: Json) -> Json | None:
    """Returns the request of a call in a sealed replay, which works only on the messages that are new."""
    tape = cast("ScopedTape | None", current_tape())
    if tape and sdk_memo.applies() and isinstance(body.get(codec.conversation or ""), list):
        memo: sdk_memo.Memo = tape.memos.get(DIALECT) or tape.memos.setdefault(DIALECT, sdk_memo.Memo())
        with suppress(TypeError):  # The memo takes only JSON, and a custom model may be given bytes.
            return memo.describe(body, codec, _as_compared).request
    return None


def _as_compared(body: Json) -> Json:
    """Returns the body as JSON, without the SDK's note of which reply an item came from. No provider gets that."""
    copy: Json = to_json(body)
    for items in (copy.get("input"), copy.get("messages")):
        for item in items if isinstance(items, list) else ():
            if isinstance(item, dict):
                item.pop("provider_data", None)
    return copy


def _normalized(params: Json, chat: bool) -> Json:
    """Undo what the SDK varies with the process or the endpoint, neither of which a replay need share."""
    params = dict(params)
    if isinstance(include := params.get("include"), list):
        params["include"] = sorted(include)  # It is made from a set.
        if not include:
            del params["include"]
    if chat:
        if params.get("store") is True:
            del params["store"]
        if "max_completion_tokens" in params and "max_tokens" not in params:
            params["max_tokens"] = params.pop("max_completion_tokens")
    return params
