"""What a request holds: every change that reaches the model is a mismatch, however it was made."""

import enum

import pytest
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import FakeListChatModel, FakeMessagesListChatModel, SimpleChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.prompts import PromptTemplate
from langchain_openai import OpenAIEmbeddings

import agenttape
from tests.langchain.kit import kinds, lookup_order, model, twice
from tests.support.server import Calls

IN_PLACE = {
    "text": lambda chat, said: setattr(said[3], "content", "Lost."),
    "block": lambda chat, said: said[1].content[0].update(text="Bye"),
    "name": lambda chat, said: setattr(said[1], "name", "ann"),
    "argument": lambda chat, said: said[2].tool_calls[0]["args"]["ids"].append(2),
    "echo": lambda chat, said: said[2].additional_kwargs.update(audio={"id": "a"}),
    "removed": lambda chat, said: said.pop(1),
    "first": lambda chat, said: setattr(said[0], "content", "Be kind."),
    "setting": lambda chat, said: setattr(chat.bound, "temperature", 0.5),
    "model": lambda chat, said: setattr(chat.bound, "model_name", "gpt-4o"),
    "inner setting": lambda chat, said: chat.bound.extra_body["tags"].append("b"),
    "tool": lambda chat, said: chat.kwargs["tools"][0]["function"]["parameters"]["required"].clear(),
}


@pytest.mark.parametrize("change", IN_PLACE)
def test_a_change_made_in_place_is_a_mismatch(path, provider, change):
    def run(between):
        chat = model(extra_body={"tags": ["a"]}).bind_tools([lookup_order])
        said = [
            SystemMessage("Be brief."),
            HumanMessage([{"type": "text", "text": "Hi"}]),
            AIMessage("", tool_calls=[{"id": "1", "name": "find", "args": {"ids": [1]}}]),
            ToolMessage("Shipped.", tool_call_id="1"),
        ]
        for _ in range(3):
            said += [chat.invoke(said), HumanMessage("And?")]
        between(chat, said)
        return chat.invoke(said)

    twice(path, provider, lambda: run(lambda chat, said: None))
    with pytest.raises(agenttape.MismatchError, match="call 4"), agenttape.use_cassette(path):
        run(IN_PLACE[change])


@kinds
def test_a_whole_reply_formatted_into_the_next_prompt(path, provider, kind):
    provider.respond(lambda request: Calls(("lookup_order", {"order_id": 1}), text="So."))
    chat = model(kind)
    chain = {"reply": chat} | PromptTemplate.from_template("Judge {reply!r}") | chat
    twice(path, provider, lambda: repr((chain.invoke("a"), list(chat.stream("b")))))


class Wrapper(SimpleChatModel):
    model: object
    _llm_type = "wrapper"

    def _call(self, messages, stop=None, run_manager=None, **kwargs):
        return self.model.invoke(messages).content


class Cached(Embeddings):
    def __init__(self, name):
        self.inner = OpenAIEmbeddings(model=name, check_embedding_ctx_length=False)

    def embed_documents(self, texts):
        return self.inner.embed_documents(texts)

    def embed_query(self, text):
        return self.inner.embed_query(text)


@pytest.mark.parametrize(
    "run",
    [
        lambda name: Wrapper(model=model(model=name)).invoke("a"),
        lambda name: Wrapper(model=model().bind(user=name)).invoke("a"),
        lambda name: Cached(name).embed_query("a"),
    ],
)
def test_another_model_inside_a_wrapper_is_a_mismatch(path, provider, run):
    twice(path, provider, lambda: run("small"))
    with pytest.raises(agenttape.MismatchError, match="large"), agenttape.use_cassette(path):
        run("large")


def test_changing_a_replayed_chunk_changes_no_other(path, provider):
    def run():
        seen = []
        for chunk in model().stream("a"):
            seen.append(repr(chunk))
            chunk.additional_kwargs["read"] = True
        return seen

    provider.replies("one two three four")
    live, _ = twice(path, provider, run)
    assert len(live) > 4


def test_an_object_among_the_arguments_that_is_changed_in_place_is_a_mismatch(path):
    def run(added):
        chat, ids = FakeListChatModel(responses=["Fine."]), {1}
        said = [
            HumanMessage("Hi"),
            AIMessage("", tool_calls=[{"id": "1", "name": "f", "args": {"ids": ids}}]),
        ]
        for _ in range(3):
            said += [chat.invoke(said), HumanMessage("And?")]
        ids.add(added)
        chat.invoke(said)

    with agenttape.use_cassette(path, mode="record"):
        run(1)
    with pytest.raises(agenttape.MismatchError, match="call 4"), agenttape.use_cassette(path):
        run(2)


class Colour(enum.StrEnum):
    RED = "red"


def example(value):
    call = {"id": "1", "name": "paint", "args": {"value": value}}
    return [HumanMessage("Hi"), AIMessage("", tool_calls=[call]), ToolMessage("Done.", tool_call_id="1")]


def test_a_request_is_the_same_when_an_earlier_tape_has_met_its_messages(path, tmp_path):
    said = example(Colour.RED)
    with agenttape.use_cassette(path, mode="record"):
        FakeListChatModel(responses=["Fine."]).invoke(said)
    with agenttape.use_cassette(tmp_path / "outer.yaml", mode="passthrough"):
        for _ in range(3):
            with agenttape.use_cassette(path, mode="replay"):
                FakeListChatModel(responses=["Fine."]).invoke(said)


@pytest.mark.parametrize("where", ["in place", "rebuilt", "parameter"])
@pytest.mark.parametrize(("number", "flag"), [(1, True), (0, False)])
def test_a_flag_in_place_of_a_number_is_a_mismatch(path, provider, where, number, flag):
    def run(last):
        chat, said, more = model(), example(number), {"x": number}
        for _ in range(3):
            said += [chat.invoke(said, extra_body=more), HumanMessage("And?")]
        if where == "in place":
            said[1].tool_calls[0]["args"]["value"] = last
        elif where == "rebuilt":
            said[:3] = example(last)
        else:
            more = {"x": last}
        return chat.invoke(said, extra_body=more).content

    twice(path, provider, lambda: run(number))
    with pytest.raises(agenttape.MismatchError, match="call 4"), agenttape.use_cassette(path):
        run(flag)


@pytest.mark.parametrize("where", ["default_headers", "extra_headers"])
def test_a_reply_that_repeats_the_session_cookie_is_redacted(path, provider, where):
    session = "k3J9xQ2mP7vL4nR8tW5z"
    headers = {where: {"Cookie": f"theme=dark; sessionid={session}"}}
    provider.respond(lambda request: f"You are {session}, in dark mode.")
    chat = model(**headers) if where == "default_headers" else model().bind(**headers)
    with agenttape.use_cassette(path, mode="record"):
        assert session in chat.invoke("Who am I?").content
    assert session not in path.read_text()
    assert "in dark mode" in path.read_text()


def test_the_settings_that_format_1_holds_are_still_stored(path):
    with agenttape.use_cassette(path, mode="record") as tape:
        FakeListChatModel(responses=["a"]).invoke("a", retry=2, include_usage=True, timeout=3)
    assert tape.llm_calls[0].request["params"] == {"responses": ["a"], "retry": 2, "include_usage": True}


def test_a_number_in_the_history_that_becomes_a_float_is_stored_as_one(path):
    call = AIMessage("", tool_calls=[{"name": "add", "args": {"n": 5}, "id": "c"}])
    history = [HumanMessage("a"), call, ToolMessage("5", tool_call_id="c")]
    chat = FakeListChatModel(responses=["a"])
    with agenttape.use_cassette(path, mode="record") as tape:
        chat.invoke(history)
        chat.invoke(history)
        call.tool_calls[0]["args"]["n"] = 5.0
        chat.invoke(history)
    sent = [each.request["messages"][1]["tool_calls"][0]["arguments"]["n"] for each in tape.llm_calls]
    assert list(map(type, sent)) == [int, int, float]


def test_a_message_in_a_models_field_is_compared_without_its_random_id(path):
    def ask(reply):
        return FakeMessagesListChatModel(responses=[AIMessage(reply)]).invoke("Hi").content

    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode):
            assert ask("Hello.") == "Hello."
    with pytest.raises(agenttape.MismatchError, match="responses"), agenttape.use_cassette(path):
        ask("Bye.")
