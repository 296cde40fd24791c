"""A release of the SDK that lacks a name which the adapter relies on is an error that names the version."""

import re
import shutil
from pathlib import Path

import agents
import openai
import pytest
from agents import Agent, Runner, function_tool

import agenttape_openai_agents
from agenttape import TapeError, use_cassette
from agenttape_openai_agents.seams import install
from tests.openai_agents.support import model
from tests.support.private_names import undeclared
from tests.support.process import run_python
from tests.support.removal import applicable, moved, removed
from tests.support.server import Calls

VERSION = f"cannot hook agents {agents.__version__}: "
LAZY_MODULES = sorted({each.target.partition(":")[0] for each in install.declared if each.lazy})
bodies = []


@function_tool
def refund(order_id: int) -> str:
    bodies.append(order_id)
    return "Refunded."


@pytest.fixture
def agent(provider):
    bodies.clear()
    provider.replies(Calls(("refund", {"order_id": 17})), "Done.")
    return Agent(name="Support", model=model("chat", provider), tools=[refund])


@pytest.mark.parametrize("target", applicable(install))
async def test_a_missing_name_stops_the_tape_before_anything_runs(provider, path, agent, target):
    pytest.importorskip(target.partition(":")[0], exc_type=ImportError)
    with removed(target), pytest.raises(TapeError) as caught, use_cassette(path, mode="record"):
        await Runner.run(agent, "Refund order 17.")
    # The core's hooks on the OpenAI client need some of the same names, and may be the first to miss one.
    of_client = target.startswith("openai") and f"cannot hook openai {openai.__version__}: " in str(
        caught.value
    )
    assert of_client or VERSION in str(caught.value)
    assert target.rpartition(".")[2].rpartition(":")[2] in str(caught.value)
    assert (bodies, provider.hits) == ([], 0)


@pytest.mark.parametrize("module", LAZY_MODULES)
async def test_a_module_that_has_moved_stops_the_tape(provider, path, agent, module):
    expected = re.escape(VERSION + module)
    with moved(module), pytest.raises(TapeError, match=expected), use_cassette(path, mode="record"):
        await Runner.run(agent, "Refund order 17.")
    assert (bodies, provider.hits) == ([], 0)


def test_every_private_name_in_the_source_is_declared():
    assert undeclared(agenttape_openai_agents, install) == []


def test_every_marker_of_the_sdk_in_the_source_is_declared():
    files = Path(agenttape_openai_agents.__file__).parent.glob("*.py")
    markers = {name for file in files for name in re.findall(r"__agents_\w+__", file.read_text())}
    assert markers == {
        name for each in install.declared for name in re.findall(r"__agents_\w+__", each.target)
    }


PROGRAM = """
import sys
import agenttape
from agents import Agent, Runner, function_tool, set_tracing_disabled

set_tracing_disabled(True)

@function_tool
def refund(order_id: int) -> str:
    print("the tool ran")
    return "Refunded."

for mode in ("replay", "record"):
    try:
        with agenttape.use_cassette(sys.argv[1], mode=mode):
            Runner.run_sync(Agent(name="Support", model="gpt-4o-mini", tools=[refund]), "Refund order 17.")
    except agenttape.TapeError as error:
        print(error)
"""


async def test_a_copy_of_the_sdk_with_a_renamed_attribute_runs_no_tool(provider, path, agent, tmp_path):
    with use_cassette(path, mode="record"):
        await Runner.run(agent, "Refund order 17.")
    copy = shutil.copytree(Path(agents.__file__).parent, tmp_path / "site" / "agents")
    for file in copy.rglob("*.py"):
        if b"_invoke_tool_impl" in (source := file.read_bytes()):
            file.write_bytes(re.sub(rb"\b_invoke_tool_impl\b", b"_call_tool_body", source))
    script = f"import sys; sys.path.insert(0, {str(copy.parent)!r})\n{PROGRAM}"
    lines = run_python("-c", script, path, env=provider.env).stdout.splitlines()
    assert [VERSION in line and "_invoke_tool_impl is missing" in line for line in lines] == [True, True]
    assert provider.hits == 2
