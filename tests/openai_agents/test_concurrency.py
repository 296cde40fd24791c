"""Gathered agents with parallel tool calls, replayed in shuffled orders. AGENTTAPE_SHUFFLES sets how many."""

import asyncio
import os
import random

from agents import Agent, RunHooks, Runner, function_tool

from agenttape import use_cassette
from tests.openai_agents.support import model, replaying
from tests.support.server import Calls

SHUFFLES = int(os.environ.get("AGENTTAPE_SHUFFLES", "10"))
bodies = []


@function_tool
def price(item: str) -> str:
    """Look up a price."""
    bodies.append(item)
    return f"{item} costs {len(item)}"


class Jitter(RunHooks):
    """Lets other tasks run for a while before each call."""

    def __init__(self, chance):
        self.chance = chance

    async def on_tool_start(self, *args):
        for _ in range(self.chance.randrange(12)):
            await asyncio.sleep(0)

    on_llm_start = on_tool_start


def reply(request):
    customer = request.messages[0]["content"]
    if request.turn < 2:
        return Calls(
            *(("price", {"item": item}) for item in ("tea", "tea", f"{customer}'s cake {request.turn}"))
        )
    return f"{customer}: {', '.join(request.tool_results)}"


async def test_shuffled_replays(provider, path):
    agents = [Agent(name="Shop", model=model(api, provider), tools=[price]) for api in ("responses", "chat")]

    async def one(index, customer, hooks, streamed):
        if not streamed:
            return index, (await Runner.run(agents[index % 2], customer, hooks=hooks)).final_output
        result = Runner.run_streamed(agents[index % 2], customer, hooks=hooks)
        async for _ in result.stream_events():
            pass
        return index, result.final_output

    async def run(seed):
        chance = random.Random(seed)
        customers = list(enumerate(["Ann", "Bo", "Ann", "Cy"]))
        chance.shuffle(customers)
        return dict(
            await asyncio.gather(*(one(*each, Jitter(chance), chance.random() < 0.3) for each in customers))
        )

    provider.respond(reply)
    with use_cassette(path, mode="record"):
        live = await run(-1)
    assert live[1].count("costs") == 6
    for seed in range(SHUFFLES):
        with replaying(path, provider, bodies):
            assert await run(seed) == live, seed
