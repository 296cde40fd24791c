"""The SDK's trace exporter: it gets nothing from a replay, and its own traffic is never recorded."""

from __future__ import annotations

import os
from typing import Any

from agents.tracing.processors import BackendSpanExporter, BatchTraceProcessor

from agenttape.adapter import Patches, untaped
from agenttape_openai_agents.processor import active_tape


def install(patches: Patches) -> None:
    for name in ("on_trace_start", "on_span_end"):
        patches.wrap(BatchTraceProcessor, name, _enqueue)
    patches.wrap(BackendSpanExporter, "_export_with_deadline", _export)


def _enqueue(original: Any) -> Any:
    def enqueue(processor: BatchTraceProcessor, item: Any) -> None:
        if not isinstance(processor._exporter, BackendSpanExporter):
            original(processor, item)
        elif not ((tape := active_tape()) and tape.options.offline):
            with untaped():  # This starts the exporter's thread, which outlives any tape.
                original(processor, item)

    return enqueue


def _export(original: Any) -> Any:
    def export(exporter: BackendSpanExporter, *args: Any, **kwargs: Any) -> None:
        # Traces queued before the tape would have been dropped for want of a key. They still are.
        if exporter._api_key or not os.environ.get("OPENAI_API_KEY", "").startswith("agenttape-placeholder"):
            with untaped():
                original(exporter, *args, **kwargs)

    return export
