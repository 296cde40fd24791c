"""Tools that are a part of the program, and the gaps of a run."""

import asyncio
import gc

import pytest
from llama_index.core import PromptTemplate
from llama_index.core.agent.workflow import AgentWorkflow, CodeActAgent, FunctionAgent, ReActAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.query_engine import CustomQueryEngine, RetrieverQueryEngine, TransformQueryEngine
from llama_index.core.tools import FunctionTool, QueryEngineTool, RetrieverTool
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent
from pydantic import BaseModel

import agenttape
from tests.llamaindex.support import ask_agent, chat_model, embedder, run, twice
from tests.llamaindex.test_retrieval import QUESTION, Both, WebSearch, make_index
from tests.support.server import Calls

ran = []


@pytest.fixture(autouse=True)
def _models(settings, provider):
    ran.clear()
    settings.llm, settings.embed_model = chat_model(), embedder()


def lookup(order_id: int) -> str:
    """Find an order."""
    ran.append(order_id)
    return "Shipped."


def agent(*tools, **arguments):
    return FunctionAgent(tools=list(tools), streaming=False, **arguments)


def test_a_query_engine_tools_prompt_is_compared(path, provider):
    provider.replies(Calls(("docs", {"input": QUESTION})), "Five days, it says here.", "Five days.")

    def scenario(prompt="Answer {query_str} from {context_str}"):
        engine = make_index().as_query_engine(text_qa_template=PromptTemplate(prompt))
        return str(ask_agent(agent(QueryEngineTool.from_defaults(engine, name="docs"))))

    twice(path, provider, scenario, gaps="error")
    with pytest.raises(agenttape.MismatchError, match="Guess"), agenttape.use_cassette(path):
        scenario("Guess {query_str} from {context_str}")


class Own(CustomQueryEngine):
    def custom_query(self, query_str):
        ran.append(query_str)
        return chat_model().complete(query_str).text


def test_a_tool_that_reaches_a_class_of_the_users_is_served_and_reported(path, provider):
    from llama_index.core.indices.query.query_transform.base import HyDEQueryTransform

    provider.respond(lambda request: "An answer.")

    def scenario():
        tools = [
            QueryEngineTool.from_defaults(TransformQueryEngine(Own(), HyDEQueryTransform()), name="own"),
            RetrieverTool.from_defaults(Both(WebSearch()), name="both"),
            QueryEngineTool.from_defaults(RetrieverQueryEngine.from_args(WebSearch()), name="web"),
        ]
        return [tool(QUESTION).content for tool in tools]

    twice(path, provider, scenario)
    with agenttape.use_cassette(path) as tape:
        scenario()
    reruns = {event.name: event.rerun for event in agenttape.load(path).events if event.kind == "tool"}
    assert reruns == {"own": False, "both": False, "web": True}
    assert ([(gap.kind, gap.subject) for gap in tape.gaps], len(ran)) == (
        [("unchecked_calls", "tool:own")],
        1,
    )


@pytest.mark.parametrize("name", ["summarise", "another_name"])
def test_a_function_marked_rerun_runs_under_a_function_tool(path, provider, name):
    provider.replies(Calls((name, {"topic": "lamps"})), "Bright.", "Done.")

    def scenario(verb="Describe"):
        @agenttape.tool(rerun=True)
        def summarise(topic: str) -> str:
            """Summarise."""
            ran.append(topic)
            return chat_model().complete(f"{verb} {topic}").text

        return str(ask_agent(agent(FunctionTool.from_defaults(summarise, name=name))))

    twice(path, provider, scenario, gaps="error")
    assert ran == ["lamps"] * 2
    with pytest.raises(agenttape.MismatchError, match="Praise"), agenttape.use_cassette(path):
        scenario("Praise")


def test_a_retriever_is_rerun_when_asked(path, provider):
    class Rewriting(WebSearch):
        def _retrieve(self, query_bundle):
            ran.append(chat_model().complete(query_bundle.query_str).text)
            return []

    async def scenario():
        return Rewriting().retrieve("a"), await Rewriting().aretrieve("b")

    provider.replies("A", "B")
    twice(path, provider, scenario, rerun="retrieval:Rewriting", gaps="error")
    assert ran == ["A", "B"] * 2


@pytest.mark.parametrize("rerun", [(), "tool:approve"])
def test_waiting_for_a_person_is_no_gap(path, provider, rerun):
    async def approve(ctx: Context) -> str:
        """Ask."""
        answer = await ctx.wait_for_event(HumanResponseEvent, InputRequiredEvent(prefix="?"), "ask")
        async with ctx.store.edit_state() as state:
            state["approvals"] = state.get("approvals", 0) + 1
        return answer.response

    async def scenario():
        handler = agent(approve).run("Go.")
        async for event in handler.stream_events():
            if isinstance(event, InputRequiredEvent):
                handler.ctx.send_event(HumanResponseEvent(response="yes"))
        return str(await handler), await handler.ctx.store.get("approvals")

    provider.replies(Calls(("approve", {})), "Done.")
    assert twice(path, provider, scenario, rerun=rerun, gaps="error") == ("Done.", 1)


class Answer(BaseModel):
    days: int


def handoff():
    first, second = agent(lookup, name="a", description="A."), agent(lookup, name="b", description="B.")
    return AgentWorkflow([first, second], root_agent="a")


def execute(code: str) -> str:
    """Run code."""
    ran.append(code)
    return "1"


CLEAN_RUNS = {
    "handoff": (handoff, [Calls(("handoff", {"to_agent": "b", "reason": "B knows."})), "Done."]),
    "bad handoff": (handoff, [Calls(("handoff", {"to": "b"})), "Done."]),
    "structure": (lambda: agent(lookup, output_cls=Answer), ["Five.", '{"days": 5}']),
    "bad arguments": (lambda: agent(lookup), [Calls(("lookup", {"id": 1})), "Done."]),
    "unknown tool": (lambda: agent(lookup), [Calls(("look", {})), "Done."]),
    "return_direct": (
        lambda: agent(FunctionTool.from_defaults(lookup, return_direct=True)),
        [Calls(("lookup", {"order_id": 1}))],
    ),
    "react": (
        lambda: ReActAgent(tools=[lookup], streaming=False),
        ['Thought: Look.\nAction: lookup\nAction Input: {"order_id": 1}', "Thought: So.\nAnswer: Done."],
    ),
    "code": (lambda: CodeActAgent(execute, streaming=False), ["<execute>print(1)</execute>", "Done."]),
}


@pytest.mark.parametrize("case", CLEAN_RUNS)
def test_a_clean_run_has_no_gap(path, provider, case):
    make, replies = CLEAN_RUNS[case]
    provider.replies(*replies)
    with agenttape.use_cassette(path, mode="record", gaps="error"):
        live = str(ask_agent(make()))
    before = list(ran)
    with agenttape.use_cassette(path, gaps="error"):
        assert str(ask_agent(make())) == live
    assert (ran, provider.hits) == (before, len(replies))


def test_a_loop_that_calls_a_plain_function_is_a_gap(path, provider):
    def scenario():
        llm, tools, history = chat_model(), [FunctionTool.from_defaults(lookup)], [ChatMessage(content="Go.")]
        reply = llm.chat_with_tools(tools, chat_history=history)
        call = llm.get_tool_calls_from_response(reply)[0]
        result = ChatMessage(
            lookup(**call.tool_kwargs), role="tool", additional_kwargs={"tool_call_id": call.tool_id}
        )
        llm.chat_with_tools(tools, chat_history=[*history, reply.message, result])

    provider.replies(Calls(("lookup", {"order_id": 1})), "Done.")
    with agenttape.use_cassette(path, mode="record") as tape:
        scenario()
    assert [(gap.kind, gap.subject) for gap in tape.gaps] == [("untaped_tool", "tool:lookup")]
    with pytest.raises(agenttape.GapError), agenttape.use_cassette(path, gaps="error"):
        scenario()
    assert ran == [1]


def test_leaving_the_event_stream_early_prints_nothing(path, provider, capfd, caplog):
    kept = []

    async def scenario():
        handler = FunctionAgent(tools=[lookup]).run("Go.")
        kept.append(handler.stream_events())
        async for event in kept[-1]:
            if getattr(event, "delta", None):
                break
        answer = str(await handler)
        await asyncio.sleep(0)
        return answer

    provider.replies("It was shipped on Monday.")
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode):
            run(scenario)
    kept.clear()
    gc.collect()
    assert (capfd.readouterr().err, caplog.text) == ("", "")
