"""What a served tool did to its run happens again."""

import operator
from typing import Annotated

import pytest
from langchain_core.callbacks import (
    adispatch_custom_event,
    dispatch_custom_event,
    get_usage_metadata_callback,
)
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import tool
from pydantic import BaseModel

import agenttape
from agenttape_langchain import AgentTapeCallbackHandler
from tests.langchain.kit import (
    agent,
    ask,
    bodies,
    calls_in_turn,
    clean,
    finish,
    kinds,
    looks_up,
    model,
    twice,
)
from tests.support.server import Calls

pytest.importorskip("langchain.agents.middleware")

from langchain.agents import AgentState
from langchain.tools import ToolRuntime
from langgraph.config import get_store, get_stream_writer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, Send


@pytest.fixture(autouse=True)
def works(provider):
    provider.respond(calls_in_turn(Calls(("work", {}))))


@pytest.mark.parametrize("method", ["stream", "astream"])
def test_the_stream_writer_is_replayed_even_from_an_unstreamed_recording(path, method):
    @tool
    def work(runtime: ToolRuntime) -> str:
        """Works."""
        bodies.append("work")
        runtime.stream_writer({"done": 0.5})
        get_stream_writer()(("done", 1))
        return "ok"

    with agenttape.use_cassette(path, mode="record"):
        agent(tools=[work]).invoke(ask())
    before = len(bodies)
    with agenttape.use_cassette(path, mode="replay"):
        chunks = finish(getattr(agent(tools=[work]), method)(ask(), stream_mode="custom"))
    assert chunks == [{"done": 0.5}, ("done", 1)] and len(bodies) == before


@pytest.mark.parametrize("awaited", [False, True])
def test_custom_events_are_replayed(path, provider, awaited):
    def work() -> str:
        """Works."""
        bodies.append(dispatch_custom_event("step", {"number": 1}))
        return "ok"

    async def awork() -> str:
        """Works."""
        bodies.append(await adispatch_custom_event("step", {"number": 1}))
        return "ok"

    async def run():
        events = agent(tools=[tool("work")(awork if awaited else work)]).astream_events(ask(), version="v2")
        kinds = ("on_tool_start", "on_custom_event", "on_tool_end")
        return [(each["name"], each["data"].get("number")) async for each in events if each["event"] in kinds]

    assert clean(path, provider, run)[0] == [("work", None), ("step", 1), ("work", None)]


@pytest.mark.parametrize("whose", ["the graph's", "its own"])
def test_writes_to_an_in_memory_store_are_replayed(path, provider, whose):
    def run():
        store = InMemoryStore(index={"embed": DeterministicFakeEmbedding(size=4), "dims": 4})
        store.put(("notes",), "old", {"text": "stale"})

        @tool
        def work() -> str:
            """Works."""
            bodies.append("work")
            target = get_store() if whose == "the graph's" else store
            target.put(("notes",), "new", {"text": "fresh"})
            target.delete(("notes",), "old")
            InMemoryStore().put(("notes",), "scratch", {"text": "private"})
            return "ok"

        agent(tools=[work], store=store if whose == "the graph's" else None).invoke(ask())
        return [
            (each.key, each.value, each.created_at, each.score)
            for each in store.search(("notes",), query="a")
        ]

    (found,), _ = clean(path, provider, run)
    assert found[:2] == ("new", {"text": "fresh"}) and found[3]


def test_writes_to_the_graphs_state_are_replayed_but_not_an_inner_graphs(path, provider):
    class State(AgentState):
        sent: Annotated[list, operator.add]
        cart: list

    inner = (
        StateGraph(State).add_node("add", lambda state: {"sent": ["inner"]}).add_edge(START, "add").compile()
    )

    @tool
    def work(runtime: ToolRuntime) -> str:
        """Works."""
        bodies.append(inner.invoke({"messages": []}))
        runtime.config["configurable"]["__pregel_send"]([("sent", ["outer"])])
        runtime.state["cart"].append("lamp")
        return "ok"

    def run():
        state = agent(tools=[work], state_schema=State).invoke(ask() | {"cart": ["desk"]})
        return state["sent"], state["cart"]

    assert clean(path, provider, run)[0] == (["outer"], ["desk", "lamp"])


@pytest.mark.parametrize("streamed", [False, True])
def test_usage_callbacks_see_the_model_calls_in_a_served_tool(path, provider, streamed):
    outer = calls_in_turn(Calls(("work", {})))
    provider.respond(lambda request: "Inner." if request.body["model"] == "inner" else outer(request))

    @tool
    def work() -> str:
        """Works."""
        bodies.append("work")
        return model(model="inner", streaming=streamed).invoke("Hi").text

    def run():
        with get_usage_metadata_callback() as usage:
            agent(tools=[work]).invoke(ask())
        return usage.usage_metadata

    assert len(twice(path, provider, run)[0]) == 2


class Shelf(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        bodies.append(query)
        return [Document("Desks ship on Mondays.")]


def supervisor(provider, awaited):
    """An agent whose tool `work` runs a subagent, a retriever, and a model that stays out of the stream."""
    outer = calls_in_turn(Calls(("work", {})))
    replies = {"inner": looks_up, "quiet": lambda request: "Not for the user."}
    provider.respond(lambda request: replies.get(request.body["model"], outer)(request))
    subagent = agent(model(model="inner"), name="clerk")
    quiet = model(model="quiet").with_config(tags=["nostream"], run_name="aside", metadata={"try": 1})

    def work() -> str:
        """Works."""
        bodies.append([Shelf().invoke("desks"), quiet.invoke("Hi")])
        return subagent.invoke(ask())["messages"][-1].text

    async def awork() -> str:
        """Works."""
        bodies.append([await Shelf().ainvoke("desks"), await quiet.ainvoke("Hi")])
        return (await subagent.ainvoke(ask()))["messages"][-1].text

    return agent(tools=[tool("work")(awork if awaited else work)])


@pytest.mark.parametrize("awaited", [False, True])
def test_the_calls_in_a_served_tool_reach_astream_events(path, provider, awaited):
    def brief(event):
        value = event["data"].get("chunk", event["data"].get("output"))
        labels = {key: value for key, value in event["metadata"].items() if "checkpoint_ns" not in key}
        return event["event"], event["name"], sorted(event["tags"]), labels, getattr(value, "content", value)

    async def run():
        events = supervisor(provider, awaited).astream_events(ask(), version="v2", exclude_types=["chain"])
        return [brief(each) async for each in events]

    live, _ = twice(path, provider, run)
    assert {each[1] for each in live} == {"ChatOpenAI", "work", "Shelf", "aside", "lookup_order"}


@pytest.mark.parametrize("subgraphs", [False, True])
def test_the_tokens_in_a_served_tool_reach_the_stream_of_messages(path, provider, subgraphs):
    def run():
        parts = supervisor(provider, False).stream(ask(), stream_mode="messages", subgraphs=subgraphs)
        for part in parts:
            namespace, (message, metadata) = part if subgraphs else ((), part)
            if isinstance(message, AIMessageChunk):
                yield len(namespace), metadata["langgraph_node"], message.text

    text = "".join(text for *_, text in twice(path, provider, run)[0])
    assert ("It shipped" in text, "Not for the user" in text) == (subgraphs, False)


class Verdict(BaseModel):
    days: int


@kinds
def test_handlers_see_a_structured_reply_in_a_served_tool(path, provider, kind):
    provider.respond(
        lambda request: Calls(("Verdict", {"days": 2})) if kind == "anthropic" else '{"days": 2}'
    )

    @tool
    def work() -> int:
        """Works."""
        bodies.append("work")
        return model(kind).with_structured_output(Verdict).invoke("Hi").days

    def run():
        with get_usage_metadata_callback() as usage:
            return work.invoke({}), usage.usage_metadata

    (days, usage), _ = twice(path, provider, run)
    assert days == 2 and usage


def test_effects_come_back_under_the_callback_handler(path):
    @tool
    def work(runtime: ToolRuntime) -> str:
        """Works."""
        bodies.append(runtime.stream_writer("half"))
        return "ok"

    before = len(bodies)
    for mode in ("record", "replay"):
        handler = AgentTapeCallbackHandler(path, mode=mode, gaps="error")
        chunks = list(agent(tools=[work]).stream(ask(), {"callbacks": [handler]}, stream_mode="custom"))
        handler.close()
        assert chunks == ["half"] and len(bodies) == before + 1


def test_output_deltas_are_replayed(path, provider):
    if not hasattr(ToolRuntime, "emit_output_delta"):
        pytest.skip("this LangGraph has no output deltas")

    @tool
    def work(runtime: ToolRuntime) -> str:
        """Works."""
        bodies.append(runtime.emit_output_delta("half"))
        return "ok"

    def run():
        return [
            each["delta"]
            for each in agent(tools=[work]).stream(ask(), stream_mode="tools")
            if "delta" in each
        ]

    assert clean(path, provider, run)[0] == ["half"]


def test_parallel_sends_to_the_parent_both_run(path, provider):
    @tool
    def hand_over(to: str) -> Command:
        """Hands over."""
        bodies.append(to)
        return Command(graph=Command.PARENT, goto=[Send(to, {"messages": []})])

    inner = StateGraph(MessagesState).add_node("tools", ToolNode([hand_over])).add_edge(START, "tools")
    outer = StateGraph(MessagesState).add_node("inner", inner.compile()).add_edge(START, "inner")
    for name in "ab":
        outer.add_node(name, lambda state, name=name: {"messages": [name]})
    calls = [{"id": name, "name": "hand_over", "args": {"to": name}} for name in "ab"]

    def run():
        state = outer.compile().invoke({"messages": [AIMessage("", tool_calls=calls)]})
        return [each.text for each in state["messages"][1:]]

    assert clean(path, provider, run)[0] == ["a", "b"]


class Careless(BaseChatModel):
    """Sends its id late, and gives a tool call none."""

    _llm_type = "careless"

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        calls = [{"id": None, "name": "work", "args": {}}] if len(messages) == 1 else []
        return ChatResult(generations=[ChatGeneration(message=AIMessage("ok", tool_calls=calls))])

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        call = {"id": None, "name": "work", "args": "{}", "index": 0}
        yield ChatGenerationChunk(message=AIMessageChunk("a"))
        yield ChatGenerationChunk(message=AIMessageChunk("b", id="reply-1"))
        yield ChatGenerationChunk(message=AIMessageChunk("c", tool_call_chunks=[call]))


def test_a_late_id_and_a_missing_one_are_as_live(path, provider):
    def run():
        reply = Careless().invoke("Hi")
        return reply, Careless().invoke([HumanMessage("Hi"), reply]), list(Careless().stream("Ho"))

    (reply, _, chunks), _ = twice(path, provider, run)
    assert reply.tool_calls[0]["id"] is None and chunks[-1].id == "reply-1"
