"""A clean run has no gap, and whatever does run in replay is reported."""

import asyncio
import json
import os

import pytest
from agents import (
    Agent,
    FunctionTool,
    Model,
    ModelResponse,
    ModelSettings,
    ModelTracing,
    RunConfig,
    Runner,
    SQLiteSession,
    ToolGuardrailFunctionOutput,
    Usage,
    WebSearchTool,
    function_tool,
    tool_input_guardrail,
)
from pydantic import BaseModel

import agenttape
from agenttape import GapError, ToolCall, use_cassette, use_script
from agenttape_openai_agents import ScriptedModel, sessions
from tests.openai_agents.support import client, edit, model, models, watch, ways
from tests.support.server import Calls

bodies = []
REFUND = Calls(("refund", {"order_id": 17}))


def refund(order_id: int) -> str:
    bodies.append(order_id)
    return "Refunded."


class Verdict(BaseModel):
    fair: bool


@tool_input_guardrail
def never(data):
    return ToolGuardrailFunctionOutput.reject_content("Not today.")


def clean(path, run):
    """Records and replays with gaps as errors, and returns what the run gave."""
    results = []
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode, gaps="error") as tape:
            results.append(run())
        assert list(tape.gaps) == []
    assert results[0] == results[1]
    return results[0]


CASES = {
    "a function tool": (lambda other: {"tools": [function_tool(refund)]}, [REFUND]),
    "a handoff": (lambda other: {"handoffs": [other]}, [Calls(("transfer_to_billing", {}))]),
    "two handoffs at once": (
        lambda other: {"handoffs": [other, other.clone(name="sales")]},
        [Calls(("transfer_to_billing", {}), ("transfer_to_sales", {}))],
    ),
    "an agent as a tool": (
        lambda other: {"tools": [other.as_tool("ask", "Asks.")]},
        [Calls(("ask", {"input": "Why?"})), "Because."],
    ),
    "rejected arguments": (
        lambda other: {"tools": [function_tool(refund)]},
        [Calls(("refund", {"order_id": "seventeen"}))],
    ),
    "an unknown tool": (lambda other: {}, [Calls(("made_up", {}))]),
    "a disabled tool": (
        lambda other: {"tools": [function_tool(refund, is_enabled=lambda context, agent: False)]},
        [REFUND],
    ),
    "a tool guardrail": (
        lambda other: {"tools": [function_tool(refund, tool_input_guardrails=[never])]},
        [REFUND],
    ),
}


@pytest.mark.parametrize(("api", "way"), [("responses", "run"), ("chat", "run_streamed"), ("own", "run")])
@pytest.mark.parametrize("case", CASES)
def test_what_the_runner_answers_is_no_gap(provider, path, api, way, case):
    arguments, replies = CASES[case]
    provider.replies(*replies, "Done.")

    def run():
        other = Agent(name="billing", model=model(api, provider))
        agent = Agent(name="Support", model=model(api, provider), **arguments(other))
        seen = watch(agent, "Go.", way, run_config=RunConfig(tool_not_found_behavior="return_error_to_model"))
        return seen.error, seen.output

    assert clean(path, run) == (None, "Done.")
    assert "plumbing" not in path.read_text()
    if api != "own":  # Format 1 had no `settings`, which a custom model's events hold.
        edit(path, "agenttape: 2", "agenttape: 1")
        with use_cassette(path, gaps="error"):
            assert run() == (None, "Done.")


@models
def test_structured_output_is_no_gap(provider, path, api):
    provider.replies('{"fair": true}')
    tools = [WebSearchTool()] * (api != "chat")

    def run():
        agent = Agent(name="Judge", model=model(api, provider), output_type=Verdict, tools=tools)
        return watch(agent, "Go.").output

    assert clean(path, run) == Verdict(fair=True)


@ways
def test_a_rejected_approval_is_no_gap(provider, path, way):
    provider.replies(REFUND, "Done.")

    def run():
        tools = [function_tool(refund, needs_approval=True)]
        agent = Agent(name="Support", model=model("responses", provider), tools=tools)
        result = watch(agent, "Go.", way).result
        agent.model = model("responses", provider)  # A client does not outlive its event loop.
        state = result.to_state()
        state.reject(result.interruptions[0])
        return watch(agent, state, way).output

    assert clean(path, run) == "Done."


def test_a_handoff_is_no_gap_in_a_script():
    def run(**more):
        agent = Agent(name="Support", handoffs=[Agent(name="billing", **more)], **more)
        return watch(agent, "Go.").output

    replies = [ToolCall("transfer_to_billing", {}), "Done."]
    with use_script(replies, gaps="error"):
        assert run() == "Done."
    scripted = ScriptedModel(replies, gaps="error")
    assert run(model=scripted) == "Done."


def test_a_handoff_is_no_gap_under_a_router_that_asks_the_provider_itself(provider, path):
    class Router(Model):
        def __init__(self):
            self.fallback = model("responses", provider)

        async def get_response(self, system_instructions, input, *args, **kwargs):
            reply = await client(provider.url).responses.create(model="gpt-4o-mini", input=input)
            return ModelResponse(reply.output, Usage(), reply.id)

        def stream_response(self, *args, **kwargs):
            return self.fallback.stream_response(*args, **kwargs)

    def run():
        agent = Agent(name="Support", model=Router(), handoffs=[Agent(name="billing", model=Router())])
        return watch(agent, "Go.").output

    provider.replies(Calls(("transfer_to_billing", {})), "Done.")
    assert clean(path, run) == "Done."


@models
def test_a_loop_round_the_model_that_runs_its_own_function_is_a_gap(provider, path, api):
    async def loop():
        items, rest = [{"role": "user", "content": "Go."}], ([function_tool(refund)], None, [])

        def ask():
            return model(api, provider).get_response(
                None, items, ModelSettings(), *rest, ModelTracing.DISABLED
            )

        items += (await ask()).to_input_items()
        output = refund(**json.loads(items[-1]["arguments"]))
        items.append({"type": "function_call_output", "call_id": items[-1]["call_id"], "output": output})
        await ask()

    provider.replies(REFUND, "Done.")
    with use_cassette(path, mode="record") as tape:
        asyncio.run(loop())
    assert [(gap.kind, gap.subject) for gap in tape.gaps] == [("untaped_tool", "tool:refund")]
    bodies.clear()
    with pytest.raises(GapError), use_cassette(path, gaps="error"):
        asyncio.run(loop())
    assert bodies == []


def test_an_invoker_that_only_looks_like_the_sdks_is_served(provider, path):
    class Invoker:
        def __agents_bind_function_tool__(self, tool):
            return self

        async def __call__(self, context, text):
            return refund(**json.loads(text))

    tool = FunctionTool("refund", "", function_tool(refund).params_json_schema, Invoker())
    provider.replies(REFUND, "Done.")
    bodies.clear()
    clean(path, lambda: watch(Agent(name="A", model=model("chat", provider), tools=[tool]), "Go.").output)
    assert bodies == [17]


def sqlalchemy_session(file):
    pytest.importorskip("aiosqlite")
    module = pytest.importorskip("agents.extensions.memory.sqlalchemy_session", exc_type=ImportError)
    return module.SQLAlchemySession.from_url("ann", url=f"sqlite+aiosqlite:///{file}", create_tables=True)


def async_session(file):
    module = pytest.importorskip("agents.extensions.memory.async_sqlite_session", exc_type=ImportError)
    return module.AsyncSQLiteSession("ann", file)


@pytest.mark.parametrize("make", [lambda file: SQLiteSession("ann", file), async_session, sqlalchemy_session])
def test_a_session_in_a_lasting_database_is_a_gap(provider, path, tmp_path, monkeypatch, make):
    async def run(file):
        session = make(file)
        try:
            await Runner.run(Agent(name="Support", model=model("chat", provider)), "Go.", session=session)
        finally:
            sizes.append(len(await session.get_items()))
            closing = session.engine.dispose() if hasattr(session, "engine") else session.close()
            if closing:
                await closing

    sizes = []
    provider.replies("Done.")
    with use_cassette(path, mode="record", gaps="error"):
        asyncio.run(run(tmp_path / "recorded.db"))
    monkeypatch.setattr(sessions, "_temporary_folders", (os.path.join(tmp_path, "temporary", ""),))
    (tmp_path / "temporary").mkdir()
    for file in (":memory:", tmp_path / "temporary" / "test.db"):
        with use_cassette(path, gaps="error"):
            asyncio.run(run(file))
    with pytest.raises(GapError, match=r"Session writes to .*real\.db"), use_cassette(path, gaps="error"):
        asyncio.run(run(tmp_path / "real.db"))
    assert sizes == [2, 2, 2, 0]


def test_a_probe_of_a_tool_runs_and_its_calls_are_served(provider, path):
    @agenttape.tool
    def is_open() -> bool:
        bodies.append("probe")
        return True

    tool = function_tool(refund, is_enabled=lambda context, agent: is_open())
    provider.replies("Done.")
    with use_cassette(path, mode="record"):
        watch(Agent(name="A", model=model("chat", provider), tools=[tool]), "Go.")
    assert "probe" in bodies
    bodies.clear()
    with use_cassette(path, gaps="error"):
        watch(Agent(name="A", model=model("chat", provider), tools=[tool]), "Go.")
    assert bodies == []
