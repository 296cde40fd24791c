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
from agents.util._error_tracing import REDACTED_TRACE_ERROR_MESSAGE, model_span_errors
from openai.types.responses import Response

from agenttape.adapter import Hook, Json, Needs, unkeepable

_FIELDS = ("model", "input", "output", "response", "usage", "_response_id")
_NOT_SENSITIVE = ("model", "usage", "_response_id")
GENERATION_SPAN: Json = {"type": "generation", "fields": ["model", "input", "output", "usage"]}

_watcher: ContextVar[ModelSpan | None] = ContextVar("agenttape_model_span", default=None)


class ModelSpan(ExitStack):
    """Notes a live call's span. A served call's stays open until the `with` block ends."""

    def __init__(self, model: str, setting: ModelTracing | None, items: list[TResponseInputItem]) -> None:
        super().__init__()
        self.live: Span[Any] | None = None
        self.disabled = False
        """Whether the model made its live span with `disabled=True`."""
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

    def dump(self, raised: BaseException | None = None) -> Json | None:
        """What is stored of the live span. `raised` is the call's error, if it had one."""
        if self.live is None:
            return None
        data, error = self.live.span_data, self.live.error
        fields = [name for name in _FIELDS if getattr(data, name, None) is not None]
        stored: Json = {"type": data.type, "fields": fields}
        if self.disabled and not self._setting.is_disabled():
            stored["disabled"] = True
        usual = self._usual_data(raised) if raised else None
        if error and usual and error.get("data") == usual:
            stored["error"] = error["message"]
        elif error:
            kept = not unkeepable(error)
            stored["own_error"] = error if kept else {"message": error["message"], "data": None}
        return stored

    def _usual_data(self, raised: BaseException) -> Json | None:
        """What the SDK's helper puts in a failed call's span. It follows the error, should that be edited."""
        try:
            return {"error": str(raised) if self._setting.include_data() else REDACTED_TRACE_ERROR_MESSAGE}
        except Exception:  # The error's own `__str__` has failed.
            return None

    def open(self, stored: Json | None) -> None:
        if self._data is not None or not stored or self._setting.is_disabled():
            return
        make: Any = tracing.response_span if stored.get("type") == "response" else tracing.generation_span
        span = make(disabled=stored.get("disabled", False))
        self._data, self._fields = self.enter_context(span).span_data, stored.get("fields", [])
        if "own_error" in stored:
            span.set_error(stored["own_error"])
        elif "error" in stored:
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
            self._set(_response_id=response.id)

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            if name in self._fields and (name in _NOT_SENSITIVE or self._setting.include_data()):
                setattr(self._data, name, value)


def _noting_spans(original: Any) -> Any:
    def create_span(*args: Any, **kwargs: Any) -> Any:
        span = original(*args, **kwargs)
        if (watcher := _watcher.get()) is not None and span.span_data.type in ("generation", "response"):
            disabled = bool(kwargs.get("disabled"))
            # A span that is switched off gives way to one that is not.
            if watcher.live is None or (watcher.disabled and not disabled):
                watcher.live, watcher.disabled = span, disabled
        return span

    return create_span


SEAMS = [
    Hook("agents.tracing.provider:TraceProvider.create_span", _noting_spans, subclasses=True),
    Needs("agents.tracing.span_data:ResponseSpanData._response_id"),
    Needs("agents.util._error_tracing:model_span_errors"),
    Needs("agents.util._error_tracing:REDACTED_TRACE_ERROR_MESSAGE"),
]
