"""The core's rules for secret headers, damaged `native`, transport keys and finish reasons hold here too."""

import itertools

import pytest
import yaml
from llama_index.core.base.llms.types import TextBlock, ThinkingBlock, ToolCallBlock
from llama_index.core.llms import CompletionResponse
from llama_index.core.llms.callbacks import llm_completion_callback

import agenttape
from tests.llamaindex.support import ask, chat_model, edit, responses_model, text_of
from tests.llamaindex.test_other_models import Caller, Parrot

SESSION = "k3Jx9QmZ7vTb2LwP5nRc8HdY"
COOKIE = {"Cookie": f"lang=en; sessionid={SESSION}"}


@pytest.mark.parametrize("model", [chat_model, responses_model])
@pytest.mark.parametrize("where", ["model", "call"])
def test_a_reply_that_repeats_the_session_cookie_is_redacted(path, provider, model, where):
    provider.replies(f"You are {SESSION} here.")
    llm = model(default_headers=COOKIE) if where == "model" else model()
    with agenttape.use_cassette(path, mode="record"):
        [response] = ask(llm, "chat", **({"extra_headers": COOKIE} if where == "call" else {}))
    assert SESSION in text_of(response)
    assert "You are <redacted:" in path.read_text()
    assert SESSION not in path.read_text()


def change_response(path, change):
    cassette = yaml.safe_load(path.read_text())
    change(cassette["events"][0]["response"])
    path.write_text(yaml.safe_dump(cassette, sort_keys=False))


@pytest.mark.parametrize(
    ("shape", "native"),
    [
        ("complete", "junk"),
        ("complete", {"completion": True, "reply": 7}),
        ("complete", {"completion": True, "replly": {}}),
        ("complete", {"completion": True, "reply": {"raw": "@nothing"}}),
        ("complete", {"completion": True, "stream": []}),
        ("stream_complete", {"completion": True, "stream": [7]}),
        ("stream_complete", {"completion": True, "stream": [{"times": "many"}]}),
    ],
)
def test_damaged_native_is_an_error_with_the_file_and_the_line(path, shape, native):
    with agenttape.use_cassette(path, mode="record"):
        ask(Parrot(), shape)
    change_response(path, lambda response: response.update(native={"llamaindex": native}))
    with (
        pytest.raises(agenttape.CassetteError, match=rf"{path.name}(:|.*line )\d+"),
        agenttape.use_cassette(path),
    ):
        ask(Parrot(), shape)


@pytest.mark.parametrize("blocks", [False, True])
@pytest.mark.parametrize("recorded", ["chat", "stream_chat"])
def test_taking_neutral_fields_away_is_an_edit_and_no_damage(path, blocks, recorded):
    with agenttape.use_cassette(path, mode="record"):
        ask(Caller(blocks=blocks), recorded)
    original = path.read_text()
    fields = ["content", "tool_calls", "chunks"]
    if recorded == "stream_chat":
        fields.append("reasoning")
    for gone in (*itertools.combinations(fields, 1), *itertools.combinations(fields, 2)):
        path.write_text(original)
        change_response(path, lambda response, gone=gone: [response.pop(name, None) for name in gone])
        for shape in ("chat", "stream_chat"):
            with agenttape.use_cassette(path):
                message = ask(Caller(blocks=blocks), shape)[-1].message
            assert (message.content or "") == ("" if "content" in gone else "One moment."), gone
            assert all(
                isinstance(each, TextBlock | ThinkingBlock | ToolCallBlock) for each in message.blocks
            ), gone


def test_transport_keywords_are_not_compared_and_all_others_are(path):
    with agenttape.use_cassette(path, mode="record"):
        ask(Parrot(), "complete", timeout=5, endpoint="summarize")
    assert agenttape.load(path).events[0].request["params"] == {"temperature": 0.2, "endpoint": "summarize"}
    with agenttape.use_cassette(path):
        ask(Parrot(), "complete", timeout=9, endpoint="summarize")
    edit(path, "summarize", "translate")
    with pytest.raises(agenttape.MismatchError, match="endpoint"), agenttape.use_cassette(path):
        ask(Parrot(), "complete", endpoint="summarize")


def test_a_refusal_has_the_same_finish_reason_as_through_any_other_adapter(path):
    class Refuser(Parrot):
        @llm_completion_callback()
        def complete(self, prompt, formatted=False, **kwargs):
            return CompletionResponse(text="No.", raw={"stop_reason": "refusal"})

    with agenttape.use_cassette(path, mode="record"):
        ask(Refuser(), "complete")
    assert agenttape.load(path).events[0].response["finish_reason"] == "content_filter"
    with agenttape.use_cassette(path):
        assert ask(Refuser(), "complete")[0].raw == {"stop_reason": "refusal"}
