"""Each wrong way to test a server is loud, and its message gives the fix. One project is recorded and replayed."""

import os
import re
import socket
import subprocess

import pytest

from examples.fastapi_agent.test_app import wait_for
from tests.support.process import AGENTTAPE_CORE, OPENAI, run_python, warm_python
from tests.support.server import FakeProvider

APP = """
import asyncio, contextlib, threading
import fastapi, openai

REQUEST = {"model": "m", "messages": [{"role": "user", "content": "hi"}]}
go, done = threading.Event(), threading.Event()

def ask():
    return openai.OpenAI(max_retries=0).chat.completions.create(**REQUEST).choices[0].message.content

def later():
    go.wait(60)
    try:
        ask()
    finally:
        done.set()

@contextlib.asynccontextmanager
async def warm_up(app):
    await openai.AsyncOpenAI(max_retries=0).chat.completions.create(**REQUEST)
    yield

app = fastapi.FastAPI()
app.post("/ask")(ask)

@app.post("/later")
def ask_later(background: fastapi.BackgroundTasks):
    background.add_task(later)
"""
TESTS = """
import os
import fastapi, httpx, openai, pytest
from fastapi.testclient import TestClient
from langchain_core.language_models import FakeListChatModel

import agenttape, shop
from agenttape_langchain import AgentTapeCallbackHandler
from examples.fastapi_agent.test_app import serving

local = pytest.mark.agenttape(allow_hosts=["127.0.0.1"])

@pytest.fixture(scope="module")
def url():
    with serving(shop.app) as url:
        yield url

def test_own_server(tape, url):
    httpx.post(f"{url}/ask", timeout=60)

def test_other_process(tape):
    httpx.post(os.environ["OTHER"], timeout=60)

@local
def test_other_process_allowed():
    httpx.post(os.environ["OTHER"], timeout=60)

@local
def test_background(url):
    httpx.post(f"{url}/later", timeout=60)

def test_after_the_background():
    shop.go.set()
    shop.done.wait(60)

@pytest.fixture(scope="session")
def index():
    return openai.OpenAI(max_retries=0).embeddings.create(model="e", input="a")

@pytest.fixture(scope="session")
def taped_index():
    with agenttape.use_cassette("index.yaml"):
        return openai.OpenAI(max_retries=0).embeddings.create(model="e", input="a")

def test_index(tape, index, taped_index):
    pass

@pytest.fixture(scope="module")
def client():
    with TestClient(fastapi.FastAPI(lifespan=shop.warm_up)) as client:
        yield client

def test_lifespan(tape, client):
    pass

def handled(name):
    handler, app = AgentTapeCallbackHandler(name), fastapi.FastAPI()

    @app.post("/ask")
    def ask():
        return FakeListChatModel(responses=["ok"]).invoke(os.environ["QUESTION"], {"callbacks": [handler]}).content

    return app

def test_handler():
    with serving(handled("handler.yaml")) as url:
        httpx.post(f"{url}/ask", timeout=60)

def test_handler_whose_miss_reaches_the_test():
    try:
        TestClient(handled("seen.yaml")).post("/ask")
    except agenttape.MismatchError:
        pass
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """What pytest printed in each run."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "shop.py").write_text(APP)
    (folder / "test_shop.py").write_text(TESTS)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = {
        "record": ["--tape-mode=record"],
        "replay": [],
        "strict": ["--tape-gaps=error", "--tape-block-network", "-k", "index or lifespan or other_process"],
    }
    plain = ["-m", "pytest", "-pagenttape.pytest_plugin", "-v", "--tb=short", "--show-capture=no"]
    libraries = ("fastapi", "httpx", "pytest", "uvicorn", *OPENAI, *AGENTTAPE_CORE)
    libraries += ("langchain_core.language_models.fake_chat_models", "langchain_core.tools")
    python = warm_python(*libraries)
    with FakeProvider() as provider:
        env = {**provider.env, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "OTHER": f"http://127.0.0.1:{port}/ask"}
        command = [python, "-m", "uvicorn", "shop:app", "--port", str(port)]
        with subprocess.Popen(command, cwd=folder, env=os.environ | provider.env) as other:
            try:
                wait_for(port, other)
                return {
                    name: run_python(
                        *plain,
                        *more,
                        python=warm_python(*libraries),
                        cwd=folder,
                        env=env | {"QUESTION": name},
                        check=False,
                    ).stdout
                    for name, more in flags.items()
                }
            finally:
                other.terminate()


def outcomes(output, test):
    return re.findall(rf"::{test} (PASSED|FAILED|ERROR)", output)


def test_a_request_to_the_tests_own_server_fails_with_the_host_to_allow(runs):
    assert outcomes(runs["replay"], "test_own_server") == ["FAILED"]
    assert 'in this process, record again with allow_hosts=["127.0.0.1"].' in runs["replay"]
    assert 'allow_hosts=["127.0.0.1:' not in runs["replay"]


def test_a_server_in_another_process_is_a_gap(runs):
    for name in ("record", "replay"):
        assert re.search(r"test_other_process.yaml: unchecked_calls: .*\n.*\n.*agenttape exec", runs[name])
        assert re.search(r"test_other_process_allowed.yaml has no call.*\n.*agenttape exec", runs[name])
    assert "ERROR" in outcomes(runs["strict"], "test_other_process")


def test_a_background_task_that_outlives_its_test_is_refused(runs):
    assert "test_background.yaml, which has ended, and did not run. Wait for it" in runs["replay"]
    assert "test_background.yaml, which has ended. It runs for real" in runs["record"]


@pytest.mark.parametrize("fixture", ["session-scoped fixture `index`", "module-scoped fixture `client`"])
def test_a_wide_fixture_with_no_tape_is_named(runs, fixture):
    for name in ("record", "replay"):
        assert runs[name].count(f"through openai, with no tape. The {fixture} runs before") == 1
        assert "`taped_index`" not in runs[name]
    assert re.search(rf"--tape-block-network[\sE|]+The {fixture}", runs["strict"])
    assert "A real call was made" not in runs["strict"]


def test_a_handlers_miss_fails_the_test_unless_the_test_saw_it(runs):
    assert outcomes(runs["record"], "test_handler") == ["PASSED"]
    assert outcomes(runs["replay"], "test_handler") == ["FAILED"]
    assert outcomes(runs["replay"], "test_handler_whose_miss_reaches_the_test") == ["PASSED"]


def test_a_handler_under_a_server_is_reported_outside_pytest(tmp_path):
    source = """
import fastapi
from fastapi.testclient import TestClient
from agenttape.adapter import WayIn

way_in, app = WayIn("run.yaml", mode="record"), fastapi.FastAPI()

@app.get("/")
async def home():
    with way_in.run():
        pass

for _ in range(2):
    TestClient(app).get("/")
"""
    assert run_python("-c", source, cwd=tmp_path).stderr.count("agenttape exec CASSETTE") == 1
