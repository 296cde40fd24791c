"""Telemetry, traces and the version check, all switched on, reach no cassette, and a replay sends none."""

import json

from tests.support.process import run_python
from tests.support.server import FakeProvider

PROGRAM = """
import json, os, sys, types, urllib.request

def only_loopback(event, args):
    if event == "socket.getaddrinfo" and args[0] != "127.0.0.1":
        raise OSError(f"{args[0]} is not loopback")

sys.addaudithook(only_loopback)
path, collector = sys.argv[1:]

import crewai_core.version
from crewai.events import crewai_event_bus
from crewai.telemetry import telemetry

import agenttape
from tests.crewai.support import crew

# The addresses are constants, so they are changed before anything is switched on.
telemetry.CREWAI_TELEMETRY_BASE_URL = collector
crewai_core.version.request = types.SimpleNamespace(
    urlopen=lambda url, timeout: urllib.request.urlopen(f"{collector}/version", timeout=timeout)
)
for name in ("CREWAI_DISABLE_TELEMETRY", "OTEL_SDK_DISABLED", "CREWAI_DISABLE_VERSION_CHECK", "CI"):
    os.environ.pop(name, None)
os.environ.update(CREWAI_TRACING_ENABLED="true", CREWAI_USER_PAT="made-up", CREWAI_PLUS_URL=collector)
sender = telemetry.Telemetry()
sender._initialized = False
sender.__init__()

for mode in ("record", "replay"):
    urllib.request.urlopen(f"{collector}/embeddings?{mode}", b"{}")
    with agenttape.use_cassette(path, mode=mode, gaps="error") as tape:
        answer = crew(verbose=True).kickoff().raw
        crewai_event_bus.flush()
        sender.provider.force_flush()
    print("RESULT", json.dumps([answer, [event.kind for event in tape.events]]), flush=True)
"""


def test_nothing_that_crewai_sends_home_breaks_a_tape(provider, path, tmp_path):
    provider.respond(lambda request: "Shipped.")
    env = {**provider.env, "HOME": tmp_path, "XDG_CACHE_HOME": tmp_path, "CREWAI_STORAGE_DIR": tmp_path}
    with FakeProvider() as collector:
        output = run_python("-c", PROGRAM, path, collector.root, env=env).stdout
    results = [json.loads(line[7:]) for line in output.splitlines() if line.startswith("RESULT ")]
    assert results == [["Shipped.", ["llm"]]] * 2
    first, *while_recording, last = collector.paths
    assert (first, last) == ("/embeddings?record", "/embeddings?replay")
    assert {"traces", "version", "grants"} <= {each.rpartition("/")[2] for each in while_recording}
