"""A tool that is defined for another API, or with another strictness, is another request."""

import pytest
from llama_index.core.llms import ChatMessage

import agenttape
from tests.llamaindex.support import responses_model

FUNCTION = {"name": "add", "parameters": {"type": "object", "properties": {}}}


@pytest.mark.parametrize(
    "other", [{"type": "function", **FUNCTION}, {"type": "function", "function": FUNCTION}]
)
def test_a_tool_in_another_form_is_a_mismatch(other, provider, path):
    def ask(tool):
        responses_model().chat([ChatMessage(content="Hi")], tools=[tool])

    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode):
            ask({"type": "function", **FUNCTION, "strict": False})
    with pytest.raises(agenttape.MismatchError, match="shape"), agenttape.use_cassette(path):
        ask(other)
