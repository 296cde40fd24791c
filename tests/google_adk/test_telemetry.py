"""ADK sends nothing by itself. The spans that a program exports reach no cassette, and a replay sends none."""

import asyncio

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from agenttape import use_cassette
from tests.google_adk.support import LOOKUP, agent, ask, lookup_order
from tests.support.server import FakeProvider


def test_spans_are_exported_only_while_recording(provider, path, monkeypatch):
    monkeypatch.delenv("OTEL_SDK_DISABLED", raising=False)
    provider.replies(LOOKUP, "Shipped.")
    tracing, hits = TracerProvider(), []
    with FakeProvider() as collector:
        tracing.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(f"{collector.url}/traces")))
        trace.set_tracer_provider(tracing)
        try:
            for mode in ("record", "replay"):
                with use_cassette(path, mode=mode, gaps="error") as tape:
                    asyncio.run(ask(agent(lookup_order)))
                assert [event.kind for event in tape.events] == ["llm", "tool", "llm"]
                hits.append(collector.hits)
        finally:
            tracing.shutdown()
    assert hits[0] == hits[1] > 0
