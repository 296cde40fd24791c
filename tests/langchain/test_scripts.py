"""Scripts and faults, through the unchanged agent and through `ScriptedChatModel`."""

import openai
import pytest
from pydantic import BaseModel, ValidationError

import agenttape
from agenttape import Fault, MockTool, Reply, ToolCall
from agenttape_langchain import ScriptedChatModel, as_tool
from tests.langchain.kit import agent, ask, bodies, executor, finish, kinds, model

LOOKUP = ToolCall("lookup_order", {"order_id": 17})


class Verdict(BaseModel):
    dollars: int


@kinds
@pytest.mark.parametrize("method", ["invoke", "ainvoke", "stream"])
def test_a_script_drives_the_unchanged_agents(kind, method):
    before = len(bodies)
    for make, given in ((agent, ask()), (executor, {"input": "a"})):
        with agenttape.use_script(
            [[LOOKUP, LOOKUP], "It is lost."], {"lookup_order": {"status": "lost"}}
        ) as tape:
            assert "It is lost." in str(finish(getattr(make(model(kind)), method)(given)))
        tape.assert_tool_calls(["lookup_order"] * 2)
        assert tape.llm_calls[1].request["messages"][-1]["content"] == '{"status": "lost"}'
    assert len(bodies) == before


@kinds
def test_a_reply_has_its_usage_its_finish_reason_and_the_model_asked_for(kind):
    with agenttape.use_script([Reply("Cut", usage=(3, 4), finish_reason="length")]):
        chat = model(kind)
        reply = chat.invoke("a")
    assert reply.usage_metadata["total_tokens"] == 7
    assert reply.response_metadata["model_name"] in ("gpt-4o-mini", "claude-test")
    assert reply.response_metadata["finish_reason"] in ("length", "max_tokens")


@pytest.mark.parametrize("method", ["invoke", "stream"])
def test_structured_output_is_served_as_written(method):
    with agenttape.use_script(['{"dollars": 40}', '{"dollars": "many"}']):
        call = getattr(model().with_structured_output(Verdict), method)
        assert finish(call("a")) in (Verdict(dollars=40), [Verdict(dollars=40)])
        with pytest.raises(ValidationError):
            finish(call("b"))


@kinds
def test_a_forced_tool_that_the_script_does_not_call_is_refused(kind):
    with pytest.raises(agenttape.TapeError, match="Verdict"), agenttape.use_script(["Words."]):
        model(kind).with_structured_output(Verdict, method="function_calling").invoke("a")


@pytest.mark.parametrize("kind", ["chat", "anthropic"])
@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("rate_limit", "RateLimitError"),
        ("timeout", "APITimeoutError"),
        ("server_error", "InternalServerError"),
        ("disconnect", "APIConnectionError"),
    ],
)
def test_with_retry_meets_the_providers_own_error(kind, fault, error):
    expected = getattr(pytest.importorskip("openai" if kind == "chat" else kind), error)
    with agenttape.use_script(["At last."], faults=[Fault("llm", fault, times=2)]) as tape:
        chain = model(kind).with_retry(retry_if_exception_type=(expected,), wait_exponential_jitter=False)
        assert chain.invoke("a").content == "At last."
    assert len(tape.events) == 3


def test_with_fallbacks_routes_to_the_spare_model():
    with agenttape.use_script(["Here."], faults=[Fault("llm:gpt-4o-mini", "server_error", times=None)]):
        reply = model().with_fallbacks([model(model="spare")]).invoke("a")
    assert reply.response_metadata["model_name"] == "spare"


def test_a_retry_gets_the_recorded_answer(path, provider):
    with agenttape.use_cassette(path, mode="record"):
        live = model().invoke("a")
    with agenttape.use_cassette(path, faults=[Fault("llm", "rate_limit")]):
        assert model().with_retry(wait_exponential_jitter=False).invoke("a") == live


def test_a_disconnect_cuts_a_stream_half_way():
    chunks = []
    with agenttape.use_script(["one two three four"], faults=[Fault("llm", "disconnect")]):
        with pytest.raises(openai.APIConnectionError):
            chunks.extend(model().stream("a"))
    assert "".join(chunk.content for chunk in chunks) == "one two"


@pytest.mark.parametrize("method", ["invoke", "stream"])
def test_malformed_json_is_an_invalid_tool_call(method):
    with agenttape.use_script([LOOKUP], faults=[Fault("llm", "malformed_json")]):
        got = finish(getattr(model(), method)("a"))
    reply = got[0] + got[1:] if method == "stream" else got
    assert (reply.tool_calls, reply.invalid_tool_calls[0]["name"]) == ([], "lookup_order")


@pytest.mark.parametrize("method", ["invoke", "ainvoke", "stream", "astream"])
def test_the_scripted_model_runs_a_real_loop_with_a_mock_tool(method):
    for make, given in ((agent, ask()), (executor, {"input": "a"})):
        chat = ScriptedChatModel([LOOKUP, "It is lost."])
        mock = MockTool("lookup_order", ["Lost."], parameters={"order_id": int})
        assert "It is lost." in str(finish(getattr(make(chat, [as_tool(mock)]), method)(given)))
        assert mock.calls == [{"order_id": 17}]
        assert chat.tape.llm_calls[0].request["tools"][0]["parameters"]["required"] == ["order_id"]
        assert chat.tape.llm_calls[1].request["messages"][-1]["content"] == "Lost."


def test_the_scripted_model_takes_faults_and_can_be_recorded(path):
    chat = ScriptedChatModel(
        replies=[ToolCall("Verdict", {"dollars": 4})], model="m", faults=[Fault("llm", "timeout")]
    )
    chain = chat.with_structured_output(Verdict).with_retry(wait_exponential_jitter=False)
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode):
            assert chain.invoke("a") == Verdict(dollars=4)
    assert [event.name for event in chat.tape.events] == ["m", "m"]
