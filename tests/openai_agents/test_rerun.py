"""Tools that are a part of the program, and what a served tool did to its run."""

import asyncio
import copy
import dataclasses
import json
import sys

import pytest
from agents import (
    Agent,
    FunctionTool,
    RunContextWrapper,
    Runner,
    Usage,
    custom_span,
    function_tool,
    get_current_span,
)
from agents.extensions.experimental.codex import Codex, TurnOptions, codex_tool
from agents.mcp import MCPServerStdio

import agenttape
from agenttape import MismatchError, use_cassette
from tests.openai_agents.support import assert_same, edit, model, replaying, twice, watch, ways
from tests.openai_agents.test_mcp import SCRIPT, ask, lookup
from tests.support.server import Calls

bodies, reruns = [], []
DELEGATION = (Calls(("delegate", {"task": "Find it."})), Calls(("search", {})), "Found.", "Done.")


@function_tool
def search() -> str:
    bodies.append("search")
    return "On the shelf."


def delegating(provider, instructions="Search.", mark=lambda function: function, **options):
    @function_tool(**options)
    @mark
    async def delegate(context: RunContextWrapper, task: str, depth: int = 1) -> str:
        reruns.append(task)
        inner = Agent(name="Finder", instructions=instructions, model=model("chat", provider), tools=[search])
        result = await Runner.run(inner, task)
        context.usage.add(result.context_wrapper.usage)
        return result.final_output

    return Agent(name="Boss", model=model("chat", provider), tools=[delegate])


@ways
def test_a_tool_that_runs_an_agent_is_a_gap_until_it_is_rerun(provider, path, way):
    provider.replies(*DELEGATION)
    with use_cassette(path, mode="record") as recording:
        live = watch(delegating(provider), "Go.", way)
    reruns.clear()
    with replaying(path, provider, bodies) as tape:
        served = watch(delegating(provider, "Changed."), "Go.", way)
    for each in (recording, tape):
        assert [(gap.kind, gap.subject) for gap in each.gaps] == [("unchecked_calls", "tool:delegate")]
    assert (reruns, served.usage, live.usage.requests) == ([], live.usage, 4)
    assert [data["type"] for data, _ in served.spans] == [data["type"] for data, _ in live.spans]

    with replaying(path, provider, bodies, rerun=["tool:delegate"], gaps="error"):
        assert_same(watch(delegating(provider), "Go.", way), live)
    assert reruns == ["Find it."]
    with pytest.raises(MismatchError, match="Changed"), use_cassette(path, rerun=["tool:delegate"]):
        watch(delegating(provider, "Changed."), "Go.", way)


@pytest.mark.parametrize("name", ["delegate", "hand_over"])
def test_the_decorator_asks_for_a_rerun_beneath_function_tool(provider, path, name):
    def run(instructions="Search."):
        agent = delegating(provider, instructions, agenttape.tool(rerun=True), name_override=name)
        return watch(agent, "Go.")

    provider.replies(Calls((name, {"task": "Find it."})), *DELEGATION[1:])
    with use_cassette(path, mode="record", gaps="error") as tape:
        live = run()
    assert [event.name for event in tape.events if event.kind == "tool"] == [name, "search"]
    reruns.clear()
    with replaying(path, provider, bodies, gaps="error"):
        assert_same(run(), live)
    assert reruns == ["Find it."]
    with pytest.raises(MismatchError, match="Changed"), use_cassette(path):
        run("Changed.")


def test_rerun_starts_no_mcp_server(provider, path, tmp_path):
    log = tmp_path / "log"

    async def run():
        parameters = {"command": sys.executable, "args": [SCRIPT, str(log)]}
        async with MCPServerStdio(parameters, client_session_timeout_seconds=60) as server:
            return await ask(provider, server)

    provider.replies(lookup(17), "Done.")
    with use_cassette(path, mode="record", rerun=["tool:*"], gaps="error"):
        live = asyncio.run(run())
    with replaying(path, provider, rerun=["tool:*"], gaps="error"):
        assert_same(asyncio.run(run()), live)
    assert log.read_text().split() == ["start", "body"]


@ways
@pytest.mark.parametrize("fails", [False, True])
def test_a_served_tools_usage_and_spans_come_back(provider, path, way, fails):
    @agenttape.tool
    def read_row() -> int:
        with custom_span("row", {"id": 1}):
            return 1

    @function_tool
    def query(context: RunContextWrapper) -> str:
        bodies.append("query")
        context.usage.add(Usage(requests=1, input_tokens=70, output_tokens=7, total_tokens=77))
        context.usage.total_tokens += 1000
        Usage().add(Usage(requests=5))
        with custom_span("database", {"table": "orders"}) as span:
            with custom_span("connect") as inner:
                inner.set_error({"message": "Slow.", "data": {"seconds": 3}})
            span.span_data.data["rows"] = read_row()
            with custom_span("hidden", disabled=True):
                pass
        get_current_span().set_error({"message": "Partial.", "data": None})
        if fails:
            raise ValueError("No more rows.")
        return "One row."

    provider.replies(Calls(("query", {}), ("query", {})), "Done.")
    config = {"run_config": {"tool_execution": {"max_function_tool_concurrency": 1}}}
    agent = Agent(name="A", model=model("responses", provider), tools=[query])
    live = twice(path, lambda: watch(agent, "Go.", way, **config), provider, bodies)
    assert live.usage.requests == 4 and live.usage.total_tokens > 2154
    names = [data["name"] for data, _ in live.spans if data.get("name") in ("connect", "row", "database")]
    assert names == ["connect", "row", "database"] * 2


def test_a_span_of_no_known_type_is_an_error_with_its_line(provider, path):
    @function_tool
    def query() -> str:
        with custom_span("database"):
            return "One row."

    provider.replies(Calls(("query", {})), "Done.")
    agent = Agent(name="A", model=model("chat", provider), tools=[query])
    with use_cassette(path, mode="record"):
        watch(agent, "Go.")
    edit(path, "CustomSpanData", "Path")
    with (
        pytest.raises(agenttape.CassetteError, match=r"(?s)\d.*no span of the type 'Path'"),
        use_cassette(path),
    ):
        watch(agent, "Go.")


def test_the_stream_of_an_agent_as_a_tool_comes_back(provider, path):
    def run():
        seen = []
        inner = Agent(name="Finder", model=model("responses", provider), tools=[search])
        tool = inner.as_tool("delegate", "", on_stream=lambda payload: seen.append(payload["event"]))
        outer = watch(Agent(name="Boss", model=model("responses", provider), tools=[tool]), "Go.")
        return outer.usage, [getattr(event, "data", event.type) for event in seen]

    provider.replies(Calls(("delegate", {"input": "Find it."})), *DELEGATION[1:])
    usage, events = twice(path, run, provider, bodies)
    assert usage.requests == 4 and "run_item_stream_event" in events


class Invoker:
    """Counts its calls."""

    def __init__(self):
        self.calls = 0

    def reset(self):
        self.calls = 0

    async def __call__(self, context, text):
        self.calls += 1
        return "Found."


def test_an_invoker_that_is_an_object_keeps_its_methods(provider, path):
    invoker = Invoker()
    tool = FunctionTool("find", "", search.params_json_schema, invoker, needs_approval=False)
    provider.replies(Calls(("find", {})), "Done.")
    for mode, calls in (("record", 1), ("replay", 0)):
        with use_cassette(path, mode=mode):
            seen = tool.on_invoke_tool
            assert isinstance(seen, Invoker) and seen == invoker and seen.__doc__ == "Counts its calls."
            seen.calls = 5
            assert invoker.calls == copy.deepcopy(seen).calls == 5
            seen.reset()
            agent = Agent(name="A", model=model("chat", provider), tools=[dataclasses.replace(tool)])
            assert watch(agent, "Go.").output == "Done."
            assert seen.calls == invoker.calls == calls


CODEX = """#!{python}
import sys
print(sys.stdin.read(), file=open({log!r}, "a"))
print({lines!r})
"""
COMMAND = {"id": "c1", "type": "command_execution", "command": "ls", "aggregated_output": ""}
LINES = [
    {"type": "thread.started", "thread_id": "thread-1"},
    {"type": "item.started", "item": {**COMMAND, "status": "in_progress"}},
    {"type": "item.completed", "item": {**COMMAND, "status": "completed", "exit_code": 0}},
    {"type": "item.completed", "item": {"id": "m1", "type": "agent_message", "text": "Tidied."}},
    {"type": "turn.completed", "usage": {"input_tokens": 50, "cached_input_tokens": 0, "output_tokens": 5}},
]


@pytest.fixture
def codex(tmp_path):
    """A program in the place of the Codex CLI, which notes each prompt."""
    program, log = tmp_path / "codex", tmp_path / "log"
    program.write_text(
        CODEX.format(python=sys.executable, log=str(log), lines="\n".join(map(json.dumps, LINES)))
    )
    program.chmod(0o755)
    return Codex(codex_path_override=str(program), api_key="made-up-codex-key"), log


posix = pytest.mark.skipif(sys.platform == "win32", reason="the program is started by its first line")


@posix
def test_the_codex_tool_streams_again_and_starts_no_process(provider, path, codex):
    def run(**options):
        events = []
        tool = codex_tool(
            codex=codex[0],
            on_stream=lambda payload: events.append(payload.event),
            default_thread_options=options,
        )
        return watch(Agent(name="A", model=model("responses", provider), tools=[tool]), "Go."), events

    provider.replies(Calls(("codex", {"inputs": [{"type": "text", "text": "Tidy up."}]})), "Done.")
    with use_cassette(path, mode="record", gaps="error"):
        live = run()
    with replaying(path, provider, gaps="error"):
        assert run() == live
    assert (len(live[1]), live[0].usage.requests) == (len(LINES), 3)
    with pytest.raises(MismatchError, match="danger-full-access"), use_cassette(path):
        run(sandbox_mode="danger-full-access")
    assert codex[1].read_text() == "Tidy up.\n"


@posix
def test_a_codex_thread_is_served(path, codex):
    def run():
        return asyncio.run(
            codex[0].start_thread().run("Tidy up.", TurnOptions(output_schema={"type": "object"}))
        )

    assert twice(path, run).final_response == "Tidied."
    assert codex[1].read_text() == "Tidy up.\n"
