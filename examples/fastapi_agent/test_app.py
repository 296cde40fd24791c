"""Replays with no key and no provider. To record again: pytest examples/fastapi_agent --tape-mode=record"""

import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import uvicorn
from fastapi.testclient import TestClient

import agenttape
from examples.fastapi_agent.app import build_index, create_app

HERE = Path(__file__).parent
QUESTION = {"text": "Order 1042 arrived broken. Please refund it."}


@pytest.fixture(autouse=True)
def ledger(tmp_path, monkeypatch):
    monkeypatch.setenv("LEDGER", str(tmp_path / "ledger.txt"))
    return tmp_path / "ledger.txt"


@pytest.fixture(scope="session")
def index():
    """No test's tape covers a session fixture, so it has a cassette of its own."""
    with agenttape.use_cassette(HERE / "cassettes/index.yaml"):
        return build_index()


@contextmanager
def serving(app):
    """uvicorn in a thread. Leaving the block waits for its requests and their background tasks."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def test_with_the_test_client(tape, ledger):
    with TestClient(create_app()) as client:  # The lifespan builds the index, inside the test's tape.
        reply = client.post("/ask", json=QUESTION)

    assert "1042" in reply.json()["answer"]
    tape.assert_called_with("refund", order_id=1042)
    assert ledger.exists() == (tape.mode == "record")


def test_a_background_task(tape, index):
    with TestClient(
        create_app(index)
    ) as client:  # It returns from a request once its background tasks are done.
        ticket = client.post("/tickets", json=QUESTION).json()["ticket"]
        assert "1042" in client.get(f"/tickets/{ticket}").json()["answer"]

    tape.assert_tool_calls(["refund"])


@pytest.mark.agenttape(allow_hosts=["127.0.0.1"])
def test_with_uvicorn_in_a_thread(tape, index):
    with serving(create_app(index)) as url:
        reply = httpx.post(f"{url}/ask", json=QUESTION, timeout=60)

    assert "1042" in reply.json()["answer"]
    tape.assert_tool_calls(["refund"])


@pytest.mark.skipif(sys.platform == "win32", reason="terminate() is a kill there")
def test_in_a_process_of_its_own(pytestconfig, ledger):
    """The test has no tape. The server has one, and its exit status is the verdict."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    mode = pytestconfig.getoption("--tape-mode")
    on_tape = ["agenttape", "exec", HERE / "cassettes/process.yaml", *(["--mode", mode] if mode else [])]
    uvicorn_command = [sys.executable, "-m", "uvicorn", "app:app", "--port", str(port)]

    with subprocess.Popen([sys.executable, "-m", *on_tape, "--", *uvicorn_command], cwd=HERE) as server:
        try:
            wait_for(port, server)
            reply = httpx.post(f"http://127.0.0.1:{port}/ask", json=QUESTION, timeout=60)
        finally:
            server.terminate()

    assert server.returncode == 0
    assert "1042" in reply.json()["answer"]
    assert ledger.exists() == (mode == "record")


def wait_for(port, server):
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    pytest.fail(f"the server exited with {server.returncode}")
