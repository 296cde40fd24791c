"""A later turn of a conversation replays where there is no database."""

import asyncio
import sqlite3
from contextlib import closing
from typing import Annotated, TypedDict

import pytest
from agents import Agent, OpenAIChatCompletionsModel, Runner, SQLiteSession
from agents.memory import SessionSettings
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.caches import InMemoryCache
from langchain_core.rate_limiters import InMemoryRateLimiter
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.channels.delta import DeltaChannel
from langgraph.channels.transcript import TranscriptChannel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command
from openai import AsyncOpenAI

import agenttape
from tests.support.server import Calls

THREAD = {"configurable": {"thread_id": "ann"}}


def model(**fields):
    return ChatOpenAI(model="m", api_key="dummy", **fields)


def counting(request):
    return f"I have seen {len(request.messages)}."


def turn(agent, number):
    return agent.invoke({"messages": [("user", f"Question {number}")]}, THREAD)["messages"]


def tables(path):
    with closing(sqlite3.connect(path)) as database:
        return [line for line in database.iterdump() if line.startswith("INSERT")]


def test_turn_five_of_a_checkpointed_chat(make, provider, tmp_path):
    provider.respond(counting)
    with SqliteSaver.from_conn_string(str(tmp_path / "live.db")) as saver:
        agent = create_agent(model(), checkpointer=saver)
        for number in range(1, 5):
            turn(agent, number)
        with make(keep="all").run() as run:
            turn(agent, 5)
            recorded = [message.content for message in turn(agent, 6)]
    assert len(recorded) == 12
    before = tables(tmp_path / "live.db")

    memory = InMemorySaver()
    with (
        SqliteSaver.from_conn_string(str(tmp_path / "empty.db")) as empty,
        SqliteSaver.from_conn_string(str(tmp_path / "live.db")) as live,
    ):
        for saver in (memory, empty, live):
            agent = create_agent(model(), checkpointer=saver)
            with agenttape.use_cassette(run.path):
                turn(agent, 5)
                assert [message.content for message in turn(agent, 6)] == recorded
                assert len(agent.get_state(THREAD).values["messages"]) == 12
                assert len(list(agent.get_state_history(THREAD))) == 7
    assert provider.hits == 6
    assert (memory.storage, tables(tmp_path / "empty.db"), tables(tmp_path / "live.db")) == ({}, [], before)

    # A fork's file starts from the same state.
    agent = create_agent(model(), checkpointer=memory)
    provider.respond(lambda request: "Another answer.")
    for path, arguments in ((run.path, {"fork": 1}), (run.path.with_suffix(".new.yaml"), {})):
        with agenttape.use_cassette(path, **arguments):
            turn(agent, 5)
            assert turn(agent, 6)[-1].content == "Another answer."
        assert path.stat().st_mode & 0o077 == 0
    assert provider.hits == 7


def test_an_ordinary_tape_leaves_the_checkpointer_alone(provider, path):
    for mode in ("record", "replay"):
        saver = InMemorySaver()
        with agenttape.use_cassette(path, mode=mode):
            turn(create_agent(model(), checkpointer=saver), 1)
        assert saver.get_tuple(THREAD)
    assert "starting_state" not in path.read_text()


async def test_an_approval_resumes_from_a_recorded_interrupt(make, provider, tmp_path):
    paid = []

    @tool
    def refund(amount: int) -> str:
        """Refund."""
        paid.append(amount)
        return "paid"

    def build(saver):
        return create_agent(
            model(), [refund], middleware=[HumanInTheLoopMiddleware({"refund": True})], checkpointer=saver
        )

    approve = Command(resume={"decisions": [{"type": "approve"}]})
    provider.replies(Calls(("refund", {"amount": 5})), "Done.")
    async with AsyncSqliteSaver.from_conn_string(str(tmp_path / "live.db")) as saver:
        await build(saver).ainvoke({"messages": [("user", "Refund me.")]}, THREAD)
        async with make(keep="all").run() as run:
            await build(saver).ainvoke(approve, THREAD)
    with agenttape.use_cassette(run.path):
        result = await build(InMemorySaver()).ainvoke(approve, THREAD)
    assert [message.content for message in result["messages"][-2:]] == ["paid", "Done."]
    assert (paid, provider.hits) == ([5], 2)


def test_waiting_sends_are_kept(make):
    from langgraph.types import Send, interrupt

    class State(TypedDict):
        done: Annotated[list, list.__add__]

    graph = StateGraph(State)
    graph.add_node("work", lambda job: {"done": [job["n"] + (interrupt("?") if job["n"] else 0)]})
    graph.add_conditional_edges(START, lambda state: [Send("work", {"n": n}) for n in (0, 1)])
    live = graph.compile(InMemorySaver())
    live.invoke({"done": []}, THREAD)
    with make(keep="all").run() as run:
        recorded = live.invoke(Command(resume=10), THREAD)
    with agenttape.use_cassette(run.path):
        assert (
            graph.compile(InMemorySaver()).invoke(Command(resume=10), THREAD) == recorded == {"done": [0, 11]}
        )


def extend(state, writes):
    return [*(state or []), *(item for write in writes for item in write)]


@pytest.mark.parametrize(
    "channel", [lambda: DeltaChannel(extend), lambda: TranscriptChannel(list)], ids=["delta", "transcript"]
)
def test_channels_that_are_kept_in_pieces(make, provider, channel):
    provider.respond(counting)
    graph = StateGraph(TypedDict("State", {"messages": Annotated[list, channel()]}))
    graph.add_node("chat", lambda state: {"messages": [model().invoke(state["messages"])]})
    graph.add_edge(START, "chat")
    live = graph.compile(InMemorySaver())
    for number in (1, 2):
        turn(live, number)
    with make(keep="all").run() as run:
        turn(live, 3)
        turn(live, 4)
    with agenttape.use_cassette(run.path):
        replayed = graph.compile(InMemorySaver())
        turn(replayed, 3)
        assert turn(replayed, 4)[-1].content == "I have seen 7."
    assert provider.hits == 4


class Database(BaseStore):
    """A store that is not LangGraph's in-memory one, and finds things in another order."""

    def __init__(self):
        self.rows = InMemoryStore()

    def batch(self, ops):
        return [found[::-1] if isinstance(found, list) else found for found in self.rows.batch(ops)]

    async def abatch(self, ops):
        return self.batch(ops)


@pytest.mark.parametrize("kind", [Database, InMemoryStore])
def test_a_store_is_read_as_it_was_and_never_written(make, kind):
    def program(store):
        @agenttape.tool
        def remember(fact):
            store.put(("ann",), "new", {"fact": fact})

        seen = [store.get(("ann",), "diet").value, store.get(("ann",), "none"), store.list_namespaces()]
        seen.append([item.key for item in store.search(("ann",))])
        remember("likes tea")
        store.put(("ann",), "diet", {"fact": "eats fish"})
        store.delete(("ann",), "town")
        seen.append([(item.key, item.value) for item in store.search(("ann",))])
        return seen

    store = kind()
    for key in ("town", "diet"):
        store.put(("ann",), key, {"fact": f"her {key}"})
    with make(keep="all").run() as run:
        recorded = program(store)
    assert dict(recorded[-1]) == {"new": {"fact": "likes tea"}, "diet": {"fact": "eats fish"}}
    empty = InMemoryStore()
    with agenttape.use_cassette(run.path):
        assert program(empty) == recorded
        assert asyncio.run(empty.aget(("ann",), "new")).value == {"fact": "likes tea"}
    assert empty.search(()) == []


class ListSession:
    """A session that derives from nothing."""

    session_settings = None

    def __init__(self, session_id, place):
        self.session_id, self.items = session_id, []

    async def get_items(self, limit=None):
        return list(self.items)

    async def add_items(self, items):
        self.items += items

    async def pop_item(self):
        return self.items.pop()

    async def clear_session(self):
        self.items.clear()


def windowed(name, place):
    return SQLiteSession(name, place, session_settings=SessionSettings(limit=3))


@pytest.mark.parametrize("kind", [SQLiteSession, windowed, ListSession])
async def test_a_later_turn_of_a_session(make, provider, tmp_path, kind):
    provider.respond(counting)
    agent = Agent("helper", model=OpenAIChatCompletionsModel("m", AsyncOpenAI(api_key="dummy")))

    async def turns(session, *numbers):
        return [(await Runner.run(agent, f"Question {n}", session=session)).final_output for n in numbers]

    live, empty = kind("ann", tmp_path / "live.db"), kind("ann", tmp_path / "empty.db")
    await turns(live, 1, 2, 3, 4)
    async with make(keep="all").run() as run:
        recorded = await turns(live, 5, 6)
    with agenttape.use_cassette(run.path, gaps="error"):
        assert await turns(empty, 5, 6) == recorded
    assert recorded[0] == ("I have seen 4." if kind is windowed else "I have seen 9.")
    assert (provider.hits, await empty.get_items()) == (6, [])


def test_a_state_that_was_not_kept_fails_the_replay(make, provider):
    agent = create_agent(model(), checkpointer=InMemorySaver())
    turn(agent, "long " * 2000)
    with make(keep="all", max_bytes=5000).run() as run:
        turn(agent, 2)
    with pytest.raises(agenttape.CassetteError, match=r"starting_state cannot be built: .*max_bytes"):
        with agenttape.use_cassette(run.path):
            turn(agent, 2)


def test_a_cache_and_a_rate_limiter_work_as_without_it(make, provider):
    class Limiter(InMemoryRateLimiter):
        asked = 0

        def acquire(self, *, blocking=True):
            self.asked += 1

    cached = model(cache=InMemoryCache(), rate_limiter=Limiter())
    with make().run():
        assert cached.invoke("Hi").content == cached.invoke("Hi").content
    assert (provider.hits, cached.rate_limiter.asked) == (1, 1)
