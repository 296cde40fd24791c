"""Shell, apply_patch, custom and computer tools."""

import asyncio
import dataclasses
import json

import pytest
from agents import (
    Agent,
    ApplyPatchResult,
    ApplyPatchTool,
    Computer,
    ComputerProvider,
    ComputerTool,
    CustomTool,
    LocalShellTool,
    OpenAIResponsesModel,
    RunHooks,
    Runner,
    RunState,
    ShellCommandOutput,
    ShellResult,
    ShellTool,
)
from agents.tool_context import ToolContext

import agenttape
from agenttape import use_cassette, wire
from tests.openai_agents.support import ItemsModel, client, replaying, twice, watch, ways
from tests.support.traffic import Exchange, TrafficServer

bodies = []
DONE = wire.RESPONSES.load_reply({"content": "Done."}, {"model": "gpt-5.5"})["output"]
IDS = {"id": "item_1", "call_id": "call_1", "status": "completed"}
SHELL = {"type": "shell_call", **IDS, "action": {"commands": ["ls"], "timeout_ms": 500}}
LOCAL = {"type": "local_shell_call", **IDS, "action": {"type": "exec", "command": ["ls"], "env": {}}}
PATCH = {
    "type": "apply_patch_call",
    **IDS,
    "operation": {"type": "update_file", "path": "a.txt", "diff": "-a\n+b\n"},
}
CUSTOM = {"type": "custom_tool_call", **IDS, "name": "sql", "input": "SELECT 1"}
CLICK = {"type": "click", "x": 1, "y": 2, "button": "left"}
COMPUTER = {"type": "computer_call", **IDS, "pending_safety_checks": [], "actions": [CLICK]}


def ran(result):
    def body(*args, **kwargs):
        bodies.append(args)
        if isinstance(result, Exception):
            raise result
        return result

    return body


class Editor:
    create_file = update_file = delete_file = ran(ApplyPatchResult("completed", "Patched."))


class Desktop(Computer):
    environment, dimensions = "browser", (800, 600)
    screenshot = ran("c2NyZWVu")
    click = double_click = scroll = type = wait = move = keypress = drag = ran(None)


def factory():
    return ComputerTool(ComputerProvider(ran(Desktop()), ran(None)))


@pytest.fixture
def server():
    with TrafficServer() as running:
        yield running


def queue(server, item, way):
    for output in ([item], DONE):
        body = {**wire.RESPONSES.load_reply({}, {"model": "gpt-5.5"}), "output": output}
        if way == "run":
            server.waiting.append(Exchange("", {}, json.dumps(body)))
        else:
            event = json.dumps({"type": "response.completed", "response": body, "sequence_number": 0})
            server.waiting.append(Exchange("", {}, f"data: {event}\n\n", content_type="text/event-stream"))


def operator(server, tool, name="gpt-5.5"):
    return Agent(name="Operator", model=OpenAIResponsesModel(name, client(server.url)), tools=[tool])


CASES = {
    "shell": (
        ShellTool(ran(ShellResult([ShellCommandOutput("a.txt")]))),
        SHELL,
        {"commands": ["ls"], "timeout_ms": 500},
    ),
    "failing shell": (ShellTool(ran(OSError("no shell"))), SHELL, {"commands": ["ls"], "timeout_ms": 500}),
    "local shell": (LocalShellTool(ran("a.txt")), LOCAL, LOCAL["action"]),
    "apply_patch": (ApplyPatchTool(Editor()), PATCH, PATCH["operation"]),
    "custom": (CustomTool("sql", "Run a query.", ran("1")), CUSTOM, "SELECT 1"),
    "computer": (ComputerTool(Desktop()), COMPUTER, {"actions": [CLICK]}),
    "computer factory": (factory(), COMPUTER, {"actions": [CLICK]}),
}


@ways
@pytest.mark.parametrize(("tool", "item", "arguments"), CASES.values(), ids=CASES)
def test_a_tool_replays_and_does_not_run(server, path, way, tool, item, arguments):
    queue(server, item, way)
    before = len(bodies)
    assert twice(path, lambda: watch(operator(server, tool), "Go", way), server, bodies).output == "Done."
    assert len(bodies) > before
    assert [event.arguments for event in agenttape.load(path).tool_calls] == [arguments]


def test_hooks_get_the_tool_itself(path):
    tool = CASES["shell"][0]

    class Hooks(RunHooks):
        async def on_tool_start(self, context, agent, given):
            assert given is tool

    def run():
        agent = Agent(name="Operator", model=ItemsModel([SHELL], []), tools=[tool])
        return Runner.run_sync(agent, "Go", hooks=Hooks()).raw_responses[0].output

    assert twice(path, run, bodies=bodies)[0].type == "shell_call"


def test_a_direct_call_of_a_custom_tool(path):
    context = ToolContext(None, tool_name="sql", tool_call_id="call_1", tool_arguments="SELECT 1")
    assert twice(path, lambda: CASES["custom"][0].on_invoke_tool(context, "SELECT 1"), bodies=bodies) == "1"


def test_the_preview_model_is_told_of_a_screen_that_no_factory_made(server, path):
    queue(server, COMPUTER, "run")
    twice(path, lambda: watch(operator(server, factory(), "computer-use-preview"), "Go"), server, bodies)
    assert server.requests[0]["tools"][0]["display_width"] == 800


def test_a_live_computer_is_made_and_disposed_of(server, path):
    queue(server, COMPUTER, "run")
    bodies.clear()
    with use_cassette(path, mode="record"):
        watch(operator(server, factory()), "Go")
    live = len(bodies)
    with replaying(path, server, live="tool:computer"):
        assert watch(operator(server, factory()), "Go").output == "Done."
    assert (live, len(bodies)) == (4, 8)


@pytest.mark.parametrize("name", ["shell", "apply_patch", "custom"])
def test_approval_and_resume_from_a_saved_state(server, path, name):
    async def run():
        agent = operator(server, tool)
        state = await RunState.from_json(agent, (await Runner.run(agent, "Go")).to_state().to_json())
        state.approve(state.get_interruptions()[0])
        return (await Runner.run(agent, state)).final_output

    tool = dataclasses.replace(CASES[name][0], needs_approval=True)
    queue(server, CASES[name][1], "run")
    assert twice(path, lambda: asyncio.run(run()), server, bodies) == "Done."
    assert len(agenttape.load(path).tool_calls) == 1
