"""Scripts, faults, ScriptedLLM and mock tools."""

import asyncio

import openai
import pytest
from llama_index.core import PromptTemplate
from llama_index.core.agent.workflow import AgentStream, FunctionAgent, ReActAgent
from llama_index.core.llms import ChatMessage, MockLLM
from pydantic import BaseModel, ValidationError

import agenttape
from agenttape import Fault, MockTool, Reply, ToolCall
from agenttape_llamaindex import ScriptedLLM, as_tool
from tests.llamaindex.support import SHAPES, ask, ask_agent, chat_model, responses_model, text_of

both_ways = pytest.mark.parametrize("streaming", [False, True])
models = pytest.mark.parametrize("model", [chat_model, responses_model])
SCRIPT = [[ToolCall("add", {"a": 1, "b": 2}), ToolCall("add", {"a": 3, "b": 4})], "They are 3 and 7."]


class Order(BaseModel):
    number: int


def add(a: int, b: int) -> int:
    raise AssertionError("The real tool ran.")


@models
@both_ways
def test_a_script_drives_the_unchanged_agent(model, streaming):
    with agenttape.use_script(SCRIPT, tools={"add": lambda a, b: a + b}) as tape:
        output = ask_agent(FunctionAgent(llm=model(), tools=[add], streaming=streaming))
    assert str(output) == "They are 3 and 7."
    assert sorted(message["content"] for message in tape.llm_calls[1].request["messages"][2:]) == ["3", "7"]


def test_a_tool_that_the_script_does_not_list_fails_it():
    with pytest.raises(agenttape.MismatchError, match="add"), agenttape.use_script(SCRIPT):
        ask_agent(FunctionAgent(llm=chat_model(), tools=[add]))


@models
@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("timeout", openai.APITimeoutError),
        ("server_error", openai.InternalServerError),
        ("disconnect", openai.APIConnectionError),
    ],
)
def test_a_fault_reaches_the_agents_caller_and_the_retry_succeeds(model, fault, error):
    with agenttape.use_script(["All is well again."], faults=[Fault("llm", fault)]):
        agent = FunctionAgent(llm=model())
        with pytest.raises(error):
            ask_agent(agent)
        assert str(ask_agent(agent)) == "All is well again."


def test_spoilt_answers_and_a_failing_tool():
    with agenttape.use_script(['{"number": 17}'], faults=[Fault("llm", "malformed_json")]):
        with pytest.raises(ValidationError):
            chat_model().structured_predict(Order, PromptTemplate("Which?"))
    with agenttape.use_script(["One two three four."], faults=[Fault("llm", "truncate")]):
        assert chat_model().complete("Count.").raw.choices[0].finish_reason == "length"
    with agenttape.use_script(
        SCRIPT, {"add": 0}, faults=[Fault("tool", OSError("No disk."), times=2)]
    ) as tape:
        ask_agent(FunctionAgent(llm=chat_model(), tools=[add]))
    assert tape.llm_calls[1].request["messages"][-1]["content"] == "No disk."


@both_ways
def test_a_scripted_llm_runs_the_real_loop_and_each_tool_once(streaming):
    mock = MockTool("add", result=lambda a, b: a + b, delay=0.02, parameters={"a": int, "b": int})
    llm = ScriptedLLM(SCRIPT, model="mine")
    assert (
        str(ask_agent(FunctionAgent(llm=llm, tools=[as_tool(mock)], streaming=streaming)))
        == "They are 3 and 7."
    )
    assert sorted(mock.calls, key=str) == [{"a": 1, "b": 2}, {"a": 3, "b": 4}]
    first = llm.tape.llm_calls[0]
    assert (first.name, first.request["tools"][0]["parameters"]) == ("mine", mock.parameters)


def test_a_scripted_llm_streams_arguments_in_pieces():
    async def main():
        handler = FunctionAgent(llm=ScriptedLLM(replies=SCRIPT), tools=[as_tool(MockTool("add"))]).run("Go.")
        events = [event async for event in handler.stream_events() if isinstance(event, AgentStream)]
        return [event.tool_calls[0].tool_kwargs for event in events if event.tool_calls]

    seen = asyncio.run(main())
    assert {"a": 1} in seen and seen[-1] == {"a": 1, "b": 2}


def test_a_scripted_llm_in_every_shape(witness):
    llm = ScriptedLLM([Reply(chunks=["It ", "is ", "3."], usage=(10, 4))])
    responses = [ask(llm, shape) for shape in SHAPES]
    assert {text_of(each[-1]) for each in responses} == {"It is 3."}
    assert [chunk.delta for chunk in responses[2]] == ["It ", "is ", "3."]
    assert witness.take()[1] == (80, 32, 0)


def test_a_scripted_llm_with_structure_errors_and_react():
    llm = ScriptedLLM([ToolCall("Order", {"number": 17}), KeyError("gone"), "No tool."], repeat_last=False)
    assert llm.structured_predict(Order, PromptTemplate("Which?")) == Order(number=17)
    with pytest.raises(KeyError):
        llm.chat([ChatMessage(content="Hello?")])
    with pytest.raises(agenttape.MismatchError, match="forces"):
        llm.chat_with_tools([as_tool(MockTool("add"))], "Add.", tool_required=True)
    mock = MockTool("add", [3])
    replies = ['Thought: Add.\nAction: add\nAction Input: {"a": 1}', "Thought: Done.\nAnswer: 3"]
    assert str(ask_agent(ReActAgent(llm=ScriptedLLM(replies), tools=[as_tool(mock)]))) == "3"
    assert mock.calls == [{"a": 1}]


@both_ways
@pytest.mark.parametrize("model", [chat_model, responses_model, MockLLM, ScriptedLLM])
def test_the_same_script_drives_a_react_agent(model, streaming):
    replies = [ToolCall("add", {"a": 1, "b": 2}), "It is 3."]
    mock = MockTool("add", [3], parameters={"a": int, "b": int})
    if model is ScriptedLLM:
        output = ask_agent(ReActAgent(llm=ScriptedLLM(replies), tools=[as_tool(mock)], streaming=streaming))
    else:
        with agenttape.use_script(replies, {"add": mock}):
            output = ask_agent(ReActAgent(llm=model(), tools=[add], streaming=streaming))
    assert (str(output), mock.calls) == ("It is 3.", [{"a": 1, "b": 2}])


def test_parallel_calls_are_refused_for_a_react_agent():
    with pytest.raises(agenttape.MismatchError, match="one action a step"), agenttape.use_script(SCRIPT):
        ask_agent(ReActAgent(llm=chat_model(), tools=[add]))


@pytest.mark.parametrize("reply", ['{"number": 17}', ToolCall("Order", {"number": 17})], ids=["text", "call"])
def test_a_scripted_llm_takes_a_structure_as_text_or_as_a_tool_call(reply):
    llm, prompt = ScriptedLLM([reply]), PromptTemplate("Which?")
    orders = [
        llm.structured_predict(Order, prompt),
        asyncio.run(llm.astructured_predict(Order, prompt)),
        list(llm.stream_structured_predict(Order, prompt))[-1],
        llm.as_structured_llm(Order).complete("Which?").raw,
    ]
    assert orders == [Order(number=17)] * 4
    output = ask_agent(FunctionAgent(llm=ScriptedLLM(["It is 17.", reply]), output_cls=Order))
    assert output.structured_response == {"number": 17}


def test_a_scripted_structure_that_does_not_parse_and_a_tool_that_is_required():
    with pytest.raises(ValidationError, match="Invalid JSON"):
        ScriptedLLM(['{"number": ']).structured_predict(Order, PromptTemplate("Which?"))
    with pytest.raises(agenttape.MismatchError, match="forces"):
        ScriptedLLM(["No."]).chat_with_tools(
            [as_tool(MockTool("add"))], "Add.", tool_required=True, tool_choice=None
        )
