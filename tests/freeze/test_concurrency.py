"""Tasks and threads that draw at one site get their own values, whatever the timing."""

import asyncio
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from uuid import uuid4

import pytest

import agenttape
from tests.freeze.programs import record, replay, send
from tests.support.server import Calls

chance = random.Random(0)


def step(job):
    return send(f"{job} {uuid4()} {datetime.now()} {random.random()}")


def work(job):
    for _ in range(2):
        time.sleep(chance.random() / 1000)
        step(job)


async def awork(job):
    for _ in range(2):
        for _ in range(chance.randrange(8)):
            await asyncio.sleep(0)
        step(job)


async def gathered():
    # Lists are not plain arguments: only the order of birth tells these apart.
    for _ in range(2):
        await asyncio.gather(*(awork([n]) for n in range(6)))


async def nested():
    async def agent(job):
        for turn in range(2):
            await asyncio.create_task(awork([job, turn]))
        await asyncio.to_thread(work, [job])

    await asyncio.gather(*(agent([n]) for n in range(4)))


async def queued():
    jobs = list(range(8))

    async def worker():
        while jobs:
            await awork(jobs.pop())

    await asyncio.gather(worker(), worker(), worker())


def pooled():
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, [[n] for n in range(8)]))


def threaded():
    threads = [threading.Thread(target=work, args=([n],)) for n in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


@pytest.mark.parametrize("shape", [gathered, nested, queued, pooled, threaded])
def test_shuffled_replays_match(path, shape):
    def program():
        return asyncio.run(shape()) if asyncio.iscoroutinefunction(shape) else shape()

    record(path, program)
    # Which worker takes which job also decides the order of calls.
    match = agenttape.Match(order="any" if shape is queued else "strict")
    for _ in range(15):
        with agenttape.use_cassette(path, match=match) as tape:
            program()
        assert len(tape.events) == len(agenttape.load(path).events)


def test_tasks_that_follow_one_another_write_a_plain_list(path):
    async def draw():
        return str(uuid4())

    async def main(idle):
        ids = []
        for _ in range(3):
            for _ in range(idle):
                await asyncio.create_task(asyncio.sleep(0))
            ids.append(await asyncio.create_task(draw()))
        return ids

    ids = record(path, lambda: asyncio.run(main(0)))
    assert list(agenttape.load(path).draws["uuid"].values()) == [ids]
    assert replay(path, lambda: asyncio.run(main(2))) == ids


def test_stray_tasks_and_threads_shift_nothing(path):
    async def main(stray):
        for _ in range(stray):
            threading.Thread(target=int).start()
        strays = [asyncio.create_task(asyncio.sleep(0.01)) for _ in range(stray)]
        pooled()
        await gathered()
        await asyncio.gather(*strays)

    record(path, lambda: asyncio.run(main(1)))
    for stray in (0, 2):
        with agenttape.use_cassette(path) as tape:
            asyncio.run(main(stray))
        assert len(tape.events) == 40


def test_two_open_tapes_never_mix(tmp_path, set_zone):
    async def run(name, mode):
        values = []
        async with agenttape.use_cassette(tmp_path / name, mode=mode):
            for _ in range(5):
                values.append((uuid4(), datetime.now(), random.random()))
                await asyncio.sleep(0)
        return values

    async def both():
        return await asyncio.gather(run("b", "replay"), run("a", "replay"))

    set_zone("JST-9")
    a = asyncio.run(run("a", "record"))
    set_zone("EST5")
    b = asyncio.run(run("b", "record"))
    set_zone("CET-1")
    assert asyncio.run(both()) == [b, a]
    assert time.strftime("%Z") == "CET"


def test_a_thread_that_carries_no_tape_gets_real_values(path):
    with ThreadPoolExecutor(1) as pool:
        go = threading.Event()
        outside = pool.submit(lambda: go.wait() and uuid4())
        record(path, lambda: (go.set(), outside.result()))
    assert agenttape.load(path).draws == {}


def test_whole_agents_that_run_at_once_keep_their_own_values(path, provider):
    from langchain.agents import create_agent
    from langchain.agents.middleware import dynamic_prompt
    from langchain_openai import ChatOpenAI

    @dynamic_prompt
    def stamped(request):
        return f"Request {uuid4()} at {datetime.now()}"

    def lookup(order: int) -> str:
        """Find an order."""
        time.sleep(chance.random() / 50)
        return "shipped"

    async def main():
        agent = create_agent(ChatOpenAI(model="gpt-4o-mini"), [lookup], middleware=[stamped])
        runs = await asyncio.gather(*(agent.ainvoke({"messages": f"Customer {n}"}) for n in range(6)))
        return [run["messages"][-1].content for run in runs]

    provider.respond(lambda request: "done" if request.tool_results else Calls(("lookup", {"order": 1})))
    assert record(path, lambda: asyncio.run(main())) == ["done"] * 6
    for _ in range(3):
        assert replay(path, lambda: asyncio.run(main())) == ["done"] * 6
    assert provider.hits == 12
