"""`rerun`: a tool whose body is a part of the program."""

import asyncio
import socket
import threading
import uuid

import httpx
import pytest

import agenttape
from agenttape import MismatchError, ToolCall, UnplayedError, adapter
from tests.core.model import World, calls, edit, record, replay

RERUN = {"rerun": ["tool:delegate"]}


class Team(World):
    """Its `delegate` tool is a second agent."""

    system = "You look orders up."

    def __init__(self):
        super().__init__(
            calls("delegate", task="Order 7"), calls("lookup", "c2", order_id=7), "Shipped.", "OK."
        )

        @agenttape.tool
        def delegate(task):
            self.ran.append("delegate")
            return self.agent(task, self.system)

        self.delegate = delegate

    def __call__(self):
        return self.agent("Where is order 7?")


@pytest.mark.parametrize("recorded_with", [RERUN, {}])
def test_the_body_runs_over_served_calls(path, recorded_with, monkeypatch):
    record(path, Team(), **recorded_with)
    monkeypatch.setenv("AGENTTAPE_LOCKED", "1")
    team = Team()
    with agenttape.use_cassette(path, gaps="error", **RERUN) as tape:
        assert team() == "OK."
    assert team.ran == ["delegate"]
    assert [event.name for event in tape.tool_calls] == ["delegate", "lookup"]
    assert tape.usage == agenttape.load(path).usage and not tape.drift
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_a_change_inside_is_a_mismatch(path):
    record(path, Team(), **RERUN)
    team = Team()
    team.system = "You refund orders."
    with pytest.raises(MismatchError, match="refund"):
        replay(path, team, **RERUN)


def test_what_it_gives_the_model_is_compared(path):
    record(path, Team(), **RERUN)
    team = Team()
    team.delegate = agenttape.tool(lambda task: team.agent(task, team.system).upper(), name="delegate")
    with pytest.raises(MismatchError, match="SHIPPED"):
        replay(path, team, **RERUN)


def test_its_inner_events_must_be_played(path):
    record(path, Team(), **RERUN)
    team = Team()
    team.delegate = agenttape.tool(lambda task: "Shipped.", name="delegate")
    with pytest.raises(UnplayedError, match="3 events"):
        replay(path, team, **RERUN)


def test_an_inner_result_stands_once_and_can_be_edited(path):
    record(path, Team(), **RERUN)
    assert path.read_text().count("Order 7 shipped.") == 1
    edit(path, "Order 7 shipped.", "Order 7 is lost.")
    assert replay(path, Team(), **RERUN) == "OK."


def test_a_cassette_cannot_make_a_body_run(path):
    record(path, Team(), **RERUN)
    assert "rerun: true" in path.read_text()
    team = Team()
    assert replay(path, team) == "OK." and team.ran == []


def test_http_and_draws_inside_are_taped(path, provider):
    @agenttape.tool(rerun=True)
    def fetch():
        return httpx.post(f"{provider.url}/nowhere", json={}).status_code, uuid.uuid4()

    recorded = record(path, fetch)
    hits = len(provider.requests)
    assert [event.kind for event in agenttape.load(path).events] == ["tool", "http"]
    assert replay(path, fetch) == recorded and len(provider.requests) == hits


def test_the_guard_stays_on(path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = agenttape.tool(
            lambda: socket.create_connection(server.getsockname()).close(), name="c", rerun=True
        )
        record(path, connect)
        with pytest.raises(agenttape.NetworkBlockedError):
            replay(path, connect)


def test_a_real_tool_of_the_same_name_inside_is_still_served(path):
    ran = []
    inner = agenttape.tool(lambda query: ran.append(query), name="research")
    outer = agenttape.tool(lambda query: inner(query), name="research", rerun=True)
    record(path, lambda: outer("cats"))
    replay(path, lambda: outer("cats"))
    assert ran == ["cats"]


def test_async_bodies_generators_and_threads(path):
    world = World()

    @agenttape.tool(rerun=True)
    async def awaited():
        return await asyncio.gather(world.aask("a"), asyncio.to_thread(world.lookup, 1))

    @agenttape.tool(rerun=True)
    def streamed():
        yield world.ask("b")

    def program():
        return asyncio.run(awaited()), list(streamed())

    recorded = record(path, program)
    world.ran.clear()
    assert replay(path, program) == recorded and world.ran == []


def test_an_outcome_that_cannot_be_kept_needs_the_rerun(path):
    lock = agenttape.tool(lambda: threading.Lock(), name="lock")
    record(path, lock, rerun="tool:lock")
    assert replay(path, lock, rerun="tool:lock").acquire()
    with pytest.raises(agenttape.CassetteError, match=r'rerun=\["tool:lock"\]'):
        replay(path, lock)


def test_live_wins(path):
    record(path, Team(), **RERUN)
    team = Team()
    with agenttape.use_cassette(path, live="tool:delegate", **RERUN) as tape:
        team()
    assert team.ran == ["delegate"] and not tape.tool_calls[0].rerun


def test_a_live_model_drives_the_body_and_no_tool_runs(path):
    record(path, Team(), **RERUN)
    team = Team()
    team.replies[2] = "It left on Monday."
    with agenttape.use_cassette(path, live="llm", **RERUN) as tape:
        team()
    assert team.ran == ["model", "delegate", "model", "model", "model"]
    assert tape.tool_calls[0].result == "It left on Monday." and tape.drift


def test_extend_keeps_it_replayable(path):
    record(path, Team(), **RERUN)

    def longer():
        team = Team()
        team.replies = ["More."]
        return team(), team.ask("And?")

    assert replay(path, longer, mode="extend", **RERUN) == replay(path, longer, **RERUN) == ("OK.", "More.")


def test_under_a_script_the_body_runs_unless_it_has_a_stand_in():
    replies = [ToolCall("delegate", {"task": "x"}), "Inner.", "Outer."]
    team = Team()
    with agenttape.use_script(replies, **RERUN):
        assert team() == "Outer."
    assert team.ran == ["delegate"]
    team = Team()
    with agenttape.use_script([replies[0], "Outer."], {"delegate": "Stood in."}, **RERUN):
        assert team() == "Outer."
    assert team.ran == []


def test_an_adapters_default_leaves_a_format_1_event_served(path):
    ran = []

    def todo():
        call = adapter.Call("tool", "todo", {"arguments": {}})
        call.rerun_by_default = True
        return adapter.call(lambda: call, lambda: ran.append("todo") or "Noted.")

    record(path, todo)
    replay(path, todo)
    assert ran == ["todo"] * 2
    edit(path, "agenttape: 2", "agenttape: 1")
    replay(path, todo)
    assert ran == ["todo"] * 2
    replay(path, todo, rerun="tool:todo")
    assert ran == ["todo"] * 3
