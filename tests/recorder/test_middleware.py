"""The ASGI middleware, in this process and on a real server."""

import asyncio
import contextvars
import random
import sys
import uuid
from contextlib import asynccontextmanager

import pytest
from fastapi import BackgroundTasks, FastAPI, HTTPException, WebSocket
from fastapi.testclient import TestClient

import agenttape
from benchmarks.recorder import under_load

ran = []


@agenttape.tool
def note(text):
    ran.append(text)
    return text


def build(recorder):
    @asynccontextmanager
    async def lifespan(app):
        app.state.started = True
        yield

    app = FastAPI(lifespan=lifespan)
    app.add_middleware(agenttape.RecorderMiddleware, recorder=recorder)

    @app.post("/draw")
    def draw(body: dict, tasks: BackgroundTasks):
        tasks.add_task(note, str(uuid.uuid4()))
        return note(f"{body['name']} {random.random()}")

    @app.get("/status/{code}")
    async def status(code: int):
        raise HTTPException(code, note(code))

    @app.websocket("/socket")
    async def socket(connection: WebSocket):
        await connection.accept()
        await connection.send_text(note(await connection.receive_text()))
        await connection.close()

    return app


def test_an_app_that_has_it_replays_with_its_draws(make, folder):
    app, secret = build(make(keep="all", sample=0.999999999)), "Zx81kPq7Lm02Vb55Rt93"
    headers = {"authorization": f"Bearer {secret}", "cookie": "a=b", "x-tenant": "acme"}
    body = {"name": "Ann", "password": "hunter2hunter2"}
    recorded = TestClient(app).post(f"/draw?api_key={secret[::-1]}", json=body, headers=headers).json()
    (file,) = folder.iterdir()
    inputs = agenttape.load(file).inputs
    assert not any(text in file.read_text() for text in (secret, secret[::-1], "hunter2", "a=b"))
    assert inputs["headers"]["x-tenant"] == "acme"

    ran.clear()
    with agenttape.use_cassette(file):
        assert (
            TestClient(app).request(inputs["method"], inputs["path"], json=inputs["json"]).json() == recorded
        )
    assert (ran, list(folder.iterdir())) == ([], [file])


def test_only_a_5xx_is_a_failure_and_other_protocols_pass(make, folder):
    app = build(make())
    with TestClient(app) as client:
        assert [client.get(f"/status/{code}").status_code for code in (404, 503)] == [404, 503]
        with client.websocket_connect("/socket") as connection:
            connection.send_text("hello")
            assert connection.receive_text() == "hello"
    assert app.state.started
    assert [agenttape.load(file).inputs["path"] for file in folder.glob("*.yaml")] == ["/status/503"]


async def test_a_request_that_begins_in_the_context_of_the_last_one(make, folder):
    """asyncio's transports do that on a connection that is kept alive, while a background task still runs."""

    async def app(scope, receive, send):
        note(scope["path"])
        if scope["path"] == "/first":
            await asyncio.create_task(request("/second"), context=contextvars.copy_context())

    async def request(path):
        await middleware({"type": "http", "method": "GET", "path": path, "headers": []}, None, None)

    middleware = agenttape.RecorderMiddleware(app, make(keep="all"))
    await request("/first")
    runs = map(agenttape.load, sorted(folder.glob("*.yaml")))
    assert [[event.result for event in run.events] for run in runs] == [["/first"], ["/second"]]


@pytest.mark.skipif(sys.platform == "win32", reason="the workers share a socket by its descriptor")
def test_two_workers_under_load(folder):
    files, _, recovered = under_load(folder, requests=80, at_once=10, loop="asyncio")
    assert 5 < files < 55
    assert recovered == 2
