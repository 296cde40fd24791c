"""What a span says about a model call or a tool call, in the GenAI, OpenInference and Traceloop conventions."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from agenttape import wire
from agenttape.cassette.event import Json
from agenttape.importing.otlp import Span
from agenttape.importing.sources import NotImportable, expect
from agenttape.importing.span_messages import content_of, numbered, parsed_or_text, structured
from agenttape.importing.steps import Step
from agenttape.matching import lacks
from agenttape.wire.patch import dig

_LACKS = (
    *("settings", "class", "shape", "headers", "native", "message_extras", "other_params", "strict"),
    *("chunks", "draws"),
)
_MODEL_OPERATIONS = ("chat", "text_completion", "generate_content", "completion")
_PARAM_ATTRIBUTES = {name: name for name in lacks.COMMON_PARAMS} | {
    "stop": "stop_sequences",
    "n": "choice.count",
}
_MODEL_MARKS = ("gen_ai.request.model", "gen_ai.prompt.", "gen_ai.completion.", "llm.input_messages.")
_TRACELOOP_OMITS = ("seed", "stop", "n", "top_k", "frequency_penalty", "presence_penalty")
_TRACELOOP_MARKS = ("traceloop.", "gen_ai.is_streaming", "llm.request.type", "gen_ai.usage.total_tokens")
_NOT_PARAMS = ("model_name", "model_id", "_type", "tools", "messages", "system", "instructions", "input")
_NO_CONTENT = {
    "OpenInference": "Unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the other HIDE settings",
    "Traceloop": "Set TRACELOOP_TRACE_CONTENT=true",
    "Pydantic AI": "Pass InstrumentationSettings(include_content=True)",
    "GenAI": (
        "Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY and "
        "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental; or set the first to true, export "
        "the log records too, and import them with the trace"
    ),
}


def is_model_call(span: Span) -> bool:
    if kind := span.first("openinference.span.kind"):
        return bool(kind == "LLM")
    if operation := span.first("gen_ai.operation.name", "llm.request.type"):
        return operation in _MODEL_OPERATIONS
    # The attributes that say what a span is are among the first to be dropped.
    return any(name.startswith(_MODEL_MARKS) for name in span.attributes)


def is_tool_call(span: Span) -> bool:
    kind = span.first("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind")
    return kind in ("TOOL", "execute_tool", "tool") or (
        kind is None and "gen_ai.tool.name" in span.attributes
    )


def convention(span: Span) -> str:
    if "openinference.span.kind" in span.attributes:
        return "OpenInference"
    if any(name.startswith(_TRACELOOP_MARKS) for name in span.attributes):
        return "Traceloop"
    return "Pydantic AI" if "model_request_parameters" in span.attributes else "GenAI"


def model_step(span: Span) -> Step:
    """Returns a model call, or raises `NotImportable` if the span does not hold all of it."""
    if span.dropped:
        raise NotImportable(
            "the OpenTelemetry SDK dropped attributes of a model call. "
            "Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT (or OTEL_ATTRIBUTE_COUNT_LIMIT), which is 128 by default"
        )
    if span.dropped_events and any(record.name.endswith(".message") for record in span.records):
        raise NotImportable(
            "the OpenTelemetry SDK dropped messages of a model call. Raise OTEL_SPAN_EVENT_COUNT_LIMIT"
        )
    messages, reply = content_of(span)
    error, written_by = error_of(span), convention(span)
    if not messages or not (reply or error):
        raise NotImportable(f"the content of a model call was not captured. {_NO_CONTENT[written_by]}")
    given = structured(span.first("llm.invocation_parameters") or {}, "llm.invocation_parameters")
    name = str(
        span.first("gen_ai.request.model") or given.get("model") or span.first("llm.model_name") or "default"
    )
    params, tools = _params(span, given), _tools(span, given)
    lacking = list(_LACKS)
    if written_by == "Traceloop":
        lacking += [f"params.{param}" for param in _TRACELOOP_OMITS if param not in params]
    uses_tools = any("tool_calls" in message for message in (*messages, reply))
    if not tools and (written_by == "GenAI" or uses_tools):
        lacking.append("tools")
    if written_by == "OpenInference":
        lacking.remove("strict")
    step = Step("llm", name, {"params": params, "tools": tools, "messages": messages}, tuple(lacking))
    step.duration_ms = min(max(span.end - span.start, 0) / 1e6, 1e11)
    if error is None:
        step.response = _response(span, name, reply)
    elif status := re.match(r"Error code: ([45]\d\d)\b", error["message"]):
        step.error = {**error, "status": int(status[1])}
    else:
        step.error = error
    return step


def _params(span: Span, given: Json) -> Json:
    params = {
        name: value
        for name, value in wire.neutral_params(given, _NOT_PARAMS).items()
        if not wire.transport.is_transport(name) and value not in ({}, [])
    }
    for name, attribute in _PARAM_ATTRIBUTES.items():
        if (
            value := span.first(f"gen_ai.request.{attribute}", f"gen_ai.openai.request.{attribute}")
        ) is not None:
            params[name] = value
    return lacks.in_common_names(params)


def _tools(span: Span, given: Json) -> list[Json]:
    tools = structured(span.first("gen_ai.tool.definitions"), "gen_ai.tool.definitions")
    tools = tools or [
        structured(t["tool.json_schema"], "llm.tools") for t in numbered(span.attributes, "llm.tools")
    ]
    tools = tools or [
        {**tool, "parameters": structured(tool.get("parameters"), "llm.request.functions")}
        for tool in numbered(span.attributes, "llm.request.functions")
    ]
    return [wire.neutral_tool(expect(tool, dict, "a tool")) for tool in tools or given.get("tools") or ()]


def _response(span: Span, name: str, reply: Json) -> Json:
    reason = reply.get("finish_reason") or span.first("llm.finish_reason")
    counts = {
        "input_tokens": span.first(
            "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"
        ),
        "output_tokens": span.first(
            "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"
        ),
        "cached_input_tokens": span.first(
            "gen_ai.usage.cache_read.input_tokens",
            "gen_ai.usage.cache_read_input_tokens",
            "llm.token_count.prompt_details.cache_read",
        )
        or None,
    }
    model = span.first("gen_ai.response.model", "llm.model_name")
    return {
        **{key: reply.get(key) for key in ("content", "reasoning", "tool_calls")},
        "finish_reason": "tool_calls" if reason == "tool_call" else wire.finish.neutral(reason),
        "model": None if model == name else model,
        "usage": {key: int(count) for key, count in counts.items() if count is not None},
    }


def error_of(span: Span) -> Json | None:
    """Returns the `error` of a span that failed."""
    raised = [record.attributes for record in span.records if record.name == "exception"]
    if span.failure is None and "error.type" not in span.attributes:
        return None
    details = raised[-1] if raised else {}
    module, _, name = str(
        details.get("exception.type") or span.first("error.type") or "Exception"
    ).rpartition(".")
    return {
        "type": name if module in ("", "builtins") else f"{module}:{name}",
        "message": str(details.get("exception.message", span.failure or "")),
    }


class ToolRun(NamedTuple):
    """What a tool's own span says."""

    span: Span
    name: str
    call_id: Any
    arguments: Any
    outcome: Json | None

    def has_arguments(self, arguments: Any) -> bool:
        # OpenInference writes a lone argument without its name.
        alone = list(arguments.values()) if isinstance(arguments, dict) else []
        return self.arguments == arguments or [self.arguments] == alone


def tool_run(span: Span) -> ToolRun:
    name = span.first("gen_ai.tool.name", "tool.name", "traceloop.entity.name") or span.name
    given = parsed_or_text(span.first("gen_ai.tool.call.arguments", "input.value", "traceloop.entity.input"))
    call_id = span.first("gen_ai.tool.call.id", "tool.id") or dig(given, ("kwargs", "tool_call_id"))
    if isinstance(given, dict) and "input_str" in given:  # Traceloop's envelope.
        given = given.get("inputs")
    result = span.first("gen_ai.tool.call.result", "output.value", "traceloop.entity.output")
    for place in (("output", "kwargs"), ("data",), ("kwargs",), ()):
        message = dig(parsed_or_text(result), place)
        if isinstance(message, dict) and message.keys() >= {
            "content",
            "tool_call_id",
        }:  # LangChain's message.
            call_id, result = call_id or message["tool_call_id"], message["content"]
            break
    outcome: Json | None = None if result in (None, "__REDACTED__") else {"result": result}
    if error := error_of(span):
        outcome = {"error": error}
    return ToolRun(span, str(name), call_id, given, outcome)
