"""A call of the `Model` interface. Its items and events are those of the Responses API, so that codec serves."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Iterator
from typing import Any

from agents import ItemHelpers, Model, ModelResponse, ModelSettings, Usage
from agents import usage as usages
from agents.models.openai_responses import Converter
from openai import AsyncOpenAI, OpenAI
from openai.types.responses import Response, ResponseOutputItem, ResponseStreamEvent, ResponseUsage

from agenttape import wire
from agenttape.adapter import Json, Needs, add_settings, credentials_of, headers_of, openai_object
from agenttape_openai_agents.event_classes import build_event, note_class
from agenttape_openai_agents.litellm_errors import litellm_error
from agenttape_openai_agents.llm_call import (
    SENT_SETTINGS,
    LlmCall,
    StreamEvent,
    adapter_native,
    body_of,
    with_adapter_native,
)
from agenttape_openai_agents.model_spans import ModelSpan
from agenttape_openai_agents.objects import to_json

_PARAMETERS = (
    "system_instructions",
    "input",
    "model_settings",
    "tools",
    "output_schema",
    "handoffs",
    "tracing",
    "previous_response_id",
    "conversation_id",
    "prompt",
)
_COUNTS = ("input_tokens", "input_tokens_details", "output_tokens", "output_tokens_details", "total_tokens")


class ModelCall(LlmCall):
    """Describes one `get_response` or `stream_response`, with the span and usage that go with its reply."""

    def __init__(self, model: Model, args: tuple[Any, ...], kwargs: Json) -> None:
        given = dict(zip(_PARAMETERS, args, strict=False)) | kwargs
        super().__init__(wire.RESPONSES, _body(model, given))
        self.span = ModelSpan(self.name, given.get("tracing"), self.request_body["input"])
        self._model = model
        self._stream_extras: Json = {}
        self._event_classes: dict[str, str] = {}
        settings = given.get("model_settings")
        clients = [each for each in vars(model).values() if isinstance(each, OpenAI | AsyncOpenAI)]
        self.credentials = credentials_of(model, settings, getattr(settings, "extra_args", None), *clients)
        self.headers = headers_of(*clients, model, settings, getattr(settings, "extra_args", None))
        extra_args = getattr(settings, "extra_args", None) or {}
        query = getattr(settings, "extra_query", None) or extra_args.get("extra_query")
        add_settings(self, model, {"extra_query": query})

    def dump(self, result: ModelResponse) -> Json:
        body = {
            **self.codec.load_reply({}, self.request_body),
            "id": result.response_id,
            "output": to_json(result.output),
            "usage": {name: to_json(getattr(result.usage, name)) for name in _COUNTS},
        }
        own = _response_extras(result.usage, result.request_id, result.raw_usage)
        return self._with_span(self.codec.dump_reply(body, self.request_body), own)

    def load(self, response: Json) -> ModelResponse:
        own, body = adapter_native(response), self.codec.load_reply(response, self.request_body)
        output = openai_object(list[ResponseOutputItem], body["output"])
        usage = _usage(openai_object(ResponseUsage, body.get("usage")), own)
        self.span.open(own.get("span"))
        self.span.fill(lambda: openai_object(Response, body), usage)
        return ModelResponse(output, usage, body.get("id"), own.get("request_id"), own.get("raw_usage"))

    def keep(self, chunk: StreamEvent) -> Json:
        reply = getattr(chunk, "response", None)
        if isinstance(reply, Response):  # What the runner reads from attributes that no dump shows.
            usage = (
                usages._response_usage_to_usage(reply.usage)
                if reply.usage
                else Usage(requests=usages._requests_for_response_without_usage(reply))
            )
            request_id, raw_usage = (
                getattr(reply, "_request_id", None),
                usages._extract_raw_usage_snapshot(reply),
            )
            self._stream_extras = _response_extras(usage, request_id, raw_usage)
        stored = super().keep(chunk)
        note_class(self._event_classes, chunk, stored)
        return stored

    def dump_stream(self, kept: list[Json]) -> Json:
        classes = {"classes": self._event_classes} if self._event_classes else {}
        return self._with_span(super().dump_stream(kept), self._stream_extras | classes)

    def events(self, response: Json, events: list[Json]) -> Iterator[ResponseStreamEvent]:
        own = adapter_native(response)
        self.span.open(own.get("span"))
        for stored in events:
            # Events share the values of the items that they repeat, and a reader may change one.
            repeats = "part" in stored or "item" in stored
            event = build_event(own.get("classes"), copy.deepcopy(stored) if repeats else stored)
            if isinstance(reply := getattr(event, "response", None), Response):
                if "request_id" in own:
                    reply._request_id = own["request_id"]
                if stored is events[-1]:
                    self._close(reply, own)
            yield event

    def _close(self, reply: Response, own: Json) -> None:
        usage = _usage(reply.usage, own)
        if reply.usage:
            if own.keys() & {"requests", "entries"}:
                usages._attach_normalized_usage(reply.usage, usage)
        elif usage.requests:
            usages._mark_requests_completed_without_usage(reply, usage.requests)
        if "raw_usage" in own:
            usages._attach_raw_usage_snapshot(reply, own["raw_usage"])
        self.span.fill(lambda: reply, usage)

    def dump_unanswered(self) -> Json | None:
        return self._with_span({}, {"unanswered": True}) if self.span.live else None

    def load_abandoned(self, response: Json) -> None:
        self.span.open(adapter_native(response).get("span"))

    def dump_error(self, error: BaseException) -> Json:
        return self._with_span(super().dump_error(error), {}, error)

    def load_error(self, error: Json) -> BaseException:
        self.span.open(adapter_native(error).get("span"))
        return litellm_error(self._model, error) or super().load_error(error)

    def _with_span(self, stored: Json, own: Json, error: BaseException | None = None) -> Json:
        span = self.span.dump(error)
        return with_adapter_native(stored, {**own, "span": span} if span else own)


def _body(model: Model, given: Json) -> Json:
    settings = given.get("model_settings") or ModelSettings()
    names = (getattr(model, attribute, None) for attribute in ("model", "model_name", "name"))
    items = given.get("input") or []
    tools = [Converter._convert_tool(tool)[0] for tool in given.get("tools") or ()] + [
        Converter._convert_handoff_tool(handoff) for handoff in given.get("handoffs") or ()
    ]
    arguments = {
        **{name: getattr(settings, name) for name in SENT_SETTINGS},
        **(settings.extra_args or {}),
        "model": next((name for name in names if name and isinstance(name, str)), type(model).__name__),
        "instructions": given.get("system_instructions"),
        "input": items if isinstance(items, list) else ItemHelpers.input_to_new_input_list(items),
        "tools": tools,
        "tool_choice": _tool_choice(settings.tool_choice),
        "text": Converter.get_response_format(given.get("output_schema")),
        "previous_response_id": given.get("previous_response_id"),
        "conversation": given.get("conversation_id"),
        "prompt": given.get("prompt"),
    }
    return body_of({key: value for key, value in arguments.items() if value is not None})


def _tool_choice(choice: Any) -> Any:
    if choice is None or choice in ("auto", "required", "none"):
        return choice
    if isinstance(choice, str):
        return {"type": "function", "name": choice}
    return {"type": "mcp", **dataclasses.asdict(choice)}


def _response_extras(usage: Usage, request_id: str | None, raw_usage: Json | None) -> Json:
    """What a `ModelResponse` holds that a reply's body has no place for, where it is not the usual."""
    entries = [
        {name: to_json(getattr(each, name)) for name in _COUNTS} for each in usage.request_usage_entries
    ]
    own = {
        "requests": None if usage.requests == 1 else usage.requests,
        "entries": entries or None,
        "request_id": request_id,
        "raw_usage": raw_usage,
    }
    return {key: value for key, value in own.items() if value is not None}


def _usage(counts: ResponseUsage | None, own: Json) -> Usage:
    usage = usages._response_usage_to_usage(counts) if counts else Usage()
    usage.requests = own.get("requests", 1)
    usage.request_usage_entries = [usages.RequestUsage(**entry) for entry in own.get("entries", ())]
    return usage


SEAMS = [
    Needs("agents.models.openai_responses:Converter._convert_tool"),
    Needs("agents.models.openai_responses:Converter._convert_handoff_tool"),
    Needs("agents.usage:_attach_normalized_usage"),
    Needs("agents.usage:_attach_raw_usage_snapshot"),
    Needs("agents.usage:_extract_raw_usage_snapshot"),
    Needs("agents.usage:_mark_requests_completed_without_usage"),
    Needs("agents.usage:_requests_for_response_without_usage"),
    Needs("agents.usage:_response_usage_to_usage"),
]
