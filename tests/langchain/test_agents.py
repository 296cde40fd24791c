"""Whole agents: in a fresh process, at length, and in parallel."""

import asyncio
import json
import os
import random
import time

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool

import agenttape
from tests.langchain.kit import agent, ask, bodies, executor, looks_up, model, transcript, twice
from tests.support.process import run_python
from tests.support.server import Calls

SHUFFLES = int(os.environ.get("AGENTTAPE_SHUFFLES", "10"))

PROGRAM = """
import json, sys
import agenttape

def run(mode, folder):
    answers = []
    with agenttape.use_cassette(f"{folder}/block.yaml", mode=mode):
        from agenttape_langchain import AgentTapeCallbackHandler  # LangChain is first imported inside the tape.
        from tests.langchain import kit

        answers.append(kit.agent().invoke(kit.ask())["messages"][-1].content)
        answers.append(kit.executor().invoke({"input": "Order 18"})["output"])
    handler = AgentTapeCallbackHandler(f"{folder}/handler.yaml", mode=mode)
    answers.append(kit.executor(callbacks=[handler]).invoke({"input": "Order 19"})["output"])
    answers.append(kit.agent().invoke(kit.ask(), {"callbacks": [handler]})["messages"][-1].content)
    handler.close()
    return answers, kit.bodies
"""


def test_both_agents_replay_in_a_fresh_process_by_both_ways_in(tmp_path, provider):
    provider.respond(looks_up)
    program = {}
    exec(PROGRAM, program)
    answers, _ = program["run"]("record", tmp_path)
    done = run_python("-c", PROGRAM + "print(json.dumps(run('replay', sys.argv[1])))", tmp_path)
    assert json.loads(done.stdout) == [answers, []]
    assert (answers, provider.hits) == (["It shipped on Monday, by road."] * 4, 8)


def test_replies_that_are_fed_back_match_and_stay_unchanged(path, provider):
    def run():
        messages = []
        for turn in "abc":
            messages += [HumanMessage(turn)]
            messages += [model().invoke(messages)]
        return messages[1::2]

    twice(path, provider, run, freeze=False)
    assert path.read_text().count("continues") == 2


def test_the_ids_that_langgraph_draws_need_no_freezing(path, provider):
    provider.respond(looks_up)
    twice(path, provider, lambda: transcript(agent().invoke(ask())), freeze=False)


def test_a_stream_left_unread_does_not_reach_the_next_tape(tmp_path, provider):
    provider.replies("one two three", "four")
    with agenttape.use_cassette(tmp_path / "first.yaml", mode="record"):
        stream = model().stream("a")
        next(stream)
    _, tape = twice(tmp_path / "second.yaml", provider, lambda: model().invoke("b"))
    stream.close()
    assert len(tape.events) == len(agenttape.load(tmp_path / "first.yaml").events) == 1


def test_a_batch_of_fifty_on_eight_threads(path, provider):
    provider.respond(lambda request: request.last_text)
    prompts = [str(number) for number in range(50)]
    live, _ = twice(path, provider, lambda: model().batch(prompts, {"max_concurrency": 8}))
    assert [each.content for each in live] == prompts


@tool
def fetch(page: int) -> str:
    """Fetch a page."""
    bodies.append(page)
    return f"{page:03} " + "lorem ipsum " * 41 + "dolo"


def test_a_long_run_grows_in_step_with_its_texts(path, provider):
    steps = 30
    provider.respond(
        lambda request: Calls(("fetch", {"page": request.turn})) if request.turn < steps else "Done."
    )
    for run in (
        lambda: transcript(agent(tools=[fetch]).invoke(ask(), {"recursion_limit": 1000})),
        lambda: executor(tools=[fetch], max_iterations=None).invoke({"input": "a"}),
    ):
        twice(path, provider, run)
        assert path.stat().st_size < steps * 1500


class Jitter(BaseCallbackHandler):
    """Holds up each call by chance, so that parallel ones arrive in another order."""

    def __init__(self, seed):
        self.chance = random.Random(seed)

    def on_tool_start(self, *args, **kwargs):
        time.sleep(self.chance.random() / 500)

    on_chat_model_start = on_tool_start


def test_parallel_tools_in_gathered_agents_replay_in_any_order(path, provider):
    def respond(request):
        if request.tool_results:
            return f"Read {len(request.tool_results)} for {request.messages[0]['content']}."
        return Calls(*(("fetch", {"page": page}) for page in (1, 2, 2, len(request.last_text))))

    provider.respond(respond)
    graph, old = agent(tools=[fetch]), executor(tools=[fetch])

    async def one(question, config):
        if question == "executor":
            return (await old.ainvoke({"input": question}, config))["output"]
        if question == "thread":
            return (await asyncio.to_thread(graph.invoke, ask(question), config))["messages"][-1].content
        return (await graph.ainvoke(ask(question), config))["messages"][-1].content

    async def run(seed):
        questions = ["twin", "twin", "executor", "thread"]
        random.Random(seed).shuffle(questions)
        config = {"callbacks": [Jitter(seed)]}
        answers = await asyncio.gather(*(one(question, config) for question in questions))
        assert answers == [f"Read 4 for {question}." for question in questions]

    with agenttape.use_cassette(path, mode="record"):
        asyncio.run(run(0))
    before = provider.hits, len(bodies)
    for seed in range(1, SHUFFLES + 1):
        with agenttape.use_cassette(path):
            asyncio.run(run(seed))
    assert (provider.hits, len(bodies)) == before
