"""Clients and mocks of the user's own, which behave under a tape as they do without one."""

import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from agents import Agent, ModelResponse, OpenAIResponsesModel, Runner, Usage, generation_span
from openai.types.responses import ResponseOutputMessage, ResponseOutputText

from agenttape import use_cassette
from tests.openai_agents.support import ItemsModel, watch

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
