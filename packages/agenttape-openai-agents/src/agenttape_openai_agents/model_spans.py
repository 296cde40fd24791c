"""The span that a custom model opens around its call. In replay the model does not run, so it is opened here."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from agents import GenerationSpanData, ModelTracing, ResponseSpanData, Usage, tracing
from agents.usage import model_usage_to_span_usage
from agents.util._error_tracing import model_span_errors
from openai.types.responses import Response

from agenttape.adapter import Patches

_watcher: ContextVar[ModelSpan | None] = ContextVar("agenttape_model_span", default=None)


def install(patches: Patches) -> None:
    def noted(original: Any) -> Any:
        def init(data: Any, *args: Any, **kwargs: Any) -> None:
            original(data, *args, **kwargs)
            if (watcher := _watcher.get()) is not None:
                watcher.kind = watcher.kind or data.type

        return init

    for kind in (GenerationSpanData, ResponseSpanData):
        patches.wrap(kind, "__init__", noted)


class ModelSpan(ExitStack):
    """Notes the kind of a live call's span. A served call's stays open until the `with` block ends."""

    def __init__(self, model: str, setting: ModelTracing | None, items: Any) -> None:
        super().__init__()
        self.kind: str | None = None
        self._model, self._setting, self._items = model, setting or ModelTracing.DISABLED, items
        self._data: Any = None

    @contextmanager
    def watching(self) -> Iterator[None]:
        token = _watcher.set(self)
        try:
            yield
        finally:
            _watcher.reset(token)

    def open(self, kind: str | None) -> None:
        if self._data is not None or not kind:
            return
        off, sensitive = self._setting.is_disabled(), self._setting.include_data()
        span: Any = (
            tracing.response_span(disabled=off)
            if kind == "response"
            else tracing.generation_span(model=self._model, disabled=off)
        )
        self._data = self.enter_context(span).span_data
        self.enter_context(
            model_span_errors(span, message="Error getting response", trace_include_sensitive_data=sensitive)
        )
        if sensitive:
            self._data.input = self._items

    def fill(self, response: Response, usage: Usage) -> None:
        if self._data is None:
            return
        self._data.usage = model_usage_to_span_usage(usage)
        if self._setting.include_data():
            if isinstance(self._data, ResponseSpanData):
                self._data.response = response
            else:
                self._data.output = [item.model_dump() for item in response.output]
