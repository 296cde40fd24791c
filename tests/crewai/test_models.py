"""A model of the program's own runs in replay, so it has to hand its calls on."""

import pytest
from crewai import BaseLLM

from agenttape import TapeWarning, use_cassette
from tests.crewai.support import agent, crew


class LocalModel(BaseLLM):
    def call(self, messages, *args, **kwargs):
        return "Final Answer: Monday."


def test_a_model_that_makes_no_taped_call_gets_a_warning(path):
    with (
        use_cassette(path, mode="record"),
        pytest.warns(TapeWarning, match="LocalModel.call .* runs in replay"),
    ):
        assert crew(agent(llm=LocalModel(model="local"))).kickoff().raw == "Monday."
