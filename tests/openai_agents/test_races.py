"""Guardrails and parallel tools replay as they ran. AGENTTAPE_REPLAYS sets how often."""

import asyncio
import os

import pytest
from agents import (
    Agent,
    GuardrailFunctionOutput,
    InputGuardrailTripwireTriggered,
    RunHooks,
    Runner,
    UserError,
    function_tool,
    input_guardrail,
)

from agenttape import use_cassette
from tests.openai_agents.support import model, replaying
from tests.support.server import Calls

REPLAYS = int(os.environ.get("AGENTTAPE_REPLAYS", 3))
bodies = []


@function_tool
async def charge() -> str:
    """Charge the card."""
    bodies.append("charge")
    await asyncio.sleep(0.01)
    return "Charged."


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("turns", (0, 4, 12))
async def test_a_guardrail_that_trips_just_after_the_model_asks_for_a_tool(provider, path, turns, streamed):
    """When recording, it trips so many turns of the loop after the reply. In replay, it trips later."""
    replied = asyncio.Event()
    recording = True

    class Hooks(RunHooks):
        async def on_llm_end(self, *args):
            replied.set()

    @input_guardrail
    async def trip(context, agent, text):
        await replied.wait()
        if not recording:
            await asyncio.sleep(0.02)
        for _ in range(turns):
            await asyncio.sleep(0)
        return GuardrailFunctionOutput(None, True)

    agent = Agent(name="Shop", model=model("chat", provider), tools=[charge], input_guardrails=[trip])

    async def run():
        replied.clear()
        if not streamed:
            return await Runner.run(agent, "Pay.", hooks=Hooks())
        return [event async for event in Runner.run_streamed(agent, "Pay.", hooks=Hooks()).stream_events()]

    provider.respond(lambda request: "Paid." if request.tool_results else Calls(("charge", {})))
    with use_cassette(path, mode="record"), pytest.raises(InputGuardrailTripwireTriggered):
        await run()
    recording = False
    for _ in range(REPLAYS):
        with replaying(path, provider, bodies), pytest.raises(InputGuardrailTripwireTriggered):
            await run()


async def test_the_run_ends_with_the_first_error_and_not_with_a_siblings_clean_up(provider, path):
    @function_tool(failure_error_function=None)
    async def hold() -> str:
        """Holds a lock."""
        bodies.append("hold")
        try:
            return await asyncio.sleep(5)
        finally:
            raise OSError("clean-up failed")

    @function_tool(failure_error_function=None)
    async def fail() -> str:
        """Fails."""
        bodies.append("fail")
        await asyncio.sleep(0.05)
        raise KeyError("the cause")

    agent = Agent(name="Shop", model=model("chat", provider), tools=[hold, fail])
    provider.replies(Calls(("hold", {}), ("fail", {})))
    with use_cassette(path, mode="record"), pytest.raises(UserError, match="the cause"):
        await Runner.run(agent, "Go.")
    for _ in range(REPLAYS):
        with replaying(path, provider, bodies), pytest.raises(UserError, match="the cause"):
            await Runner.run(agent, "Go.")
