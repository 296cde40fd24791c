"""LlamaIndex's OpenAI classes."""

import openai
import pytest
from llama_index.core import PromptTemplate
from llama_index.core.llms import ChatMessage, ImageBlock, TextBlock
from llama_index.core.tools import FunctionTool
from llama_index.llms.openai import OpenAI
from llama_index.llms.openai_like import OpenAILike
from pydantic import BaseModel

import agenttape
from tests.llamaindex.support import SHAPES, ask, chat_model, edit, responses_model, text_of, twice
from tests.support.server import Calls, Dropped

ANSWER = "It left our store early on Monday."
models = pytest.mark.parametrize("model", [chat_model, responses_model])


def legacy_model():
    return OpenAILike(model="local", default_headers={"connection": "close"})


class Order(BaseModel):
    number: int


@pytest.mark.parametrize("model", [chat_model, responses_model, legacy_model])
def test_every_shape_gives_the_same_objects_callbacks_spans_and_tokens(path, provider, witness, model):
    provider.respond(lambda request: ANSWER)
    llm = model()
    responses, (log, tokens) = twice(
        path, provider, lambda: ([ask(llm, each) for each in SHAPES], witness.take())
    )
    assert [text_of(each[-1]) for each in responses] == [ANSWER] * 8
    assert all(type(each[-1].raw).__module__.startswith("openai.") for each in responses)
    assert log.count("callback start llm") == len(agenttape.load(path).events) == 8
    assert tokens[1] > 0
    assert path.read_text().count(ANSWER) == 8


@models
def test_any_shape_replays_a_recording_of_any_other_with_its_edit(path, provider, model):
    llm = model()
    for recorded in ("chat", "stream_complete"):
        provider.replies(ANSWER)
        with agenttape.use_cassette(path, mode="record"):
            ask(llm, recorded)
        edit(path, "early on Monday", "on the very last day of the year")
        for shape in SHAPES:
            with agenttape.use_cassette(path):
                responses = ask(llm, shape)
            assert text_of(responses[-1]) == "It left our store on the very last day of the year."
            assert ("stream" in shape) == (len(responses) > 3)
    assert provider.hits == 2


def test_the_request_holds_what_reaches_the_model_and_nothing_else(path, provider):
    llm = chat_model(
        api_key="a-key-of-my-own-0123",
        temperature=0.5,
        default_headers={"x-team": "blue"},
        additional_kwargs={"seed": 3, "stream_options": {"include_usage": True}, "extra_body": {"top_k": 4}},
    )
    picture = ChatMessage(blocks=[TextBlock(text="What is it?"), ImageBlock(url="https://example.com/a.png")])
    with agenttape.use_cassette(path, mode="record") as tape:
        list(llm.stream_chat([picture], timeout=5, extra_headers={"x-team": "red"}))
    assert tape.events[0].request == {
        "params": {"temperature": 0.5, "seed": 3, "top_k": 4},
        "messages": [
            {
                "role": "user",
                "content": [
                    {"type": "text", "text": "What is it?"},
                    {"type": "image", "url": "https://example.com/a.png"},
                ],
            }
        ],
    }
    llm.temperature = 0.6
    with pytest.raises(agenttape.MismatchError, match="temperature"), agenttape.use_cassette(path):
        llm.chat([picture])


@models
def test_structured_output(path, provider, model):
    provider.respond(lambda r: Calls(("Order", {"number": 17})) if r.body.get("tools") else '{"number": 17}')
    prompt, llm = PromptTemplate("Which order?"), model()

    async def scenario():
        return [
            llm.structured_predict(Order, prompt),
            await llm.astructured_predict(Order, prompt),
            llm.as_structured_llm(Order).complete("Which order?").raw,
        ], [part.model_dump() for part in llm.stream_structured_predict(Order, prompt)]

    assert [order.number for order in twice(path, provider, scenario)[0]] == [17] * 3
    assert [event.kind for event in agenttape.load(path).events] == ["llm"] * 4


def test_structured_output_by_function_calling_is_no_tool_call(path, provider):
    provider.replies(Calls(("Order", {"number": 17})))
    llm = chat_model(model="gpt-3.5-turbo")
    assert twice(path, provider, lambda: llm.structured_predict(Order, PromptTemplate("Which?"))) == Order(
        number=17
    )
    assert [event.kind for event in agenttape.load(path).events] == ["llm"]


@models
def test_predict_and_call(path, provider, model):
    ran = []
    tool = FunctionTool.from_defaults(lambda a, b: ran.append(a) or a + b, name="add")
    provider.respond(lambda request: Calls(("add", {"a": 1, "b": 2})))
    llm = model()

    async def scenario():
        return [
            llm.predict_and_call([tool], "Add.").sources,
            (await llm.apredict_and_call([tool], "Add.")).sources,
        ]

    assert [sources[0].raw_output for sources in twice(path, provider, scenario)] == [3, 3]
    assert ran == [1, 1]


def test_a_tracked_conversation_goes_on_from_the_replayed_response(path, provider):
    def scenario():
        llm = responses_model(track_previous_responses=True)
        return [ask(llm, shape)[-1].raw for shape in ("chat", "astream_chat", "achat")]

    first, *_ = twice(path, provider, scenario)
    assert agenttape.load(path).events[1].request["params"]["previous_response_id"] == first.id


def test_a_stream_that_breaks_breaks_at_the_same_chunk(path, provider):
    provider.replies(Dropped(ANSWER))

    def scenario():
        deltas = []
        with pytest.raises(Exception, match=r"(?i)connection") as caught:
            for chunk in chat_model().stream_complete("Where?"):
                deltas.append(chunk.delta)
        return deltas, caught.type

    assert "".join(twice(path, provider, scenario)[0]).strip() == "It"


def test_a_method_that_was_bound_before_the_tape_is_caught(path, provider):
    complete = chat_model().complete
    assert twice(path, provider, lambda: complete("Where?").text) == "ok"


def test_an_override_without_callbacks_keeps_those_of_its_parent(path, provider, witness):
    ran = []

    class Shouting(OpenAI):
        def chat(self, messages, **kwargs):
            ran.append(1)
            response = super().chat(messages, **kwargs)
            response.message.content = response.message.content.upper()
            return response

    llm = Shouting(model="gpt-4o-mini")
    responses, (log, _) = twice(path, provider, lambda: (ask(llm, "chat"), witness.take("callback", "event")))
    assert (text_of(responses[0]), ran, log.count("callback start llm")) == ("OK", [1], 1)


def test_a_fault_is_not_retried_by_llamaindex_and_uses_up_nothing(path, provider):
    llm = OpenAI(model="gpt-4o-mini")
    with agenttape.use_cassette(path, mode="record"):
        llm.complete("Where?")
    with agenttape.use_cassette(path, faults=[agenttape.Fault("llm", "rate_limit", retry_after=7)]):
        with pytest.raises(openai.RateLimitError) as caught:
            llm.complete("Where?")
        assert llm.complete("Where?").text == "ok"
    assert caught.value.response.headers["retry-after"] == "7"


def test_a_stream_left_unread_does_not_reach_the_next_tape(path, provider, tmp_path):
    provider.replies(ANSWER, "Second.")
    llm = chat_model()
    with agenttape.use_cassette(path, mode="record"):
        left = llm.stream_complete("First?")
        next(left)
    assert (
        twice(tmp_path / "next.yaml", provider, lambda: (llm.complete("Second?").text, left.close()))[0]
        == "Second."
    )
    assert len(agenttape.load(tmp_path / "next.yaml").events) == 1
    assert agenttape.load(path).events[0].abandoned == "closed"


def test_an_image_that_is_sent_in_every_turn_is_stored_once(path, provider):
    def scenario():
        llm, history = chat_model(), [ChatMessage(blocks=[ImageBlock(image=bytes(range(256)) * 800)])]
        for turn in range(6):
            history += [llm.chat(history).message, ChatMessage(content=f"And {turn}?")]
        return history

    twice(path, provider, scenario)
    assert sum(file.stat().st_size for file in path.parent.rglob("*") if file.is_file()) < 300_000
    assert path.read_text().count("continues:") == 5
