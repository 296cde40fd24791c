"""Gemini through the proxy."""

import sys

import agenttape
from tests.proxy.support import Proxy
from tests.proxy.support import agenttape as command

PROGRAM = """
import json, os, urllib.request
url = os.environ["GOOGLE_GEMINI_BASE_URL"] + "/v1beta/models/gemini-test:streamGenerateContent"
body = json.dumps({"contents": [{"role": "user", "parts": [{"text": "Hello"}]}]}).encode()
headers = {"content-type": "application/json", "x-goog-api-key": os.environ["GOOGLE_API_KEY"]}
chunks = json.load(urllib.request.urlopen(urllib.request.Request(url, body, headers)))
print([chunk["candidates"][0]["content"]["parts"][0]["text"] for chunk in chunks])
"""


def test_events_are_recorded_and_then_served_as_an_array(provider, path):
    provider.replies("Hi there.")
    body = {"contents": [{"role": "user", "parts": [{"text": "Hello"}]}]}
    with Proxy(path, "--mode", "record", "--upstream", f"gemini={provider.root}") as proxy:
        answer = proxy.ask(
            "/gemini/v1beta/models/gemini-test:streamGenerateContent?alt=sse&key=made-up-key", body
        )
    assert answer.body.count(b"data: ") == 2
    [event] = agenttape.load(path).events
    assert (event.kind, event.response["content"]) == ("llm", "Hi there.")
    assert "made-up-key" not in path.read_text()
    done = command("run", path, "--", sys.executable, "-c", PROGRAM)
    assert (done.returncode, done.stdout, provider.hits) == (0, "['Hi', ' there.']\n", 1), done.stderr
