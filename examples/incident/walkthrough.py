"""From a failure in production to a cassette for a test: python -m examples.incident.walkthrough FOLDER

A scripted server on this machine plays the model, so no key is needed.
"""

import json
import os
import sys
from pathlib import Path

from fastapi import FastAPI
from fastapi.testclient import TestClient

import agenttape
from examples.incident.app import FIXED, create_app
from tests.support.server import Calls, FakeProvider, Request


def model(request: Request) -> str | Calls:
    """It forgets its format over bad news, unless it is reminded."""
    if request.tool_results:
        text = "I am sorry, order 17 was cancelled."
        return json.dumps({"text": text}) if "bad news" in request.messages[0]["content"] else text
    if "Where" in request.last_text:
        return Calls(("order_status", {"order_id": 17}))
    return json.dumps({"text": "Hello! How can I help?"})


def send_again(app: FastAPI, cassette: Path) -> str:
    """Makes the request that a Recorder's file holds."""
    inputs = agenttape.load(cassette).inputs
    return TestClient(app).request(inputs["method"], inputs["path"], json=inputs["json"]).json()


def walk_through(folder: Path, provider: FakeProvider) -> Path:
    provider.respond(model)

    print("1. In production, the second turn of a chat fails.")
    app = create_app(incidents=folder)
    client = TestClient(app, raise_server_exceptions=False)
    for text in ("Hello, this is about order 17.", "Where is it?"):
        print(f"   {text} -> {client.post('/chat', json={'customer': 'ann', 'text': text}).status_code}")
    app.state.recorder.close()
    incident = max(folder.glob("*-POST-????????.yaml"))
    print(f"   Only that request was kept: {incident}")

    print("2. It fails again in replay, in an app that has never seen the first turn.")
    paid = provider.hits
    try:
        with agenttape.use_cassette(incident):
            send_again(create_app(), incident)
    except json.JSONDecodeError as error:
        print(f"   JSONDecodeError: {error}. Model calls paid for: {provider.hits - paid}")

    print("3. A fork serves the run up to the tool's result, and asks the model with the fixed prompt.")
    with agenttape.use_cassette(incident, fork=2):
        answer = send_again(create_app(instructions=FIXED), incident)
    print(f"   {answer} Model calls paid for: {provider.hits - paid}")

    fixed = incident.with_suffix(".new.yaml")
    print(f"4. That run is the cassette of a test, as in test_incident.py: {fixed}")
    return fixed


if __name__ == "__main__":
    with FakeProvider() as server:
        os.environ.update(server.env, LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")
        walk_through(Path(sys.argv[1] if sys.argv[1:] else "incidents"), server)
