"""A change that is made in place to an earlier message of a conversation is seen."""

import pytest
from llama_index.core.base.llms.types import ImageBlock, TextBlock, ToolCallBlock
from llama_index.core.llms import ChatMessage
from llama_index.core.tools import FunctionTool

import agenttape
from tests.llamaindex.support import chat_model

PNG = b"\x89PNG\r\n\x1a\n"
IN_PLACE = {
    "content": lambda said: setattr(said[3], "content", "Lost."),
    "text": lambda said: setattr(said[1].blocks[0], "text", "Bye"),
    "block": lambda said: said[1].blocks.append(TextBlock(text="Bye")),
    "role": lambda said: setattr(said[1], "role", said[0].role),
    "argument": lambda said: said[2].blocks[0].tool_kwargs["ids"].append(2),
    "true for 1": lambda said: said[2].blocks[0].tool_kwargs.update(ids=[True]),
    "tool": lambda said: setattr(said[2].blocks[0], "tool_name", "refund"),
    "call id": lambda said: said[3].additional_kwargs.update(tool_call_id="2"),
    "reply": lambda said: setattr(said[5].blocks[0], "text", "Something else."),
    "removed": lambda said: said.pop(1),
    "first": lambda said: setattr(said[0], "content", "Be kind."),
}


def converse(between, question=None):
    llm = chat_model()
    call = ToolCallBlock(tool_call_id="1", tool_name="find", tool_kwargs={"ids": [1]})
    said = [
        ChatMessage("Be brief.", role="system"),
        ChatMessage("Hi"),
        ChatMessage(role="assistant", blocks=[call]),
        ChatMessage("Shipped.", role="tool", additional_kwargs={"tool_call_id": "1"}),
        question or ChatMessage("When?"),
    ]
    for _ in range(3):
        said += [llm.chat(said).message, ChatMessage("And?")]
    between(said)
    return llm.chat(said).message.content


@pytest.mark.parametrize("change", IN_PLACE)
def test_a_change_made_in_place_is_a_mismatch(path, provider, change):
    with agenttape.use_cassette(path, mode="record"):
        live = converse(lambda said: None)
    with agenttape.use_cassette(path):
        assert converse(lambda said: None) == live
    with pytest.raises(agenttape.MismatchError, match="call 4"), agenttape.use_cassette(path):
        converse(IN_PLACE[change])
    assert provider.hits == 4


def test_an_image_file_that_changes_between_calls_is_a_mismatch(path, provider, tmp_path):
    image = tmp_path / "lamp.png"
    image.write_bytes(PNG)
    question = ChatMessage(blocks=[ImageBlock(path=image)])
    with agenttape.use_cassette(path, mode="record"):
        converse(lambda said: None, question)
    with pytest.raises(agenttape.MismatchError, match="call 4"), agenttape.use_cassette(path):
        converse(lambda said: image.write_bytes(PNG + b"broken"), question)


@pytest.mark.parametrize(
    "ask",
    [
        lambda query: chat_model().complete("Hi", extra_query=query),
        lambda query: chat_model(additional_kwargs={"extra_query": query}).complete("Hi"),
    ],
)
def test_an_extra_query_is_compared(path, provider, ask):
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode):
            ask({"route": "eu", "api-version": mode})
    with pytest.raises(agenttape.MismatchError, match="route"), agenttape.use_cassette(path):
        ask({"route": "us"})


def test_a_typed_tool_call_that_the_provider_would_refuse_is_a_mismatch(path, provider):
    def ask(arguments):
        call = {"id": "1", "type": "function", "function": {"name": "find", "arguments": arguments}}
        reply = ChatMessage(role="assistant", additional_kwargs={"tool_calls": [call]})
        chat_model().chat(
            [reply, ChatMessage("Found.", role="tool", additional_kwargs={"tool_call_id": "1"})]
        )

    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode):
            ask('{"id": 1}')
    with pytest.raises(agenttape.MismatchError, match="not a string"), agenttape.use_cassette(path):
        ask({"id": 1})


def test_a_tools_callback_is_a_gap_until_it_is_taped_or_declared_safe(path):
    ran = []

    def note(result):
        ran.append(result)

    def run(callback, mode, **options):
        with agenttape.use_cassette(path, mode=mode, **options) as tape:
            FunctionTool.from_defaults(lambda: "Found.", name="find", callback=callback).call()
        return [gap.subject for gap in tape.gaps]

    assert run(note, "record") == ["tool:find.callback"]
    with pytest.raises(agenttape.GapError):
        run(note, "replay", gaps="error")
    assert run(note, "replay", rerun="tool:find.callback") == []
    assert run(agenttape.tool(note), "record") == run(agenttape.tool(note), "replay") == []
    assert len(ran) == 3
