"""Code that a replay started or adopted, heartbeats, and misses whose cause lies outside the call."""

import asyncio
import contextlib
import socket
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from queue import Queue
from typing import TypedDict

import pytest
import requests
import tenacity
import uvicorn
from starlette.background import BackgroundTask
from starlette.responses import Response

import agenttape
from agenttape import MismatchError, TapeError, UnplayedError, use_cassette
from tests.core.model import World, record

pytestmark = pytest.mark.filterwarnings("ignore::agenttape.TapeWarning")


@pytest.fixture
def world():
    return World()


def outcome(function, *args):
    try:
        return function(*args)
    except TapeError as error:
        return error


@pytest.mark.parametrize("library", ["asyncio", "uvloop"])
@pytest.mark.parametrize("way", ["call_soon", "call_soon_threadsafe", "call_later", "call_at"])
def test_a_callback_that_outlives_its_replay_is_refused(path, world, library, way):
    async def run():
        loop = asyncio.get_running_loop()
        result = loop.create_future()
        when = {"call_later": [0.01], "call_at": [loop.time() + 0.01]}.get(way, [])
        with use_cassette(path):
            getattr(loop, way)(*when, lambda: result.set_result(outcome(world.refund, 1)))
        return await result

    record(path, list)
    with asyncio.Runner(loop_factory=pytest.importorskip(library).new_event_loop) as runner:
        assert "has ended" in str(runner.run(run()))
    assert world.ran == []


@pytest.mark.parametrize("loop", ["asyncio", "uvloop"])
def test_a_servers_background_task_stays_tied_to_its_replay(path, world, loop):
    go, results = threading.Semaphore(0), Queue()

    def agent():
        go.acquire()
        results.put(outcome(world.refund, 1))

    async def app(scope, receive, send):
        await Response("ok", background=BackgroundTask(agent))(scope, receive, send)

    def run(**arguments):
        with use_cassette(path, **arguments):
            requests.post(f"http://{host}/")
            go.release()
            return results.get(timeout=20)

    pytest.importorskip(loop)
    server = uvicorn.Server(
        uvicorn.Config(app, loop=loop, lifespan="off", interface="asgi3", log_config=None)
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        host = f"127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener.dup()],), daemon=True)
        thread.start()
        try:
            go.release()
            requests.post(f"http://{host}/")
            results.get(timeout=20)
            run(mode="record")
            with pytest.raises(UnplayedError) as caught, use_cassette(path):
                requests.post(f"http://{host}/")
            assert f'allow_hosts=["{host}"]' in str(caught.value)
            assert 'unplayed="allow"' not in str(caught.value)

            run(mode="record", allow_hosts=[host])
            with pytest.raises(ZeroDivisionError), use_cassette(path, allow_hosts=[host]):
                requests.post(f"http://{host}/")
                raise ZeroDivisionError
            go.release()
            assert "has ended" in str(results.get(timeout=20))
            assert run(allow_hosts=[host]) == {"refunded": 1}
            assert len(world.ran) == 3
        finally:
            server.should_exit = True
            go.release(5)
            thread.join()


def test_an_older_job_stays_tied_and_its_thread_does_not(path, world):
    record(path, lambda: world.refund(1))
    step = threading.Barrier(2, timeout=20)

    def job():
        step.wait()
        world.refund(1)
        step.wait()
        step.wait()
        return outcome(world.refund, 2)

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(job)
        with use_cassette(path):
            step.wait()
            step.wait()
        step.wait()
        assert "has ended" in str(future.result())
        assert pool.submit(world.refund, 3).result() == {"refunded": 3}
    assert len(world.ran) == 2


@pytest.fixture
def older():
    """Runs a function on a thread that is older than any tape."""
    jobs, results = Queue(), Queue()
    thread = threading.Thread(target=lambda: [results.put(outcome(*job)) for job in iter(jobs.get, None)])
    thread.start()
    yield lambda *job: jobs.put(job) or results.get(timeout=20)
    jobs.put(None)
    thread.join()


def test_a_heartbeat_may_beat_more_or_less_often(site, path, older):
    url = site.on("/beat", "ok")

    def run(beats, posts=1, **arguments):
        with use_cassette(path, **arguments):
            assert [older(requests.get, url).text for _ in range(beats)] == ["ok"] * beats
            for _ in range(posts):
                older(requests.post, url)
            requests.get(url)

    run(2, mode="record")
    assert [event.optional for event in agenttape.load(path).events] == [True, True, False, False]
    for beats in (0, 1, 5):
        run(beats)
    for posts in (0, 2):
        with pytest.raises(MismatchError):
            run(2, posts)
    assert site.hits == 4


@pytest.mark.parametrize("way", ["tenacity", "with_retry"])
def test_a_miss_shows_the_error_that_caused_the_retry(path, world, way):
    from langchain_core.runnables import RunnableLambda

    def step(_):
        world.lookup(1)
        raise ValueError("no such column")

    record(path, lambda: [world.lookup(1), world.lookup(2)])
    if way == "tenacity":
        retrying = tenacity.retry(stop=tenacity.stop_after_attempt(2))(step)
    else:
        retrying = RunnableLambda(step).with_retry(stop_after_attempt=2, wait_exponential_jitter=False).invoke
    with pytest.raises(MismatchError, match="retry after ValueError: no such column"), use_cassette(path):
        retrying(None)


def test_a_miss_names_a_replayed_thread_id(path, tmp_path, world):
    from langgraph.graph import StateGraph

    saver = pytest.importorskip("langgraph.checkpoint.sqlite").SqliteSaver

    class State(TypedDict):
        count: int

    def run():
        graph = StateGraph(State).add_node("a", lambda s: world.lookup(s.get("count", 0)) and {"count": 1})
        with saver.from_conn_string(str(tmp_path / "threads.db")) as checkpointer:
            agent = graph.set_entry_point("a").compile(checkpointer)
            agent.invoke({}, {"configurable": {"thread_id": str(uuid.uuid4())}})

    record(path, run)
    with pytest.raises(MismatchError, match=r"replayed UUID.*empty checkpointer"), use_cassette(path):
        run()


def test_a_served_call_does_not_block_the_loop(site, path, world):
    import httpx

    blockbuster = pytest.importorskip("blockbuster")
    url = site.on("/", "ok")

    async def run(client):
        return await world.aask(str(uuid.uuid4())), world.lookup(1), (await client.get(url)).text

    clients = [httpx.AsyncClient(), httpx.AsyncClient()]
    live = record(path, lambda: asyncio.run(run(clients[0])))
    with contextlib.ExitStack() as stack:
        stack.enter_context(use_cassette(path))
        stack.enter_context(blockbuster.blockbuster_ctx())
        assert asyncio.run(run(clients[1])) == live
