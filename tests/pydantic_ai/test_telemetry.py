"""The version check and exported traces are no part of a run."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai import Agent, InstrumentationSettings, _version_check
from pydantic_ai.capabilities import Instrumentation

from agenttape import Recorder, use_cassette
from tests.pydantic_ai.support import bodies, model, twice
from tests.support.server import Calls


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.paths.append(self.path)
        self.send_response(200)
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *args):
        pass


@pytest.fixture
def collector():
    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as server:
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_version_check_that_is_due_is_left_out_of_a_tape(path, tmp_path, collector, monkeypatch):
    monkeypatch.setattr(_version_check, "VERSION_CHECK_URL", f"{collector.url}/versions.json")
    monkeypatch.setattr(_version_check, "user_cache_dir", lambda: tmp_path)
    monkeypatch.setattr(_version_check, "version_check_enabled", lambda: True)
    due = {"checked_at": None, "latest": {}}
    with use_cassette(path, mode="record") as tape:
        assert _version_check.start_version_check(due) is None
    with Recorder(tmp_path / "runs", keep="all").run():
        _version_check.start_version_check(due).join()
    assert (tape.events, collector.paths) == ([], ["/versions.json"])
    assert not any("versions.json" in file.read_text() for file in tmp_path.glob("runs/*.yaml"))


async def test_spans_are_made_again_and_exported_only_while_recording(path, provider, collector, monkeypatch):
    def refund(order_id: int) -> str:
        bodies.append(order_id)
        return "Refunded."

    monkeypatch.delenv("OTEL_SDK_DISABLED", raising=False)
    tracing, memory = TracerProvider(), InMemorySpanExporter()
    tracing.add_span_processor(
        BatchSpanProcessor(OTLPSpanExporter(f"{collector.url}/v1/traces"), schedule_delay_millis=1e6)
    )
    tracing.add_span_processor(SimpleSpanProcessor(memory))
    instrumentation = Instrumentation(InstrumentationSettings(tracer_provider=tracing))
    agent = Agent(model(), tools=[refund], capabilities=[instrumentation])

    async def run():
        memory.clear()
        await agent.run("Refund order 17.")
        tracing.force_flush()
        return [span.name for span in memory.get_finished_spans()]

    provider.replies(Calls(("refund", {"order_id": 17})), "Done.")
    names, tape = await twice(path, provider, run)
    tracing.shutdown()
    assert (len(names), len(tape.events), collector.paths) == (4, 3, ["/v1/traces"])
