"""Cassettes that were edited or typed."""

import json

import pytest
from langchain_core.outputs import ChatGeneration

import agenttape
from tests.langchain.kit import agent, ask, edit, executor, finish, kinds, looks_up, lookup_order, model
from tests.support.server import Calls

METHODS = ("invoke", "stream")
TWO = Calls(("lookup_order", {"order_id": 1}), ("lookup_order", {}))
NEW = {"id": "new", "name": "refund", "arguments": {"dollars": 40}}


def reply(chat, method):
    got = finish(getattr(chat, method)("a"))
    return got[0] + got[1:] if method == "stream" else got


EDITS = {
    "a shorter text": ("One two three four.", lambda response: response.update(content="No")),
    "a longer text": ("One two.", lambda response: response.update(content="One two three four five.")),
    "no text": ("One two.", lambda response: response.pop("content")),
    "no chunks": ("One two.", lambda response: response.pop("chunks", None)),
    "a text beside calls": (TWO, lambda response: response.update(content="Let me look.")),
    "a call beside a text": ("One two.", lambda response: response.update(tool_calls=[NEW])),
    "a call deleted": (TWO, lambda response: response["tool_calls"].pop(0)),
    "a call added": (TWO, lambda response: response["tool_calls"].append(NEW)),
    "a call replaced": (TWO, lambda response: response["tool_calls"].__setitem__(1, NEW)),
    "a text for the calls": (TWO, lambda response: response.update(content="No.", tool_calls=[])),
    "other usage": ("One.", lambda response: response.update(usage={"input_tokens": 7, "output_tokens": 9})),
    "no native": (TWO, lambda response: response.pop("native")),
}


@kinds
@pytest.mark.parametrize("recorded", METHODS)
def test_edits_win_streamed_or_not(tmp_path, provider, kind, recorded):
    chat, path = model(kind).bind_tools([lookup_order]), tmp_path / "cassette.json"
    for name, (answer, change) in EDITS.items():
        provider.replies(answer)
        with agenttape.use_cassette(path, mode="record"):
            reply(chat, recorded)
        document = json.loads(path.read_text())
        response = document["events"][0]["response"]
        change(response)
        path.write_text(json.dumps(document))
        wanted = [(call["id"], call["name"], call["arguments"]) for call in response.get("tool_calls", ())]
        for method in METHODS:
            with agenttape.use_cassette(path):
                got = reply(chat, method)
            assert ChatGeneration(message=got).text == response.get("content", ""), (name, method)
            assert [(call["id"], call["name"], call["args"]) for call in got.tool_calls] == wanted, (
                name,
                method,
            )
            assert got.usage_metadata["total_tokens"] == sum(response["usage"].values()), (name, method)
            blocks = [block for block in got.content if isinstance(block, dict) and "name" in block]
            assert {block.get("call_id", block.get("id")) for block in blocks} <= {call[0] for call in wanted}


@kinds
@pytest.mark.parametrize("runner", ["executor", "agent"])
def test_edited_arguments_and_results_carry_through_a_run(path, provider, kind, runner):
    def run():
        if runner == "agent":
            return agent(model(kind)).invoke(ask())
        return executor(model(kind)).invoke({"input": "Where is order 17?"})

    provider.respond(looks_up)
    with agenttape.use_cassette(path, mode="record"):
        run()
    assert "continues: 1" in path.read_text()
    edit(path, "order_id: 17", "order_id: 2345")
    edit(path, "status: shipped", "status: lost")
    edit(path, "on Monday", "never")
    with agenttape.use_cassette(path) as tape:
        assert "It shipped never, by road." in str(run())
    assert tape.tool_calls[0].arguments == {"order_id": 2345}
    assert "lost" in tape.llm_calls[1].request["messages"][-1]["content"]


TYPED = """
agenttape: 1
events:
  - {kind: llm, name: any, request: {messages: [{role: user, content: a}]}, response: %s}
"""


@kinds
def test_a_typed_reply_streams_as_a_model_would(path, provider, kind):
    call = "{id: c, name: lookup_order, arguments: {order_id: 17}}"
    path.write_text(TYPED % f"{{reasoning: Think first., content: Let me look., tool_calls: [{call}]}}")
    chat = model(kind).model_copy(update={"require_finish_signal": True})
    with agenttape.use_cassette(path, match=agenttape.Match(portable=True)):
        chunks = list(chat.stream("a"))
    assert [text for chunk in chunks if (text := ChatGeneration(message=chunk).text)] == [
        "Let",
        " me",
        " look.",
    ]
    assert [call["args"] for chunk in chunks for call in chunk.tool_call_chunks] == [
        "",
        '{"order_id',
        '":17',
        "}",
    ]
    whole = chunks[0] + chunks[1:]
    assert whole.tool_calls == [
        {"type": "tool_call", "id": "c", "name": "lookup_order", "args": {"order_id": 17}}
    ]
    assert whole.additional_kwargs["reasoning_content"] == "Think first."


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "native",
    [
        "{message: nonsense}",
        "{style: x, stream: [text]}",
        "{stream: 3}",
        "{message: {like: whole, content: $x}}",
        "[1]",
    ],
)
def test_a_damaged_native_is_an_error_with_its_line(path, provider, native, method):
    path.write_text(TYPED % f"{{content: Hello., native: {{langchain: {native}}}}}")
    with pytest.raises(agenttape.CassetteError, match=r"(line |:)4.*native"):
        with agenttape.use_cassette(path, match=agenttape.Match(portable=True)):
            reply(model(), method)
