import asyncio
import contextlib
import contextvars
import multiprocessing
import queue
import random
import threading
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing.pool import ThreadPool

import anyio
import pytest

import agenttape
from agenttape import use_cassette
from tests.core.model import World, calls, record, replay


def shuffled(items, seed):
    return random.Random(seed).sample(list(items), len(items))


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ThreadPool])
@pytest.mark.parametrize("workers", [1, 8])
def test_pool_jobs_are_unrelated_even_on_one_worker(path, world, pool, workers):
    def run(seed):
        with pool(workers) as running:
            return sorted(
                running.map(lambda n: (world.ask(f"q{n}"), world.lookup(n)), shuffled(range(50), seed))
            )

    live = record(path, lambda: run(0))
    assert len(agenttape.load(path).events) == 100
    assert all(replay(path, lambda seed=seed: run(seed)) == live for seed in range(1, 6))
    assert len(world.ran) == 100


def test_anyio_jobs_are_unrelated(path, world):
    async def run(order):
        return sorted([await anyio.to_thread.run_sync(world.lookup, n) for n in order])

    assert record(path, lambda: anyio.run(run, [1, 2])) == replay(path, lambda: anyio.run(run, [2, 1]))


def test_gathered_agents_replay_in_a_thousand_shuffled_runs(path, world):
    async def agent(n, chance):
        results = []
        for step in ("the same for all", f"own {n}", "the same again"):
            for _ in range(chance.randrange(4)):
                await asyncio.sleep(0)
            results.append(await world.aask(step))
        return [*results, world.lookup(n)]

    async def run(seed):
        chance = random.Random(seed)
        return sorted(await asyncio.gather(*(agent(n, chance) for n in shuffled(range(3), seed))))

    async def many():
        with use_cassette(path, mode="record"):
            live = await run(0)
        with use_cassette(path, match=agenttape.Match(unplayed="allow")):  # Keeps the hooks up meanwhile.
            for seed in range(1000):
                with use_cassette(path):
                    assert await run(seed) == live

    asyncio.run(many())
    assert len(world.ran) == 12


def test_identical_agents_each_follow_one_recorded_conversation(path):
    def run(real):
        def one(n):
            time.sleep(random.Random().random() / 500)
            return World(*([calls("lookup", f"c{n}", order_id=n % 2), f"Answer {n}"] if real else [])).agent(
                "Same"
            )

        with ThreadPoolExecutor(4) as pool:
            return sorted(pool.map(one, range(4)))

    live = record(path, lambda: run(True))
    assert all(replay(path, lambda: run(False)) == live for _ in range(30))


@pytest.mark.parametrize(
    "wrap", [lambda call: call, asyncio.ensure_future, asyncio.gather, lambda call: asyncio.wait_for(call, 5)]
)
def test_order_holds_within_a_task_also_when_a_framework_wraps_each_call(path, world, wrap):
    async def run(prompts):
        for prompt in prompts:
            await wrap(world.aask(prompt))

    record(path, lambda: asyncio.run(run("ab")))
    with pytest.raises(agenttape.MismatchError, match="out of order"):
        replay(path, lambda: asyncio.run(run("ba")))


def test_a_task_awaited_later_stays_unrelated(path, world):
    async def run(pause):
        async def background():
            await asyncio.sleep(pause)
            return await world.aask("background")

        task = asyncio.create_task(background())
        await asyncio.sleep(0.005)
        return await world.aask("main"), await task

    assert record(path, lambda: asyncio.run(run(0.02))) == replay(path, lambda: asyncio.run(run(0)))


def test_two_open_tapes_never_mix_through_one_pool(tmp_path, world):
    barrier = threading.Barrier(2)

    def run(name):
        with use_cassette(tmp_path / name, mode="record") as tape:
            barrier.wait()
            list(shared.map(world.ask, [f"{name}{n}" for n in range(100)]))
            barrier.wait()
        return {event.request["messages"][0]["content"][0] for event in tape.events}, len(tape.events)

    with ThreadPoolExecutor(3) as shared, ThreadPoolExecutor(2) as runners:
        assert list(runners.map(run, "ab")) == [({"a"}, 100), ({"b"}, 100)]


@pytest.fixture
def worker():
    """Runs a job on a thread that is older than any tape."""
    jobs, results = queue.Queue(), queue.Queue()

    def work():
        for job in iter(jobs.get, None):
            try:
                results.put(job())
            except Exception as error:
                results.put(error)

    thread = threading.Thread(target=work)
    thread.start()
    yield lambda job: jobs.put(job) or results.get(timeout=10)
    jobs.put(None)
    thread.join()


def test_an_older_thread_uses_the_only_tape(path, world, worker):
    record(path, lambda: worker(lambda: world.refund(1)))
    assert replay(path, lambda: worker(lambda: world.refund(1))) == {"refunded": 1}
    assert len(world.ran) == 1


def test_an_older_thread_is_refused_among_several_tapes_unless_bound(tmp_path, world, worker):
    for name in "ab":
        record(tmp_path / name, lambda: world.refund(1))
    other = use_cassette(tmp_path / "b")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(other.__enter__).result()
        with use_cassette(tmp_path / "a"):
            assert worker(agenttape.bind(lambda: world.refund(1))) == {"refunded": 1}
        with pytest.raises(agenttape.TapeError, match="bind"), use_cassette(tmp_path / "a"):
            worker(lambda: world.refund(1))
        assert isinstance(pool.submit(other.__exit__, None, None, None).exception(), agenttape.TapeError)
    assert len(world.ran) == 2


@pytest.mark.filterwarnings("ignore::agenttape.TapeWarning")
def test_a_thread_that_outlives_its_replay_is_refused(path, world):
    record(path, list)
    go, seen = threading.Event(), []

    def late():
        go.wait()
        try:
            world.refund(1)
        except agenttape.TapeError as error:
            seen.append(str(error))

    with use_cassette(path):
        thread = threading.Thread(target=late)
        thread.start()
    go.set()
    thread.join()
    assert ("has ended" in seen[0], world.ran) == (True, [])


@pytest.mark.parametrize("action", ["always", "error"])
def test_a_thread_that_outlives_its_recording_runs_with_one_warning(path, world, caplog, action):
    go = threading.Event()
    with use_cassette(path, mode="record"):
        thread = threading.Thread(target=lambda: (go.wait(), world.refund(1), world.refund(2)))
        thread.start()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter(action)
        go.set()
        thread.join()
    (message,) = [str(each.message) for each in caught] + caplog.messages
    assert "refund was called" in message and "is not recorded" in message
    assert len(world.ran) == 2


def test_a_task_that_carries_no_tape_and_outlives_it_is_followed_into_a_thread(path, world):
    async def late(go):
        await go.wait()
        return await asyncio.to_thread(world.refund, 1)

    async def run(mode):
        go, carrying_no_tape = asyncio.Event(), contextvars.copy_context()
        with use_cassette(path, mode=mode):
            task = carrying_no_tape.run(asyncio.create_task, late(go))
        go.set()
        return await task

    with pytest.warns(agenttape.TapeWarning, match="is not recorded"):
        assert asyncio.run(run("record")) == {"refunded": 1}
    with pytest.raises(agenttape.TapeError, match="has ended"), pytest.warns(agenttape.TapeWarning):
        asyncio.run(run("replay"))
    assert len(world.ran) == 1


def test_work_for_another_process_is_refused_in_replay(path, tmp_path):
    record(path, list)
    mark = tmp_path / "ran"
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context) as executor, context.Pool(1) as pool:
        for start in (
            lambda: context.Process(target=mark.touch).start(),
            lambda: executor.submit(mark.touch),
            lambda: pool.apply(mark.touch),
        ):
            with pytest.raises(agenttape.TapeError, match="another process"), use_cassette(path):
                with contextlib.suppress(Exception):
                    start()
    assert not mark.exists()


def test_overlapping_calls_end_in_their_recorded_order(path):
    @agenttape.tool
    async def fetch(seconds):
        await asyncio.sleep(seconds)
        return seconds

    async def run():
        tasks = [asyncio.create_task(fetch(seconds)) for seconds in (0.2, 0)]
        return [await done for done in asyncio.as_completed(tasks)]

    assert record(path, lambda: asyncio.run(run())) == replay(path, lambda: asyncio.run(run())) == [0, 0.2]


def test_an_equal_call_of_another_thread_does_not_excuse_a_swap(path, world):
    def run(*steps):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(world.lookup, 1)
        return [step(1) for step in steps]

    record(path, lambda: run(world.lookup, world.refund))
    with pytest.raises(agenttape.MismatchError, match="out of order"):
        replay(path, lambda: run(world.refund, world.lookup))
