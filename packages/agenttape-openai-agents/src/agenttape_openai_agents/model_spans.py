"""The span that a custom model opens around its call. In replay the model does not run, so it is opened here.

Its payload would repeat the call. So only the names of its fields are stored, and the call gives their values.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from agents import ModelTracing, Span, TResponseInputItem, Usage, tracing
from agents.usage import model_usage_to_span_usage
from agents.util._error_tracing import model_span_errors
from openai.types.responses import Response

from agenttape.adapter import Hook, Json, Needs

_FIELDS = ("model", "input", "output", "response", "usage")
GENERATION_SPAN: Json = {"type": "generation", "fields": ["model", "input", "output", "usage"]}

_watcher: ContextVar[ModelSpan | None] = ContextVar("agenttape_model_span", default=None)


class ModelSpan(ExitStack):
    """Notes a live call's span. A served call's stays open until the `with` block ends."""

    def __init__(self, model: str, setting: ModelTracing | None, items: list[TResponseInputItem]) -> None:
        super().__init__()
        self.live: Span[Any] | None = None
        self._model, self._setting, self._items = model, setting or ModelTracing.DISABLED, items
        self._data: Any = None
        self._fields: list[str] = []

    @contextmanager
    def watching(self) -> Iterator[None]:
        token = _watcher.set(self)
        try:
            yield
        finally:
            _watcher.reset(token)

    def dump(self) -> Json | None:
        if self.live is None:
            return None
        data, error = self.live.span_data, self.live.error
        fields = [name for name in _FIELDS if getattr(data, name, None) is not None]
        return {"type": data.type, "fields": fields, **({"error": error["message"]} if error else {})}

    def open(self, stored: Json | None) -> None:
        if self._data is not None or not stored or self._setting.is_disabled():
            return
        span: Any = tracing.response_span() if stored.get("type") == "response" else tracing.generation_span()
        self._data, self._fields = self.enter_context(span).span_data, stored.get("fields", [])
        if "error" in stored:
            sensitive = self._setting.include_data()
            self.enter_context(
                model_span_errors(span, message=stored["error"], trace_include_sensitive_data=sensitive)
            )
        self._set(model=self._model, input=self._items)

    def fill(self, reply: Callable[[], Response], usage: Usage) -> None:
        if self._fields:
            response = reply()
            output = [item.model_dump(warnings=False) for item in response.output]
            self._set(usage=model_usage_to_span_usage(usage), response=response, output=output)

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            if name in self._fields and (name in ("model", "usage") or self._setting.include_data()):
                setattr(self._data, name, value)


def _noting_spans(original: Any) -> Any:
    def init(span: Span[Any], *args: Any, **kwargs: Any) -> None:
        original(span, *args, **kwargs)
        if (watcher := _watcher.get()) is not None and span.span_data.type in ("generation", "response"):
            watcher.live = watcher.live or span

    return init


SEAMS = [
    Hook("agents.tracing.spans:SpanImpl.__init__", _noting_spans),
    Hook("agents.tracing.spans:NoOpSpan.__init__", _noting_spans),
    Needs("agents.tracing.spans:SpanImpl.__init__.span_data"),
    Needs("agents.tracing.spans:NoOpSpan.__init__.span_data"),
    Needs("agents.util._error_tracing:model_span_errors"),
]
