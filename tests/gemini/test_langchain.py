"""A fault under LangChain's Google and Ollama models raises what they raise when the provider really fails."""

import asyncio

import pytest

import agenttape
from agenttape import Fault, use_script
from tests.gemini.kit import KEY, MODEL, NO_CERTIFICATES
from tests.support.server import Delayed, Dropped, Status
from tests.support.traffic import Exchange, TrafficServer

FAILURES = {
    "rate_limit": Status(429),
    "server_error": Status(500),
    "timeout": Delayed("Late.", 60),
    "disconnect": Dropped(),
}


def failure(call):
    with pytest.raises(Exception) as raised:
        call()
    error = raised.value
    assert not isinstance(error, agenttape.TapeError)
    return error


def injected(fault, call, kind="llm"):
    with use_script(["Fine."], match=agenttape.Match(unplayed="allow"), faults=[Fault(kind, fault)]):
        return failure(call)


@pytest.mark.parametrize("fault", FAILURES)
def test_google(provider, fault):
    google = pytest.importorskip("langchain_google_genai")
    provider.respond(lambda request: FAILURES[fault])
    shared = {"api_key": KEY, "base_url": provider.root, "client_args": NO_CERTIFICATES["client_args"]}
    timeout = 0.05 if fault == "timeout" else 60
    model = google.ChatGoogleGenerativeAI(model=MODEL, max_retries=1, timeout=timeout, **shared)
    real, error = failure(lambda: model.invoke("Hi")), injected(fault, lambda: model.invoke("Hi"))
    assert (type(error), getattr(error, "code", None)) == (type(real), getattr(real, "code", None))
    if fault == "rate_limit":
        assert type(error.__cause__) is type(real.__cause__)
        assert error.__cause__.status == "RESOURCE_EXHAUSTED"
    if fault == "disconnect":
        aiohttp = pytest.importorskip("aiohttp")
        assert isinstance(injected(fault, lambda: asyncio.run(model.ainvoke("Hi"))), aiohttp.ClientError)
    embeddings = google.GoogleGenerativeAIEmbeddings(model="embedding-test", **shared)
    real = failure(lambda: embeddings.embed_query("Hi"))
    assert type(injected(fault, lambda: embeddings.embed_query("Hi"), "embedding")) is type(real)


def test_ollama():
    ollama = pytest.importorskip("langchain_ollama")
    httpx = pytest.importorskip("httpx")
    with TrafficServer() as server:
        model = ollama.ChatOllama(model="llama-test", base_url=server.root)
        for fault, status in (("rate_limit", 429), ("server_error", 500)):
            server.queue(Exchange("ollama", {}, '{"error": "No."}', status))
            real, error = failure(lambda: model.invoke("Hi")), injected(fault, lambda: model.invoke("Hi"))
            assert (type(error), error.status_code) == (type(real), real.status_code)
    assert type(injected("timeout", lambda: model.invoke("Hi"))) is httpx.ReadTimeout
    assert type(injected("disconnect", lambda: model.invoke("Hi"))) is httpx.RemoteProtocolError
