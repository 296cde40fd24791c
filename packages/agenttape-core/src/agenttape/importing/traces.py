"""Sorting the spans of a file into conversations, each of which becomes a cassette."""

from __future__ import annotations

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator

from agenttape.cassette.event import Json, reply_message
from agenttape.cassette.text import canonical, digest
from agenttape.importing import span_calls
from agenttape.importing.otlp import Record, Span, SpanKey
from agenttape.importing.sources import NotImportable
from agenttape.importing.span_calls import ToolRun
from agenttape.importing.steps import Run, Step

_DETAILS = "gen_ai.client.inference.operation.details"
_CONVERSATION_IDS = ("gen_ai.conversation.id", "session.id")


def conversations(spans: list[Span], logs: dict[SpanKey, list[Record]]) -> Iterator[Run | NotImportable]:
    """Yields each conversation, or the reason why it cannot be imported."""
    # An exporter that tries again may send a span twice.
    spans = sorted({span.key: span for span in spans}.values(), key=lambda span: span.start)
    calls = _model_calls(spans, logs)
    if not calls:
        yield NotImportable("it holds no model call in the GenAI, OpenInference or Traceloop conventions")
    tools: dict[str, list[ToolRun]] = defaultdict(list)
    for span in filter(span_calls.is_tool_call, spans):
        with span.source.reading(span.place, "the span"):
            tools[span.key[0]].append(span_calls.tool_run(span))
    for group in _grouped(calls):
        steps = [step for span in group if isinstance(step := calls[span], Step)]
        if len(steps) < len(group):
            yield next(reason for span in group if isinstance(reason := calls[span], NotImportable))
            continue
        for span, step in reversed(list(zip(group, steps, strict=True))):
            _note_tool_outcomes(step, span, tools[span.key[0]])
        first = group[0]
        with first.source.reading(first.place, "the span"):
            began = (
                dt.datetime.fromtimestamp(first.start // 10**9, dt.UTC).isoformat() if first.start else None
            )
        yield Run(steps, f"the OpenTelemetry trace {first.key[0][:32]} in", began)


def _model_calls(spans: list[Span], logs: dict[SpanKey, list[Record]]) -> dict[Span, Step | NotImportable]:
    calls: dict[Span, Step | NotImportable] = {}
    keys = {span.key for span in spans if span_calls.is_model_call(span)}
    for span in spans:
        # A framework and its SDK may both have traced one call.
        if span.key not in keys or span.parent in keys:
            continue
        span.records += sorted(logs.get(span.key, ()), key=lambda record: record.time)
        for record in span.records:
            if record.name == _DETAILS:
                span.attributes = record.attributes | span.attributes
        try:
            with span.source.reading(span.place, "the span"):
                calls[span] = span_calls.model_step(span)
        except NotImportable as reason:
            calls[span] = reason
    return calls


def _grouped(calls: dict[Span, Step | NotImportable]) -> list[list[Span]]:
    """Calls belong together if they share a trace, or if one carries on where another ended."""
    joined: dict[str, str] = {}

    def root(trace: str) -> str:
        while trace in joined:
            trace = joined[trace]
        return trace

    endings: dict[tuple[str, bytes], list[str]] = defaultdict(list)
    for span, step in calls.items():
        if not isinstance(step, Step):
            continue
        trace, conversation = span.key[0], str(span.first(*_CONVERSATION_IDS))
        replies = [at for at, message in enumerate(step.messages) if message["role"] == "assistant"]
        earlier = endings[conversation, _fingerprint(step.messages[: replies[-1] + 1])] if replies else []
        if earlier:
            base = trace if trace in earlier else earlier[-1]
            if step.response is not None:  # After a failure, the next attempt carries on from the same reply.
                earlier.remove(base)
            if root(base) != root(trace):
                joined[root(trace)] = root(base)
        if step.response is not None:
            endings[conversation, _fingerprint([*step.messages, reply_message(step.response)])].append(trace)
    groups: dict[str, list[Span]] = defaultdict(list)
    for span in calls:
        groups[root(span.key[0])].append(span)
    return list(groups.values())


def _fingerprint(messages: list[Json]) -> bytes:
    # A handoff changes the system prompt, and carries the conversation on.
    return digest(canonical([message for message in messages if message["role"] != "system"]))


def _note_tool_outcomes(step: Step, asked: Span, runs: list[ToolRun]) -> None:
    """Gives each tool call of a reply the outcome of its span. Later replies have taken theirs from `runs`."""
    for index, call in enumerate(step.tool_calls):
        named = [run for run in runs if run.name == call["name"] and run.span.start >= asked.start]
        unnamed = [run for run in named if not (run.call_id and call.get("id"))]
        is_only_call = sum(other["name"] == call["name"] for other in step.tool_calls) == 1
        fitting = (
            [run for run in named if run.call_id and run.call_id == call.get("id")]
            or [run for run in unnamed if run.has_arguments(call["arguments"])]
            or (unnamed if is_only_call else [])
        )
        if fitting:
            runs.remove(fitting[0])
            if fitting[0].outcome:
                step.tool_outcomes[index] = fitting[0].outcome
