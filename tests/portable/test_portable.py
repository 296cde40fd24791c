"""A run recorded under one framework replays under the others."""

import asyncio
import itertools

import pytest
from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI
from openai import AsyncOpenAI

import agenttape
from tests.support.server import Calls

MODEL, SYSTEM, ANSWER = "gpt-4o-mini", "Be brief.", "Both were refunded."
PORTABLE = agenttape.Match(portable=True)
ran = []


def lookup_order(order_id: int) -> dict:
    """Find an order."""
    ran.append(order_id)
    return {"id": order_id, "paid": True, "note": None, "item": "café lamp"}


def refund(order_id: int, amount: float, reason: str = "broken") -> str:
    """Refund an order."""
    ran.append(amount)
    return f"Refunded {amount}."


TOOLS = [lookup_order, refund]


async def langchain(prompt, streamed):
    agent = create_agent(ChatOpenAI(model=MODEL, streaming=streamed), TOOLS, system_prompt=SYSTEM)
    return (await agent.ainvoke({"messages": [("user", prompt)]}))["messages"][-1].text


async def llamaindex(prompt, streamed):
    agent = FunctionAgent(llm=OpenAI(model=MODEL), tools=TOOLS, system_prompt=SYSTEM, streaming=streamed)
    return str(await agent.run(prompt))


async def agents_responses(prompt, streamed, model=MODEL):
    agent = Agent(
        name="support", instructions=SYSTEM, model=model, tools=[function_tool(tool) for tool in TOOLS]
    )
    if not streamed:
        return (await Runner.run(agent, prompt)).final_output
    result = Runner.run_streamed(agent, prompt)
    async for _ in result.stream_events():
        pass
    return result.final_output


async def agents_chat(prompt, streamed):
    return await agents_responses(prompt, streamed, OpenAIChatCompletionsModel(MODEL, AsyncOpenAI()))


FRAMEWORKS = [langchain, llamaindex, agents_responses, agents_chat]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("recorder", FRAMEWORKS)
def test_a_recording_replays_under_every_other_framework(path, provider, monkeypatch, recorder, streamed):
    provider.replies(
        Calls(("lookup_order", {"order_id": 1}), ("lookup_order", {"order_id": 2}), text="Let me look."),
        Calls(("refund", {"order_id": 1, "amount": 40})),
        ANSWER,
    )
    ran.clear()
    with agenttape.use_cassette(path, mode="record"):
        assert asyncio.run(recorder("Refund orders 1 and 2.", streamed)) == ANSWER
    monkeypatch.delenv("OPENAI_API_KEY")
    for player, streaming in itertools.product(FRAMEWORKS, [False, True]):
        with agenttape.use_cassette(path, match=PORTABLE) as tape:
            assert asyncio.run(player("Refund orders 1 and 2.", streaming)) == ANSWER
        tape.assert_tool_calls(["lookup_order", "lookup_order", "refund"])
        with (
            pytest.raises(agenttape.MismatchError, match="and 3"),
            agenttape.use_cassette(path, match=PORTABLE),
        ):
            asyncio.run(player("Refund orders 1 and 3.", streaming))
    assert (provider.hits, len(ran)) == (3, 3)
