"""Clients and mocks of the user's own, which behave under a tape as they do without one."""

import asyncio
import contextlib
import traceback
from types import SimpleNamespace
from unittest.mock import AsyncMock, MagicMock

import mcp.types
import pytest
from agents import Agent, ModelResponse, ModelSettings, OpenAIResponsesModel, Runner, Usage, generation_span
from agents.mcp import MCPServerStdio
from openai.types.responses import ResponseOutputMessage, ResponseOutputText

from agenttape import TapeWarning, load, use_cassette
from tests.openai_agents.support import ItemsModel, client, model, twice, watch

TEXT = ResponseOutputText(type="output_text", text="Done.", annotations=[])
DONE = [
    ResponseOutputMessage(id="msg_1", type="message", role="assistant", status="completed", content=[TEXT])
]


def test_a_mock_on_a_model_keeps_its_attributes(path):
    chat = ItemsModel()
    chat.get_response = AsyncMock()
    with use_cassette(path, mode="record"):
        chat.get_response.return_value = ModelResponse(DONE, Usage(requests=1), None)
        live = watch(Agent(name="A", model=chat), "Go.")
        chat.get_response.assert_awaited_once()
    with use_cassette(path):
        assert watch(Agent(name="A", model=chat), "Go.").output == live.output == "Done."
        chat.get_response.assert_awaited_once()


class Reply:
    """Has the attributes of a response, and is none."""

    id, usage, output = "resp_1", None, DONE


def test_a_reply_that_only_looks_like_the_clients_is_recorded(path):
    create = AsyncMock(return_value=Reply())
    chat = OpenAIResponsesModel("own", SimpleNamespace(responses=SimpleNamespace(create=create)))
    outputs = []
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode):
            outputs.append(watch(Agent(name="A", model=chat), "Go.").output)
    assert outputs == ["Done.", "Done."]
    assert create.await_count == 1


def test_a_fetched_stream_has_its_request_id(path, provider):
    async def fetch():
        chat = model("responses", provider)
        stream = await chat._fetch_response(None, "Go.", ModelSettings(), [], None, [], stream=True)
        events = [event async for event in stream]
        return stream.request_id, events[-1].response._request_id

    of_stream, of_reply = twice(path, lambda: asyncio.run(fetch()), provider)
    assert of_stream == of_reply and of_stream.startswith("req_")


class Wordless(Exception):
    def __str__(self):
        raise RuntimeError("No words.")


class FailsWordlessly(ItemsModel):
    async def get_response(self, *args, **kwargs):
        with generation_span() as span:
            span.set_error({"message": "Error", "data": None})
            raise Wordless


def test_an_error_that_cannot_be_printed_is_recorded(path):
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode), pytest.raises(Wordless):
            asyncio.run(Runner.run(Agent(name="A", model=FailsWordlessly()), "Go."))


@pytest.mark.parametrize("api", ["responses", "chat"])
def test_a_model_gives_the_program_its_real_client(provider, path, api):
    chat = model(api, provider)
    with use_cassette(path, mode="record"):
        assert chat._get_client() is chat._client


def test_a_stream_is_opened_as_the_sdk_opens_it_and_closed_once(provider, path):
    real, closed = client(provider.url), []

    @contextlib.asynccontextmanager
    async def create(**arguments):
        async with real.responses.with_streaming_response.create(**arguments) as raw:
            yield raw
        closed.append(True)
        raise RuntimeError("The connection would not close.")

    own = SimpleNamespace(responses=SimpleNamespace(with_streaming_response=SimpleNamespace(create=create)))
    agent = Agent(name="A", model=OpenAIResponsesModel("gpt-4o-mini", own))
    provider.replies("Hello there.")
    assert twice(path, lambda: watch(agent, "Go.", "run_streamed"), provider).output == "Hello there."
    assert closed == [True]


def test_an_mcp_listing_keeps_its_classes_and_fills_the_cache(path):
    class OwnTool(mcp.types.Tool):
        pass

    listing = mcp.types.ListToolsResult(tools=[OwnTool(name="look", inputSchema={})])
    session = MagicMock(list_tools=AsyncMock(return_value=listing))

    def run():
        server = MCPServerStdio({"command": "never-started"}, cache_tools_list=True)
        server.session = session
        return asyncio.run(server.list_tools()), server.cached_tools

    with use_cassette(path, mode="record"):
        assert run() == (listing.tools, listing.tools)
    with use_cassette(path), pytest.warns(TapeWarning, match="connected before"):
        assert run() == (listing.tools, listing.tools)
    assert session.list_tools.await_count == 1


def test_a_stream_that_the_model_rejects_is_not_read(provider, path):
    chat, replies = model("chat", provider), []

    async def note(reply):
        replies.append(reply)

    chat._client._client.event_hooks["response"].append(note)
    agent = Agent(name="A", model=chat, model_settings=ModelSettings(extra_args={"stream": True}))
    provider.replies("Hello there.")
    assert twice(path, lambda: watch(agent, "Go."), provider).error[0] is AttributeError
    assert [(reply.is_closed, reply.is_stream_consumed) for reply in replies] == [(True, False)]
    assert load(path).events[0].abandoned == "closed"


async def test_a_timeout_has_no_frame_that_would_stop_the_sdk_from_hiding_a_handshake(path):
    async def in_a_block():
        async with asyncio.timeout(0):
            await asyncio.Event().wait()

    async def frames(wait):
        with pytest.raises(TimeoutError) as caught:
            await wait()
        return [frame.f_code for frame, _ in traceback.walk_tb(caught.tb)]

    for wait in (in_a_block, lambda: asyncio.wait_for(asyncio.Event().wait(), 0)):
        bare = await frames(wait)
        with use_cassette(path, mode="record"):
            assert await frames(wait) == bare
        assert not any("agenttape/runtime" in code.co_filename for code in bare)
