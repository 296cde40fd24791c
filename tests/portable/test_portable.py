"""A run recorded under one framework replays under the others."""

import itertools

import pytest
from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI
from openai import AsyncOpenAI

from tests.portable import scenario
from tests.portable.scenario import MODEL, SYSTEM, TOOLS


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


@pytest.mark.usefixtures("many_tapes")
@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("recorder", FRAMEWORKS)
def test_a_recording_replays_under_every_other_framework(path, provider, monkeypatch, recorder, streamed):
    scenario.ran.clear()
    scenario.record(path, provider, recorder, streamed)
    monkeypatch.delenv("OPENAI_API_KEY")
    for player, streaming in itertools.product(FRAMEWORKS, [False, True]):
        scenario.replay(path, player, streaming)
    assert (provider.hits, len(scenario.ran)) == (3, 3)


@pytest.mark.parametrize(
    ("adapter", "run"),
    [("langchain", langchain), ("llamaindex", llamaindex), ("openai_agents", agents_responses)],
)
def test_every_adapters_committed_cassette_replays(provider, adapter, run):
    for cassette in scenario.committed(adapter, provider, run):
        scenario.replay(cassette, run)
