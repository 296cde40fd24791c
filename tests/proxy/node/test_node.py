"""The official `openai` package for Node, under `agenttape run`."""

import json
import shutil
from pathlib import Path

import pytest

from tests.proxy.support import agenttape
from tests.support.server import Calls

HERE = Path(__file__).parent


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
@pytest.mark.skipif(
    not (HERE / "node_modules/openai").is_dir(),
    reason="Node's openai package is not installed: run .ci/other-languages",
)
def test_record_replay_and_miss(provider, path):
    def run(question, *flags):
        done = agenttape("run", path, *flags, "--", "node", HERE / "agent.js", question)
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    provider.replies(Calls(("add", {"a": 1, "b": 2})), "The sum is 3.", "Goodbye.")
    status, live = run("Add 1 and 2.", "--mode=record", f"--upstream=openai={provider.url}")
    assert (status, live["answer"], live["goodbye"]) == (0, "The sum is 3.", "Goodbye.")
    assert len(live["pieces"]) > 1 and live["vector"]
    assert run("Add 1 and 2.", "--upstream=openai") == (0, live)

    status, missed = run("Add 2 and 2.", "--upstream=openai")
    assert (status, missed["refused"]) == (1, "BadRequestError")
    assert "call 1 is not in" in missed["message"]
    assert provider.hits == 4
