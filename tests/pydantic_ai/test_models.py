"""A model class runs in replay, so it has to hand its calls on."""

import contextlib

import pytest
from pydantic_ai import Agent, ModelResponse, TextPart
from pydantic_ai.models import Model, test
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel

from agenttape import TapeWarning, use_cassette


class LocalModel(Model):
    model_name = system = "local"

    async def request(self, *args):
        return ModelResponse([TextPart("Monday.")])

    @contextlib.asynccontextmanager
    async def request_stream(self, *args):
        async with test.TestModel().request_stream(*args) as stream:
            yield stream


async def test_a_model_that_makes_no_taped_call_gets_a_warning(path):
    agent = Agent(LocalModel())
    with use_cassette(path, mode="record"):
        with pytest.warns(TapeWarning, match="LocalModel.request .* runs in replay"):
            assert (await agent.run("When?")).output == "Monday."
        with pytest.warns(TapeWarning, match="LocalModel.request_stream .* runs in replay"):
            async with agent.run_stream("When?") as result:
                await result.get_output()


@pytest.mark.filterwarnings("error::agenttape.TapeWarning")
async def test_a_fake_model_gets_none(path):
    model = FallbackModel(WrapperModel(test.TestModel(custom_output_text="Monday.")))
    with use_cassette(path, mode="record"):
        assert (await Agent(model).run("When?")).output == "Monday."
