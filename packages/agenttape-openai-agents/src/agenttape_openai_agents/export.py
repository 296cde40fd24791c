"""The SDK's trace exporter: it gets nothing from a replay, and its own traffic is never recorded."""

from __future__ import annotations

import os
from typing import Any

from agents import Span, Trace
from agents.tracing.processors import BackendSpanExporter, BatchTraceProcessor

from agenttape.adapter import Hook, Needs, Patches, is_placeholder_key, untaped
from agenttape_openai_agents.processor import active_tape

_PROCESSORS = "agents.tracing.processors"


def _enqueue(original: Any) -> Any:
    def enqueue(processor: BatchTraceProcessor, item: Trace | Span[Any]) -> None:
        if not isinstance(processor._exporter, BackendSpanExporter):
            original(processor, item)
        elif not ((tape := active_tape()) and tape.options.offline):
            with untaped():  # This starts the exporter's thread, which outlives any tape.
                original(processor, item)

    return enqueue


def _export(original: Any) -> Any:
    def export(exporter: BackendSpanExporter, *args: Any, **kwargs: Any) -> None:
        with untaped():
            original(exporter, *args, **kwargs)

    return export


def _hide_placeholder_key(patches: Patches) -> None:
    """Traces that would have been dropped for want of a key still are, and the exporter keeps no placeholder."""
    original = patches.require(BackendSpanExporter, "api_key")

    def api_key(exporter: BackendSpanExporter) -> Any:
        if not exporter._api_key and is_placeholder_key(os.environ.get("OPENAI_API_KEY")):
            return None
        return original.fget(exporter)

    patches.set(BackendSpanExporter, "api_key", original.getter(api_key))


SEAMS = [
    Hook(f"{_PROCESSORS}:BatchTraceProcessor.on_trace_start", _enqueue),
    Hook(f"{_PROCESSORS}:BatchTraceProcessor.on_span_end", _enqueue),
    Hook(f"{_PROCESSORS}:BackendSpanExporter._export_with_deadline", _export),
    Needs(f"{_PROCESSORS}:BatchTraceProcessor._exporter"),
    Needs(f"{_PROCESSORS}:BackendSpanExporter._api_key"),
    _hide_placeholder_key,
]
