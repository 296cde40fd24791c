"""LangChain's own unit tests for chat models."""

import pytest

from agenttape_langchain import ScriptedChatModel

unit_tests = pytest.importorskip("langchain_tests.unit_tests")


@pytest.fixture
def benchmark():
    """The suite's timing plugin is switched off, so its one timed test just runs."""
    return lambda function: function()


@pytest.fixture
def snapshot():
    """Used only for a model that LangChain can serialise, which one with functions in its script is not."""


class TestScriptedChatModel(unit_tests.ChatModelUnitTests):
    @property
    def chat_model_class(self):
        return ScriptedChatModel

    @property
    def chat_model_params(self):
        return {"replies": ["Hello."]}
