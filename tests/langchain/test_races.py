"""Batches and parallel tools replay as they ran. AGENTTAPE_REPLAYS sets how often."""

import asyncio
import itertools
import os
import time

import pytest
from langchain_core.tools import tool

from agenttape import use_cassette
from tests.langchain.kit import agent, ask, model
from tests.support.server import Calls

REPLAYS = int(os.environ.get("AGENTTAPE_REPLAYS", 5))


def repeats(path, provider, program, ran=()):
    with use_cassette(path, mode="record"):
        recorded = program()
    hits, bodies = provider.hits, len(ran)
    for _ in range(REPLAYS):
        with use_cassette(path):
            assert program() == recorded
    assert (provider.hits, len(ran)) == (hits, bodies)
    return recorded


@pytest.mark.parametrize("awaited", [False, True])
def test_each_of_a_batch_of_equal_prompts_gets_its_own_answer(path, provider, awaited):
    numbers = itertools.count()
    provider.respond(lambda request: f"Answer {next(numbers)}")
    chat = model()

    def program():
        samples = asyncio.run(chat.abatch(["q"] * 6)) if awaited else chat.batch(["q"] * 6)
        texts = [sample.content for sample in samples]
        return texts, chat.invoke(f"Pick one of {texts}").content

    assert len(set(repeats(path, provider, program)[0])) == 6


@pytest.mark.parametrize("how", ["raises", "interrupts"])
def test_the_sibling_of_a_sync_tool_that_stops_the_run_still_starts(path, provider, how):
    pytest.importorskip("langchain.agents.middleware")
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import interrupt

    ran = []

    @tool
    def stop() -> str:
        """Stops the run."""
        ran.append("stop")
        time.sleep(0.1)
        if how == "raises":
            raise KeyError("stopped")
        return interrupt("Go on?")

    @tool
    def slow() -> str:
        """Takes a while."""
        ran.append("slow")
        time.sleep(0.2)
        return "Done."

    provider.replies(Calls(("stop", {}), ("slow", {})))
    chat = model()

    def program():
        graph = agent(chat, [stop, slow], checkpointer=InMemorySaver())
        try:
            return graph.invoke(ask(), {"configurable": {"thread_id": "1"}})["__interrupt__"][0].value
        except KeyError as error:
            return error.args[0]

    assert repeats(path, provider, program, ran) == {"raises": "stopped", "interrupts": "Go on?"}[how]
    assert sorted(ran) == ["slow", "stop"]
