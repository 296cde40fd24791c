"""Spans that a tool's body opens. They are opened again, beneath the tool's own span, when it is served."""

from __future__ import annotations

import inspect
import weakref
from dataclasses import dataclass, field
from typing import Any

from agents import Span, SpanError, tracing
from agents.tracing import span_data

from agenttape.adapter import BadValue, Call, Effect, Hook, Json

_CLASSES = {
    name: cls
    for name, cls in vars(span_data).items()
    if isinstance(cls, type) and issubclass(cls, span_data.SpanData) and not inspect.isabstract(cls)
}
# These repeat a nested run's model calls, which are events already.
_PAYLOADS = {
    "GenerationSpanData": ("input", "output", "tools", "model_config"),
    "ResponseSpanData": ("input", "response"),
}


@dataclass
class _Opened:
    """A span that was started inside a tool's body."""

    mark: int
    parent: _Opened | None
    children: list[Json] = field(default_factory=list)


_opened: weakref.WeakKeyDictionary[Span[Any], _Opened] = weakref.WeakKeyDictionary()


def _fields_of(cls: type) -> list[str]:
    return list(inspect.signature(cls).parameters)


def _dump(span: Span[Any], children: list[Json]) -> Json:
    data = span.span_data
    if type(data) not in _CLASSES.values():
        data = span_data.CustomSpanData(data.type, data.export())
    name = type(data).__name__
    kept = [each for each in _fields_of(type(data)) if each not in _PAYLOADS.get(name, ())]
    stored = {
        "type": name,
        "fields": {each: value for each in kept if (value := getattr(data, each, None)) is not None},
        "error": span.error,
        "children": children,
    }
    return {key: value for key, value in stored.items() if value}


def _open_again(call: Call, stored: Json) -> None:
    if (cls := _CLASSES.get(stored["type"])) is None:
        raise BadValue(f"there is no span of the type {stored['type']!r}")
    fields = dict.fromkeys(_fields_of(cls)) | stored.get("fields", {})
    with tracing.get_trace_provider().create_span(cls(**fields)) as span:
        for child in stored.get("children", ()):
            _open_again(call, child)
        if "error" in stored:
            span.set_error(stored["error"])


def _fail_again(call: Call, error: SpanError) -> None:
    if span := tracing.get_current_span():
        span.set_error(error)


_SPAN = Effect("openai_agents.span", _open_again)
_SPAN_ERROR = Effect("openai_agents.span_error", _fail_again)


def _start(original: Any) -> Any:
    def start(span: Span[Any], *args: Any, **kwargs: Any) -> None:
        if Effect.in_body():
            current = tracing.get_current_span()
            _opened[span] = _Opened(Effect.mark(), _opened.get(current) if current else None)
        original(span, *args, **kwargs)

    return start


def _finish(original: Any) -> Any:
    def finish(span: Span[Any], *args: Any, **kwargs: Any) -> None:
        # Before the processors, which may change the span and will see it again in replay.
        if opened := _opened.pop(span, None):
            stored, parent = _dump(span, opened.children), opened.parent
            if parent:
                parent.children.append(stored)
            # A body that began before the parent gets this span as a part of that one.
            _SPAN.record(stored, since=parent.mark if parent else 0)
        original(span, *args, **kwargs)

    return finish


def _set_error(original: Any) -> Any:
    def set_error(span: Span[Any], error: SpanError) -> None:
        original(span, error)
        if span is tracing.get_current_span():
            opened = _opened.get(span)
            _SPAN_ERROR.record(error, since=opened.mark if opened else 0)

    return set_error


SEAMS = [
    Hook("agents.tracing.spans:SpanImpl.start", _start),
    Hook("agents.tracing.spans:SpanImpl.finish", _finish),
    Hook("agents.tracing.spans:SpanImpl.set_error", _set_error),
]
