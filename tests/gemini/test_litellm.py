"""Gemini through LiteLLM, which builds its own requests and makes up its own call ids."""

import asyncio
import json
import os
from unittest import mock

import pytest

import agenttape
from agenttape import Fault, use_cassette, use_script
from tests.support.server import Calls, Status

TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "add",
            "parameters": {"type": "object", "properties": {"a": {"type": "integer"}}},
        },
    }
]


@pytest.fixture
def complete(provider, monkeypatch):
    """Returns a function that makes one call, and gives its message. Without the variable, LiteLLM downloads prices."""
    with mock.patch.dict(os.environ, LITELLM_LOCAL_MODEL_COST_MAP="True"):
        litellm = pytest.importorskip("litellm")
        monkeypatch.setattr(litellm, "telemetry", False, raising=False)

        async def awaited(options):
            try:
                reply = await litellm.acompletion(**options)
                return [chunk async for chunk in reply] if options["stream"] else reply
            finally:
                await litellm.close_litellm_async_clients()
                litellm.in_memory_llm_clients_cache.flush_cache()

        def complete(messages, stream=False, is_async=False, **changes):
            options = {
                "model": "gemini/gemini-2.5-flash",
                "api_base": f"{provider.root}/v1beta",
                "api_key": "made-up-key-for-litellm",
            }
            options.update(messages=messages, tools=TOOLS, stream=stream, num_retries=0, **changes)
            reply = asyncio.run(awaited(options)) if is_async else litellm.completion(**options)
            return (litellm.stream_chunk_builder(list(reply)) if stream else reply).choices[0].message

        yield complete


@pytest.mark.parametrize(("stream", "is_async"), [(False, False), (True, False), (True, True)])
def test_a_conversation_replays_streamed_or_not(provider, path, complete, stream, is_async):
    ran = []

    @agenttape.tool
    def add(a):
        ran.append(a)
        return a + 1

    def converse(streamed):
        messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Add."}]
        first = complete(messages, streamed, is_async)
        [call] = first.tool_calls
        result = str(add(**json.loads(call.function.arguments)))
        messages += [first, {"role": "tool", "tool_call_id": call.id, "content": result}]
        return complete(messages, streamed, is_async).content

    provider.replies(Calls(("add", {"a": 1})), "It is 2.")
    for mode, streamed in (("record", stream), ("replay", stream), ("replay", not stream)):
        with use_cassette(path, mode=mode, gaps="error") as tape:
            assert converse(streamed) == "It is 2."
        assert [event.kind for event in tape.events] == ["llm", "tool", "llm"]
    assert (ran, provider.hits) == ([1], 2)
    assert "continues: 1" in path.read_text()
    assert "made-up-key" not in path.read_text()
    with use_script([agenttape.ToolCall("add", {"a": 5}), "Six."], tools={"add": 6}, gaps="error"):
        assert converse(stream) == "Six."


@pytest.mark.parametrize(("fault", "status"), [("rate_limit", 429), ("server_error", 500)])
def test_a_fault_is_the_class_of_the_real_failure(provider, complete, fault, status):
    def failure():
        with pytest.raises(Exception) as raised:
            complete([{"role": "user", "content": "Hi"}])
        return type(raised.value), raised.value.status_code

    provider.replies(Status(status))
    real = failure()
    with use_script(["Fine."], match=agenttape.Match(unplayed="allow"), faults=[Fault("llm", fault)]):
        assert failure() == real


@pytest.mark.parametrize("is_async", [False, True])
def test_vertex_signs_in_off_the_tape_and_never_in_replay(provider, path, complete, monkeypatch, is_async):
    auth = pytest.importorskip("google.auth.credentials")
    httpx = pytest.importorskip("httpx")

    class Credentials(auth.Credentials):
        def refresh(self, request):
            httpx.post(f"{provider.root}/token")
            self.token = "made-up-access-token"

    monkeypatch.setattr("google.auth.default", lambda **options: (Credentials(), "shop"))
    provider.respond(lambda request: "Hello.")
    vertex = {
        "model": "vertex_ai/gemini-2.5-flash",
        "api_base": f"{provider.root}/v1/models/gemini-2.5-flash",
        "api_key": None,
    }
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode, gaps="error") as tape:
            # LiteLLM keeps a token for each project.
            project = f"{mode}-{is_async}".lower()
            messages = [{"role": "user", "content": "Hi"}]
            assert complete(messages, is_async=is_async, vertex_project=project, **vertex).content == "Hello."
        assert [event.kind for event in tape.events] == ["llm"]
    assert (provider.paths[0], provider.hits) == ("/token", 2)
    assert "made-up-access-token" not in path.read_text()
